import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { appears, awaitFile, checkoutsOf, repositoryTest, script, stateOf } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const OWN_FILE = script('echo "$ROOST_TASK_TITLE" > "task-$ROOST_TASK_ID.txt"');

repositoryTest("ten workers get ten checkouts outside the checkout, and no stray branch", async (world, repo) => {
  for (let id = 1; id <= 10; id++) await world.ok("task", "add", `../Tâche ${id} --force.lock`);
  await world.ok("work", "-j", 10, "--worktree", ...OWN_FILE);
  assert.deepEqual([checkoutsOf(world).length, repo.branches().length], [10, 11]);
  assert.equal(repo.git("status", "--porcelain", "--ignored"), "");
  assert.equal((await world.json("inbox")).filter(({ kind }) => kind === "review").length, 10);
});

repositoryTest("a failed check goes back to the worker, in the same checkout", async (world, repo, shared) => {
  await world.ok("task", "add", "Two lines");
  const setup = 'pwd >> "$SHARED/setups"; echo secret > .env';
  const verify = 'touch report.out; test -e .env && test $(wc -l < b.txt) = 2 || { echo "need two lines"; exit 3; }';
  const work = script('cat > "$SHARED/brief"; echo line >> b.txt');
  await world.ok("work", "--setup", setup, "--verify", verify, ...work);
  assert.match(
    shared.read("brief"),
    /last attempt failed\n\n> The verify command failed \(exit code 3\): need two/,
  );
  const diff = await world.json("task", "diff", 1);
  assert.equal(shared.read("setups").split("\n").filter((folder) => folder === diff.worktree).length, 1);
  assert.deepEqual([diff.state, diff.attempts], ["review", 2]);
  assert.equal(repo.git("diff", "--name-only", "main", diff.branch), "b.txt");
});

repositoryTest("a verify command that is missing, hangs or fails keeps the gate shut", async (world, repo, shared) => {
  const hang = `trap 'exit 0' TERM; echo started; sleep 600 & echo $! > "$SHARED/pid"; wait`;
  const cases = [["! ls task-* || no-such-check", /no-such-check.*not found/], [hang, /timed out/], [
    "echo red; false",
    /\nred/,
  ]];
  for (const [verify, reason] of cases) {
    const id = await world.ok("task", "add", "Try");
    const flags = [
      "--attempts",
      1,
      "--merge",
      "--verify",
      verify,
      "--verify-timeout",
      verify === hang ? "300ms" : "1m",
    ];
    assert.equal((await world.run("work", ...flags, ...OWN_FILE)).code, 1);
    const task = await world.json("task", "show", id);
    assert.equal(task.state, "failed");
    assert.match(task.reason, reason);
  }
  // On a busy machine the time may be up before the command has got this far.
  const pid = existsSync(join(shared.cwd, "pid")) && Number(shared.read("pid"));
  if (pid) {
    assert.equal(world.isRunning(pid), false);
    assert.match((await world.json("task", "show", 2)).reason, /\nstarted/);
  }
  assert.equal(repo.git("log", "--format=%s"), "Start");
  assert.equal((await world.run("work", "--verify", " ", "--", "true")).code, 2);
});

repositoryTest("a holder's done only submits, and the gate stays with the task", async (world, repo) => {
  await world.ok("task", "add", "Say done");
  const sayDone = script("echo x > b.txt; roost task done $ROOST_TASK_ID --result mine; exit 1");
  await world.run("work", "--worktree", "--verify", "test -e c.txt", "--attempts", 1, ...sayDone);
  assert.match((await world.json("task", "show", 1)).reason, /verify command failed/);

  await world.ok("task", "reopen", 1);
  await world.ok("task", "claim", 1, "--as", "outsider");
  assert.notEqual((await world.json("task", "done", 1, "--as", "outsider")).state, "done");
  await until("the daemon has run the gate", async () => (await world.json("task", "show", 1)).state === "failed");

  await world.ok("task", "reopen", 1);
  await world.ok("work", ...script("touch c.txt; roost task done $ROOST_TASK_ID --result mine; echo output; exit 1"));
  const task = await world.json("task", "merge", 1);
  assert.deepEqual([task.state, task.result], ["done", "mine"]);
  assert.equal(repo.git("ls-files"), "a.txt\nb.txt\nc.txt");
});

repositoryTest("the user's done on an open task goes through its gate, unless forced", async (world) => {
  await world.ok("task", "add", "Unfit");
  await world.run("work", "--worktree", "--verify", "false", "--attempts", 1, ...OWN_FILE);
  await world.ok("task", "reopen", 1);
  assert.notEqual((await world.json("task", "done", 1)).state, "done");
  await until("the daemon has run the gate", async () => (await world.json("task", "show", 1)).state === "failed");
  await world.ok("task", "reopen", 1);
  assert.equal((await world.json("task", "done", 1, "--force")).state, "done");
});

repositoryTest("--verify without a worktree gates in place and commits nothing", async (world, repo) => {
  await world.ok("task", "add", "In place");
  await world.ok("work", "--verify", "test $(wc -l < b.txt) = 2", ...script("echo line >> b.txt"));
  const task = await world.json("task", "show", 1);
  assert.deepEqual([task.state, task.attempts, repo.git("status", "--porcelain")], ["done", 2, "?? b.txt"]);
});

repositoryTest("a failing commit hook goes back to the worker; no identity is no obstacle", async (world, repo) => {
  repo.git("config", "--remove-section", "user");
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\n! grep -q bad b.txt || { echo lint says no; exit 1; }\n" }, 0o755);
  await world.ok("task", "add", "Lint");
  await world.ok("work", "--merge", ...script("if grep -q 'lint says no'; then echo good; else echo bad; fi > b.txt"));
  assert.deepEqual([repo.read("b.txt"), repo.git("log", "--format=%an")], ["good\n", "roost\nTest"]);
});

repositoryTest(
  "workers start in the user's subfolder, with an uncommitted script and no GIT_DIR",
  async (world, repo) => {
    repo.write({ "sub dir/work.sh": "#!/bin/sh\necho x > b.txt; git add b.txt\n" }, 0o755);
    await world.ok("task", "add", "Below");
    const options = { cwd: join(repo.cwd, "sub dir"), env: { GIT_DIR: join(repo.cwd, ".git") } };
    await world.ok("work", "--merge", "--verify", "test -e b.txt", "--", "./work.sh", options);
    assert.equal(repo.git("ls-files"), "a.txt\nsub dir/b.txt");
  },
);

repositoryTest(
  "a detached HEAD, no commits and no repository are refused before any task is taken",
  async (world, repo) => {
    await world.ok("task", "add", "Never");
    const isRefused = async (cause) => {
      const { code, stderr } = await world.run("work", "--worktree", "--", "true");
      assert.equal(code, 2);
      assert.match(stderr, cause);
    };
    repo.git("switch", "--detach");
    await isRefused(/detached/);
    repo.git("switch", "--orphan", "fresh");
    await isRefused(/no commits/);
    assert.equal((await world.json("task", "show", 1)).attempts, 0);
    rmSync(join(repo.cwd, ".git"), { recursive: true });
    await isRefused(/not in one/);
  },
);

repositoryTest(
  "stopping a pool reopens a running task with its work, and lets a check finish",
  async (world, repo, shared) => {
    for (const title of ["Checked", "Interrupted"]) await world.ok("task", "add", title);
    const verify = `touch "$SHARED/checking"; ${awaitFile("go")}`;
    const work = `echo work > task-$ROOST_TASK_ID; [ $ROOST_TASK_ID = 1 ] || { touch "$SHARED/working"; sleep 600; }`;
    const pool = world.start("work", "--merge", "--verify", verify, ...script(work));
    await Promise.all([appears(shared, "checking"), appears(shared, "working")]);
    await world.kill(pool.pid, "SIGINT");
    assert.equal((await pool.ended).code, 1);
    assert.equal(await stateOf(world, 2), "open");
    shared.write({ go: "" });
    await world.ok("task", "wait", 1);
    await world.ok("work", "--merge", "--", "true");
    assert.equal(repo.git("ls-files"), "a.txt\ntask-1\ntask-2");
  },
);
