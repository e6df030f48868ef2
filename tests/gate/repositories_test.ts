import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { findProgram } from "../../lib/platform/find_program.ts";
import { needing, needingProgram } from "../support/needs.ts";
import { checkoutsOf, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";

/** The kinds of repository that people have. */

const VERIFIED = ["--merge", "--attempts", 1, "--verify"];

/** Makes another repository beside the world's, and moves the world there. */
function moveTo(world, ...command) {
  const other = new Checkout(join(world.folder, "other"));
  new Checkout(world.folder).git(...command, other.cwd);
  other.git("config", "user.name", "Test");
  other.git("config", "user.email", "test@example.invalid");
  world.cwd = other.cwd;
  return other;
}

for (const flags of [["--depth=1"], ["--filter=blob:none"], ["--separate-git-dir=git-folder"], ["--sparse"]]) {
  repositoryTest(`tasks land in a clone made with ${flags}`, async (world, repo) => {
    repo.commit({ "a.txt": "two\n", "far/away": "" });
    repo.git("config", "uploadpack.allowFilter", "true");
    const clone = moveTo(world, "clone", "-q", ...flags, pathToFileURL(repo.cwd).href);
    for (const name of ["b", "far/new"]) {
      await workTask(world, `git log -p && mkdir -p far && touch ${name}`, "--worktree", "--verify", "test -e a.txt");
    }
    await world.ok("task", "merge", 1, 2);
    assert.equal(clone.git("ls-tree", "-r", "--name-only", "main"), "a.txt\nb\nfar/away\nfar/new");
    assert.deepEqual([clone.git("status", "--porcelain"), checkoutsOf(world)], ["", []]);
  });
}

repositoryTest("tasks land in a SHA-256 repository", async (world) => {
  const other = moveTo(world, "init", "-qb", "main", "--object-format=sha256");
  other.commit({ a: "" });
  assert.equal((await workTask(world, "touch b", ...VERIFIED, "true")).commit.length, 64);
  assert.equal(other.git("ls-files"), "a\nb");
});

repositoryTest("tasks land from a linked worktree of a bare repository", async (world, repo) => {
  const bare = moveTo(world, "clone", "-q", "--bare", repo.cwd);
  const linked = new Checkout(world.cwd = join(world.folder, "linked"));
  bare.git("worktree", "add", "-q", linked.cwd, "main");
  assert.equal((await workTask(world, "touch b; git add b", ...VERIFIED, "true")).state, "done");
  assert.equal(linked.git("ls-files"), "a.txt\nb");
});

repositoryTest("a checkout has the user's conditional config, excludes and attributes", async (world, repo, shared) => {
  repo.git("config", "--remove-section", "user");
  shared.write({
    gitconfig: `[includeIf "gitdir:${repo.cwd}/"]\npath = work\n`,
    work: "[user]\nname = At Work\nemail = work@example.invalid\n",
  });
  world.env.GIT_CONFIG_GLOBAL = `${shared.cwd}/gitconfig`;
  repo.write({ ".git/info/exclude": "*.mine\n", ".git/info/attributes": "b text\n" });
  await workTask(world, "touch x.mine; printf 'a\\r\\n' > b", "--merge");
  assert.deepEqual([repo.git("log", "-1", "--format=%an"), repo.git("ls-files"), repo.read("b")], [
    "At Work",
    "a.txt\nb",
    "a\n",
  ]);
});

repositoryTest("odd file names, modes and links are part of a change", async (world, repo) => {
  const latin1 = '"$(printf "caf\\351")"';
  await world.spawn(["sh", "-c", `echo old > ${latin1}; git add .; git commit -qm Latin`]).ended;
  const work = `echo new > ${latin1}; echo new > ${latin1}2; touch -- '-rf' ':(x)*' "$(printf 'a\\nb')"
    chmod +x a.txt; ln -s a.txt link`;
  assert.equal(
    (await workTask(world, work, "--setup", `touch ${latin1}3 '[x]'`, ...VERIFIED, "test -x link")).state,
    "done",
  );
  assert.equal(
    repo.git("show", "--format=", "--name-status"),
    'A\t-rf\nA\t:(x)*\nA\t"a\\nb"\nM\ta.txt\nM\t"caf\\351"\nA\t"caf\\3512"\nA\tlink',
  );
  assert.deepEqual([repo.git("status", "--porcelain"), checkoutsOf(world)], ["", []]);
});

repositoryTest(
  "submodules are checked out for workers and checks, and work inside one is never lost",
  async (world, repo, shared) => {
    const library = new Checkout(join(shared.cwd, "library"));
    new Checkout(shared.cwd).git(
      "clone",
      "-q",
      "-c",
      "user.name=Test",
      "-c",
      "user.email=t@example.invalid",
      repo.cwd,
      library.cwd,
    );
    library.commit({ lib: "2" });
    for (const name of ["vendor", "unused"]) {
      repo.git(
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        library.cwd,
        name,
      );
    }
    repo.commit({});
    repo.git("submodule", "-q", "deinit", "unused");
    rmSync(library.cwd, { recursive: true });
    const flags = [...VERIFIED, "test -e vendor/a.txt"];
    for (const work of ['cat > "$SHARED/brief"; cp vendor/lib b', "git -C vendor checkout -q HEAD~"]) {
      const { state, checkout, reason } = await workTask(world, work, ...flags);
      assert.deepEqual([state, checkout], ["done", null], reason);
      repo.git("submodule", "-q", "update");
    }
    assert.match(shared.read("brief"), /not checked out.*\n> unused/);
    const commitsInside = "cd vendor; git -c user.name=a -c user.email=a commit -q --allow-empty -m Inside";
    const refused = {
      "touch c vendor/new": /inside a submodule/,
      "touch unused/new": /not checked out/,
      [commitsInside]: /only in this checkout/,
    };
    for (const [work, reason] of Object.entries(refused)) {
      assert.match(
        (await workTask(world, work, ...flags)).reason,
        reason,
      );
    }
  },
);

needingProgram("git-lfs", "apt-get install git-lfs", () => {
  repositoryTest("files in LFS reach the worker, the check and the user", async (world, repo) => {
    repo.git("lfs", "install", "--local");
    repo.git("lfs", "track", "*.bin");
    repo.commit({ "old.bin": "old" });
    const work = "grep -qx old old.bin && head -c 11000000 /dev/zero > new.bin";
    assert.equal((await workTask(world, work, ...VERIFIED, "test $(wc -c < new.bin) = 11000000")).state, "done");
    assert.deepEqual([repo.read("new.bin").length, repo.git("status", "--porcelain")], [11_000_000, ""]);
  });
});

/** The folder of a git that has reftable, which came with 2.45. */
const NEW_GIT = [process.env.ROOST_TESTS_NEW_GIT, dirname(findProgram("git"))].find((folder) =>
  folder && spawnSync(`${folder}/git`, ["init", "-h"], { encoding: "utf8" }).stdout?.includes("ref-format")
);
needing(
  "git 2.45 or newer",
  NEW_GIT,
  "micromamba create -p DIR -c conda-forge git, and set ROOST_TESTS_NEW_GIT=DIR/bin",
  () => {
    repositoryTest("twelve workers land their tasks in a reftable repository", async (world) => {
      world.env.PATH = `${NEW_GIT}:${world.env.PATH}`;
      const init =
        "git init -qb main --ref-format=reftable other && git -C other -c user.name=a -c user.email=a commit -q --allow-empty -m Start";
      await world.spawn(["sh", "-c", init], { cwd: world.folder }).ended;
      world.cwd = join(world.folder, "other");
      await world.ok("task", "import", "-", {
        input: Array.from({ length: 48 }, (_, at) => `- Task ${at}\n`).join(""),
      });
      assert.match(
        await world.ok("work", "-j", 12, "--merge", "--attempts", 1, ...script("touch $ROOST_TASK_ID")),
        /All done: 48/,
      );
      assert.equal((await world.spawn(["git", "ls-files"]).ended).stdout.trim().split("\n").length, 48);
    });

    for (const format of ["files", "reftable"]) {
      repositoryTest(`a task follows its renamed base, with refs in ${format}`, async (world, repo) => {
        repo.env.PATH = world.env.PATH = `${NEW_GIT}:${world.env.PATH}`;
        await world.spawn(["sh", "-c", `rm -rf .git; git init -qb main --ref-format=${format}`]).ended;
        repo.git("add", ".");
        repo.git("-c", "user.name=a", "-c", "user.email=a", "commit", "-m", "Start");
        await workTask(world, "touch first", "--worktree");
        await world.ok("task", "back", 1, "More");
        repo.git("branch", "-m", "trunk");
        await world.ok("work", "--merge", "--attempts", 1, ...script("touch second"));
        assert.equal(repo.git("ls-tree", "--name-only", "trunk"), "a.txt\nfirst\nsecond");
      });
    }
  },
);
