import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { asked, succeeds } from "../support/hosts/conformance.ts";
import { needingProgram } from "../support/needs.ts";
import { repositoryTest, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";

repositoryTest(
  "a shallow clone, large packs and much output cross the link whole, and what lands is pushed",
  async (world, repo) => {
    useCommandHost(world);
    repo.commit({
      "large.bin": randomBytes(8 << 20),
      ...Object.fromEntries(Array.from({ length: 150 }, (_, at) => [`old/${at}`, `${at}`])),
    });
    const [origin, clone] = ["origin.git", "clone"].map((name) => new Checkout(join(world.folder, name)));
    repo.git("clone", "-q", "--bare", ".", origin.cwd);
    repo.git("clone", "-q", "--depth=1", `file://${origin.cwd}`, clone.cwd);
    world.cwd = clone.cwd;
    await world.ok("task", "add", "Feature");
    const each =
      "mkdir new; for n in $(seq 150); do echo new $n > new/$n; done; tac large.bin > other.bin; git remote > remotes; seq 300000";
    await world.ok(
      "work",
      "--host",
      "box",
      "--push",
      "--merge",
      "--verify",
      "tac large.bin | cmp - other.bin && seq -f v%g 50000",
      ...script(each),
    );

    assert.equal(origin.git("diff", "--name-only", "main^", "main").split("\n").length, 152);
    assert.equal(origin.git("show", "main:remotes"), "");
    const lines = (await world.ok("task", "log", 1)).split("\n");
    assert.deepEqual([/^\d+$/, /^v\d+$/].map((pattern) => lines.filter((line) => pattern.test(line)).length), [
      300_000,
      50_000,
    ]);
  },
);

repositoryTest(
  "a conflict with the base goes back to the host, and a commit of the user's on the branch is never lost",
  async (world, repo) => {
    useCommandHost(world);
    await world.ok("task", "add", "Feature");
    const each =
      `if grep -q "<<<" a.txt; then echo both > a.txt; roost ask Resolved; else echo far > a.txt; roost ask Changed; fi`;
    const work = world.start("work", "--host", "box", "--merge", ...script(each));
    const answer = await asked(world, /Changed/);
    repo.commit({ "a.txt": "near\n" });
    await answer();
    const answerAgain = await asked(world, /Resolved/);
    const branch = repo.branches().find((name) => name !== "main");
    repo.git("switch", "-q", branch);
    const own = repo.commit({ "mine.txt": "mine\n" });
    repo.git("switch", "-q", "main");
    await answerAgain();
    await succeeds(work);

    assert.match((await world.json("task", "show", 1)).reason, /You committed to .* while it was being worked on/);
    assert.equal(repo.git("rev-parse", branch), own);
  },
);

repositoryTest("a checkout that a host kept is set aside once its task has gone on elsewhere", async (world, repo) => {
  useCommandHost(world);
  await world.ok("task", "add", "Feature");
  const stashes = "echo aside > aside.txt; git stash -qu; echo first > work.txt; exit 1";
  await world.run("work", "--host", "box", "--attempts", 1, ...script(stashes));
  assert.match(await world.ok("task", "log", 1), /The checkout .* stays on box: .*stash/);
  for (const [host, each] of [["local", "echo second >> work.txt; exit 1"], ["box", "echo third >> work.txt"]]) {
    await world.ok("task", "reopen", 1);
    await world.run("work", "--host", host, "--merge", "--attempts", 1, ...script(each));
  }
  assert.match((await world.json("task", "show", 1)).reason, /^From an earlier checkout: The worker left a stash/);
  await world.ok("task", "merge", 1);
  assert.equal(repo.read("work.txt"), "first\nsecond\nthird\n");
  assert.match(await world.ok("task", "log", 1), /gone on elsewhere, so its earlier checkout is kept as/);
});

repositoryTest(
  "the project file names hosts and variables, and doctor reaches those once it is trusted",
  async (world, repo) => {
    const box = useCommandHost(world);
    const ssh = new Checkout(join(world.folder, "bin"));
    ssh.write({
      ssh: `#!/bin/sh\nexec env -i HOME=${box.cwd} PATH=/usr/bin:/bin SCRATCH_HOME_OF_ROOST=${world.folder} sh\n`,
    }, 0o755);
    Object.assign(world.env, { PATH: `${ssh.cwd}:${world.env.PATH}`, SENT: "sent" });
    repo.commit({ "roost.toml": 'host = "ssh://named"\nenv = ["SENT"]\nmerge = true\n' });
    const doctor = async () => (await world.run("doctor")).stdout;
    assert.doesNotMatch(await doctor(), /named/);
    await world.ok("trust");
    assert.match(await doctor(), /host ssh:\/\/named +\w+-\w+, git version/);
    await world.ok("task", "add", "Feature");
    await world.ok("work", ...script("echo $SENT $ROOST_HOST > work.txt"));
    assert.equal(repo.read("work.txt"), "sent ssh://named\n");
  },
  "deno",
);

needingProgram(
  "git-lfs",
  "apt-get install git-lfs",
  () =>
    repositoryTest("a host that has Git LFS sends the file itself, and no pointer", async (world, repo) => {
      useCommandHost(world);
      await world.ok("task", "add", "Feature");
      await world.ok(
        "work",
        "--host",
        "box",
        "--worktree",
        ...script("git lfs install --skip-repo; git lfs track '*.bin'; echo whole > a.bin"),
      );
      assert.equal(repo.git("show", `${(await world.json("task", "show", 1)).commit}:a.bin`), "whole");
    }),
);
