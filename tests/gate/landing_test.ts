import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { awaitFile, checkoutOf, hook, repositoryTest, script, stateOf, workTask } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";

const OWN_FILE = script('echo work > "$PREFIX-$ROOST_TASK_ID"');

async function addTasks(world, count, options = {}) {
  const plan = Array.from({ length: count }, (_, at) => `- Task ${at}\n`).join("");
  await world.ok("task", "import", "-", { ...options, input: plan });
}

repositoryTest(
  "nothing uncommitted in the user's checkout is overwritten, whatever their config",
  async (world, repo) => {
    repo.commit({ "other.txt": "" });
    repo.git("config", "merge.autoStash", "true");
    await workTask(world, "echo task > a.txt; mkdir new; echo task > new/b", "--worktree");
    const isHeldBy = async (name) => {
      const [head, status] = [repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain", "--ignored")];
      assert.match((await world.run("task", "merge", 1)).stderr, new RegExp(`stays in review.*in the way: ${name}\\.`));
      assert.deepEqual([repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain", "--ignored")], [head, status]);
    };
    repo.write({ "a.txt": "own\n" });
    await isHeldBy("a.txt");
    repo.git("add", "a.txt");
    await isHeldBy("a.txt");
    assert.equal(repo.read("a.txt"), "own\n");
    repo.git("reset", "--hard");
    rmSync(join(repo.cwd, "a.txt"));
    await isHeldBy("a.txt");
    repo.git("reset", "--hard");
    repo.write({ "new/b": "mine\n" });
    await isHeldBy("new/b");
    repo.write({ ".git/info/exclude": "new\n" });
    await isHeldBy("new/b");
    rmSync(join(repo.cwd, "new"), { recursive: true });
    repo.write({ new: "mine\n" });
    await isHeldBy("new");

    rmSync(join(repo.cwd, "new"));
    repo.write({ "other.txt": "mine\n", "staged": "", "a.txt": "one\n" });
    repo.git("add", "staged");
    await world.ok("task", "merge", 1);
    assert.equal(repo.git("status", "--porcelain"), " M other.txt\nA  staged");
  },
);

repositoryTest(
  "the base moves when it is checked out elsewhere or nowhere, but not under a rebase",
  async (world, repo) => {
    for (const name of ["b", "c"]) await workTask(world, `echo task > ${name}`, "--worktree");
    repo.git("switch", "-c", "side");
    repo.commit({ b: "side\n" });
    await world.ok("task", "merge", 1);
    assert.deepEqual([repo.read("b"), repo.git("show", "main:b")], ["side\n", "task"]);
    const other = new Checkout(join(world.folder, "other checkout"));
    repo.git("worktree", "add", other.cwd, "main");
    assert.throws(() => other.git("rebase", "side"));
    assert.match((await world.run("task", "merge", 2)).stderr, /stays in review.*rebase/);
    other.git("rebase", "--abort");
    await world.ok("task", "merge", 2);
    assert.equal(other.read("c"), "task\n");
  },
);

repositoryTest("no landed file is lost while the user commits", async (world, repo, shared) => {
  await addTasks(world, 20);
  const commits = `n=0; until [ -e "$SHARED/stop" ]; do n=$((n + 1)); echo $n > mine
    git add mine && git commit -qm "Mine $n"; sleep 0.05; done`;
  const user = world.spawn(["sh", "-c", commits]);
  await world.ok("work", "-j", 2, "--merge", ...OWN_FILE);
  shared.write({ stop: "" });
  await user.ended;
  assert.equal(repo.git("ls-tree", "--name-only", "main").match(/^-\d+$/gm).length, 20);
  assert.equal(repo.git("log", "--grep=^Mine", "--format=", "--name-only").replace(/mine\n*/g, ""), "");
  assert.equal(repo.git("status", "--porcelain").replace(/.. mine/, ""), "");
});

repositoryTest("two homes land in one checkout and leave it clean", async (world, repo) => {
  await Promise.all(["a", "b"].map(async (name) => {
    const options = { env: { ROOST_HOME: `${world.folder}/${name}`, PREFIX: name } };
    await addTasks(world, 8, options);
    await world.ok("work", "-j", 2, "--merge", ...OWN_FILE, options);
  }));
  assert.deepEqual([repo.git("ls-files").split("\n").length, repo.git("status", "--porcelain")], [17, ""]);
});

/** Has the filter of the file `m` run `script` whenever that file is written in the user's own checkout. */
function onWriteOfM(repo, text) {
  repo.commit({ ".gitattributes": "m filter=trap\n", z: "old\n" });
  repo.git("config", "filter.trap.smudge", `[ -e .git/trap ] && rm .git/trap && { ${text}; }; cat`);
  repo.git("config", "filter.trap.clean", "cat");
  repo.git("config", "filter.trap.required", "true");
}
const WRITES_THREE = "echo new > a.txt; mkdir d; echo new > d/b; echo new > m; rm z";

repositoryTest("a landing that fails between two files is undone, and the next is whole", async (world, repo) => {
  onWriteOfM(repo, "exit 1");
  await workTask(world, WRITES_THREE, "--worktree");
  repo.write({ ".git/trap": "", mine: "" });
  assert.match((await world.run("task", "merge", 1)).stderr, /stays in review.*is as it was/);
  assert.deepEqual([repo.git("status", "--porcelain"), repo.read("a.txt"), existsSync(`${repo.cwd}/d`)], [
    "?? mine",
    "one\n",
    false,
  ]);
  await world.ok("task", "merge", 1);
  assert.deepEqual([repo.git("status", "--porcelain"), repo.read("m")], ["?? mine", "new\n"]);
});

repositoryTest("a landing whose clerk and git are killed between two files is made whole", async (world, repo) => {
  onWriteOfM(repo, `kill -9 $(sed 's/.*"pid":\\([0-9]*\\).*/\\1/' .git/index.lock) $PPID`);
  await workTask(world, WRITES_THREE, "--worktree");
  repo.write({ ".git/trap": "" });
  await world.ok("task", "merge", 1);
  assert.equal(existsSync(`${repo.cwd}/.git/trap`), false);
  assert.deepEqual([repo.git("status", "--porcelain"), repo.git("log", "--format=%s")], [
    "",
    "Feature\nBy hand\nStart",
  ]);
});

repositoryTest("a hook that refuses to move the base leaves the checkout as it was", async (world, repo) => {
  await workTask(world, "echo new > a.txt", "--worktree");
  hook(repo, "reference-transaction", '[ "$1" != prepared ] || { echo frozen >&2; exit 1; }');
  assert.match((await world.run("task", "merge", 1)).stderr, /stays in review[^]*frozen/);
  assert.equal(repo.git("status", "--porcelain"), "");
});

repositoryTest("a merge is pinned to a commit, and takes up the user's own commits", async (world, repo) => {
  const { commit: first, checkout } = await workTask(world, "touch b", "--worktree", "--verify", "test ! -e bad");
  const inCheckout = new Checkout(checkout).commit({ c: "" });
  const refused = await world.run("task", "merge", 1, "--commit", first, "--detach", "--json");
  assert.deepEqual([refused.code, JSON.parse(refused.stderr).code, await stateOf(world, 1)], [4, "conflict", "review"]);
  const { branch, commit } = await world.json("task", "diff", 1);
  assert.deepEqual([commit, repo.git("rev-parse", branch)], [inCheckout, inCheckout]);
  repo.git("switch", "-q", branch);
  const onBranch = repo.commit({ d: "" });
  repo.git("switch", "-q", "main");
  await world.ok("task", "merge", 1, "--commit", onBranch.slice(0, 7));
  assert.deepEqual([repo.git("ls-files"), repo.branches()], ["a.txt\nb\nc\nd", ["main"]]);

  await workTask(world, "touch e", "--worktree", "--verify", "test ! -e bad");
  (await checkoutOf(world, 2)).commit({ bad: "" });
  assert.match((await world.run("task", "merge", 2)).stderr, /verify command failed/);
});

repositoryTest("merging several tasks goes on past one that is refused", async (world, repo) => {
  for (const work of ["echo 1 > a.txt", "echo 2 > a.txt", "touch b"]) await workTask(world, work, "--worktree");
  assert.equal((await world.run("task", "merge", 1, 2, "--commit", "abcdef1")).code, 2);
  const { code, stdout, stderr } = await world.run("task", "merge", "1,2", 3, "--json");
  assert.deepEqual([code, JSON.parse(stdout).map(({ id }) => id)], [4, [1, 3]]);
  assert.match(stderr, /Task 2 was not merged/);
  assert.equal(repo.git("ls-files"), "a.txt\nb");
});

repositoryTest(
  "a check sees only the commit, and all that it starts has ended by its verdict",
  async (world, repo, shared) => {
    repo.commit({ ".gitignore": "ignored\n" });
    const server =
      `setsid env -i sh -c 'cd /; echo $$ >> "$0/pids"; touch "$0/up"; exec sleep 600' "$SHARED" >/dev/null 2>&1 &
    ${awaitFile("up")}; rm "$SHARED/up"`;
    const verify =
      `test ! -e ignored -a ! -e report && grep -qx one a.txt && touch ignored report && echo x > a.txt || exit 1
    for pid in $(cat "$SHARED/pids"); do ! kill -0 $pid 2>/dev/null || exit 1; done; ${server}`;
    shared.write({ pids: "" });
    for (const name of ["b", "c"]) {
      const task = await workTask(world, `touch ${name} ignored`, "--merge", "--setup", server, "--verify", verify);
      assert.deepEqual([task.state, task.attempts], ["done", 1]);
    }
    assert.deepEqual(shared.read("pids").trim().split("\n").filter((pid) => world.isRunning(Number(pid))), []);
    assert.equal(repo.git("ls-files"), ".gitignore\na.txt\nb\nc");
  },
);

repositoryTest("the daemon itself runs no git and no command", async (world, repo, shared) => {
  const realGit = (await world.spawn(["sh", "-c", "command -v git"]).ended).stdout.trim();
  shared.write({ "bin/git": `#!/bin/sh\necho $PPID >> "$SHARED/parents"\nexec "${realGit}" "$@"\n` }, 0o755);
  world.env.PATH = `${shared.cwd}/bin:${world.env.PATH}`;
  await workTask(world, "touch b", "--worktree", "--verify", 'echo $PPID >> "$SHARED/parents"');
  repo.commit({ c: "" });
  for (const verb of ["diff", "merge", "diff"]) await world.ok("task", verb, 1);
  const parents = shared.read("parents").split("\n");
  assert.ok(parents.length > 20 && !parents.includes(String((await world.json("status")).pid)));
  assert.deepEqual((await world.json("ps")).map(({ kind }) => kind), ["worker"]);
});
