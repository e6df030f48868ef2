import assert from "node:assert/strict";
import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  appears,
  checkoutOf,
  filesInHistory,
  reaches,
  repositoryTest,
  script,
  stateOf,
  workTask,
} from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

/** One gate for every holder, and the rest of a task's life around it. */

repositoryTest(
  "a peer, a script and the user meet the verify command of a pool that covers the task",
  async (world, repo) => {
    const { pool } = await world.json(
      "work",
      "--merge",
      "--verify",
      "test -e proof",
      "--label",
      "x",
      "--attempts",
      1,
      "--watch",
      "--detach",
      "--",
      "true",
    );
    await world.ok("pool", "pause", pool.id);
    for (const flags of [["--label", "x"], ["--label", "x"], ["--label", "x"], []]) {
      await world.ok(
        "task",
        "add",
        "Task",
        ...flags,
      );
    }
    await world.ok("run", "--", "sh", "-c", "roost task claim 1 && roost task done 1");
    await world.ok("task", "claim", 2, "--as", "script");
    await world.ok("task", "done", 2, "--as", "script");
    await world.ok("task", "done", 3);
    for (const id of [1, 2, 3]) await reaches(world, id, "failed");
    assert.equal((await world.json("task", "done", 4)).state, "done");

    await world.ok("pool", "stop", pool.id);
    const own = new Checkout(join(world.folder, "own"));
    repo.git("worktree", "add", "-q", own.cwd);
    own.write({ proof: "", "deep/file": "" });
    await world.ok("task", "reopen", 2);
    await world.ok("task", "done", 2, { cwd: join(own.cwd, "deep") });
    await world.ok("task", "wait", 2);
    await world.ok("task", "reopen", 2);
    await world.ok("task", "done", 2);
    await reaches(world, 2, "failed");
  },
);

repositoryTest("nothing lands that the holder did not submit", async (world, repo) => {
  for (const name of ["junk", "mended"]) {
    await workTask(world, `touch ${name}; exit 1`, "--merge", "--verify", "true", "--attempts", 1);
  }
  for (const id of [1, 2]) await world.ok("task", "reopen", id);
  await world.ok("task", "claim", 1, "--as", "script");
  await world.ok("task", "done", 1, "--as", "script");
  await world.ok("task", "done", 2, { cwd: (await checkoutOf(world, 2)).cwd });
  await world.ok("task", "wait", 1, 2);
  assert.deepEqual(filesInHistory(repo), ["a.txt", "mended"]);
  assert.match(await world.ok("task", "clean"), /#1 .*uncommitted changes: junk/);
});

repositoryTest("an import finishes no task that has unmerged work, and may drop one", async (world, repo, shared) => {
  await workTask(world, "touch b; exit 1", "--worktree", "--attempts", 1);
  await workTask(world, "exit 1", "--worktree", "--attempts", 1);
  shared.write({
    "tasks.json": (await world.ok("task", "export")).replace('"failed"', '"done"').replace('"failed"', '"dropped"'),
  });
  const { stdout, stderr } = await world.run("task", "import", join(shared.cwd, "tasks.json"));
  assert.match(stdout + stderr, /Task 1 has unmerged work/);
  await world.ok("task", "clean");
  assert.deepEqual([await stateOf(world, 1), await stateOf(world, 2), repo.branches().length], [
    "failed",
    "dropped",
    2,
  ]);
});

repositoryTest(
  "setup runs when it has changed, and each attempt starts from the base as it is",
  async (world, repo) => {
    const work = "test -e fix -a -e deps && git merge-base --is-ancestor main HEAD && grep -q fix main-was";
    await workTask(
      world,
      "echo 1 > b; git add b; git commit -qm Own; echo 2 > c; exit 1",
      "--worktree",
      "--attempts",
      1,
    );
    repo.commit({ fix: "" });
    await world.ok("task", "reopen", 1);
    await world.ok(
      "work",
      "--merge",
      "--attempts",
      1,
      "--setup",
      "touch deps; git ls-tree main > main-was",
      ...script(work),
    );
    assert.equal(repo.git("ls-files"), "a.txt\nb\nc\nfix");
    assert.match(repo.git("log", "--format=%s"), /^Own$/m);
  },
);

repositoryTest("a task that is reopened after it landed does not bring its change back", async (world, repo) => {
  await workTask(world, "touch b", "--worktree");
  (await checkoutOf(world, 1)).write({ notes: "" });
  await world.ok("task", "merge", 1);
  repo.git("revert", "--no-edit", "HEAD");
  await world.ok("task", "reopen", 1);
  await world.ok("work", "--merge", ...script("touch c"));
  assert.equal(repo.git("ls-files"), "a.txt\nc\nnotes");
});

repositoryTest("done --force finishes a task in any state, and merges nothing", async (world, repo, shared) => {
  await workTask(world, "touch b", "--worktree");
  await workTask(world, "false", "--attempts", 1);
  await world.ok("task", "drop", await world.ok("task", "add", "Dropped"));
  await world.ok("task", "add", "Being checked");
  const pool = world.start("work", "--merge", "--verify", 'touch "$SHARED/checking"; sleep 600', ...script("touch c"));
  await appears(shared, "checking");
  for (const id of [1, 2, 3, 4, 4]) assert.equal((await world.json("task", "done", id, "--force")).state, "done");
  await pool.ended;
  assert.equal(repo.git("ls-files"), "a.txt");
});

repositoryTest("the checkout of a task that the user shipped by other means is removed", async (world, repo) => {
  await workTask(world, "touch b", "--worktree");
  repo.git("merge", "-q", "--squash", (await world.json("task", "diff", 1)).branch);
  repo.commit({});
  await world.ok("task", "done", 1, "--force");
  assert.match(await world.ok("task", "clean"), /kept 0/);
  assert.deepEqual([repo.branches(), repo.otherRefs()], [["main"], []]);
});

worldTest("a wait behind a failed or dropped prerequisite ends, and names it", async (world) => {
  for (const flags of [[], ["--after", 1], ["--after", 2], []]) await world.ok("task", "add", "Task", ...flags);
  const waits = [3, 4].map((id) => world.start("task", "wait", id));
  await until("both wait", async () => (await world.json("status")).waiters === 2);
  await world.ok("task", "drop", 1);
  await world.ok("task", "edit", 4, "--add-after", 3);
  for (const { ended } of waits) {
    const { code, stderr } = await ended;
    assert.deepEqual([code, /task 1, which was dropped/.test(stderr)], [1, true]);
  }
});

worldTest("attempts are given back when the command fails alike for every task", async (world) => {
  for (let id = 1; id <= 12; id++) await world.ok("task", "add", `Task ${id}`);
  assert.equal((await world.run("work", "-j", 4, ...script("echo Limit reached; exit 1"))).code, 1);
  const { tasks } = await world.json("task", "export");
  assert.deepEqual(tasks.filter(({ state, attempts }) => state !== "open" || attempts > 0), []);
  assert.match(await world.ok("task", "log", 1), /Limit reached/);
});

repositoryTest("a worker in a folder starts no task while its last is being checked there", async (world) => {
  for (const title of ["One", "Two"]) await world.ok("task", "add", title);
  await world.ok(
    "work",
    "--attempts",
    1,
    "--verify",
    'sleep 0.1; test "$(cat last)" = $ROOST_TASK_ID',
    ...script("echo $ROOST_TASK_ID > last"),
  );
});

repositoryTest(
  "an attempt whose checkout is removed ends with the cause, and the next gets a new one",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Feature");
    const pool = world.start(
      "work",
      "--merge",
      ...script(`touch b; [ $ROOST_TASK_ATTEMPT = 2 ] || { touch "$SHARED/runs"; sleep 600; }`),
    );
    await appears(shared, "runs");
    rmSync((await checkoutOf(world, 1)).cwd, { recursive: true });
    assert.match((await pool.ended).stdout, /checkout .* is gone[^]*All done/);
    assert.equal(repo.git("ls-files"), "a.txt\nb");
  },
);

repositoryTest("a board follows its repository, and a copy gets its own", async (world, repo) => {
  await workTask(world, "touch b", "--worktree", "--verify", "true");
  await workTask(world, "touch c; exit 1", "--worktree", "--attempts", 1);
  const [copy, moved] = ["copy", "moved"].map((name) => new Checkout(join(world.folder, name)));
  cpSync(repo.cwd, copy.cwd, { recursive: true });
  assert.deepEqual(await world.json("task", "list", { cwd: copy.cwd }), []);
  renameSync(repo.cwd, moved.cwd);
  renameSync(copy.cwd, repo.cwd);
  assert.deepEqual(await world.json("task", "list"), []);
  world.cwd = moved.cwd;
  assert.equal((await world.json("task", "list"))[0].board, moved.cwd);
  await world.ok("task", "merge", 1);
  await world.ok("task", "reopen", 2);
  await world.ok("work", "--merge", "--", "true");
  assert.deepEqual([moved.git("ls-files"), repo.git("ls-files")], ["a.txt\nb\nc", "a.txt"]);
});
