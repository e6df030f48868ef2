import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { appears, awaitFile, reaches, repositoryTest, script, stateOf, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

/** Builds as a careless tool does, never removing a stale file, and notes whether `deps` had to be made. */
const BUILD =
  `mkdir -p dist; cp -R src/. dist; [ -e deps/all ] || { mkdir -p deps; touch deps/all; echo >> "$SHARED/cold"; }
  [ ! -e src/bad ] && { [ ! -e dist/needs ] || [ -e dist/lib/helper ]; } && ! { [ -e dist/x ] && [ -e dist/y ]; }`;
const GATE = ["--attempts", 1, "--cache", "dist", "--cache", "deps", "--verify", BUILD];
const HELPER = "mkdir src/lib; touch src/lib/helper";
const coldBuilds = (shared) => readFileSync(join(shared.cwd, "cold"), "utf8").length;

repositoryTest(
  "what a failed check left in the cache passes no change, and the rest stays warm",
  async (world, repo, shared) => {
    repo.commit({ "src/main": "" });
    assert.equal((await workTask(world, "touch src/one", "--merge", ...GATE)).state, "done");
    assert.equal((await workTask(world, `${HELPER} src/bad`, "--merge", ...GATE)).state, "failed");
    assert.equal((await workTask(world, "touch src/needs", "--merge", ...GATE)).state, "failed");
    const before = coldBuilds(shared);
    assert.equal((await workTask(world, "touch src/two", "--merge", ...GATE)).state, "done");
    assert.equal(coldBuilds(shared), before);
  },
);

repositoryTest(
  "work that has not landed neither passes nor fails another through the cache",
  async (world, repo, shared) => {
    repo.commit({ "src/main": "" });
    assert.equal((await workTask(world, `${HELPER} src/x`, "--worktree", ...GATE)).state, "review");
    assert.equal((await workTask(world, "touch src/y", "--worktree", ...GATE)).state, "review");
    assert.equal((await workTask(world, `${HELPER} src/x`, "--worktree", ...GATE)).state, "review");
    // The first task, and then the base.
    assert.equal(coldBuilds(shared), 2);
    assert.equal((await workTask(world, "touch src/needs", "--merge", ...GATE)).state, "failed");
  },
);

repositoryTest("a failure that the cache alone causes uses no attempt", async (world, repo) => {
  repo.commit({ "src/main": "" });
  assert.equal((await workTask(world, "touch src/x", "--merge", ...GATE)).state, "done");
  assert.equal((await workTask(world, "mv src/x src/y", "--merge", ...GATE)).state, "done");
});

repositoryTest(
  "a task is set up, worked and checked in the folder of the pool that has it now",
  async (world, repo, shared) => {
    repo.commit({ "src/main": "" });
    const note = (who) => `echo ${who} $(git rev-parse --show-prefix) >> "$SHARED/places"`;
    const work = `${note("work")}; touch "$(git rev-parse --show-toplevel)/bad"`;
    const gate = ["--attempts", 1, "--setup", note("setup"), "--verify", "[ ! -e bad ]"];
    world.cwd = join(repo.cwd, "src");
    assert.equal((await workTask(world, work, ...gate)).state, "review");
    world.cwd = repo.cwd;
    await world.ok("task", "back", 1, "Again");
    await world.run("work", "--merge", ...gate, ...script(work));
    assert.equal(await stateOf(world, 1), "failed");
    assert.match(
      readFileSync(join(shared.cwd, "places"), "utf8"),
      /^setup src\/\nwork src\/\nsetup src\/\nsetup\nwork\n/,
    );
  },
);

repositoryTest(
  "a task that gains a prerequisite while it is checked lands after it, with its work",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Later");
    const verify = `touch "$SHARED/checking"; ${awaitFile("go")}`;
    const work = `echo $ROOST_TASK_ID >> "$SHARED/runs"; touch $ROOST_TASK_ID.txt`;
    const pool = world.start("work", "--merge", "--attempts", 1, "--verify", verify, ...script(work));
    await appears(shared, "checking");
    await world.ok("task", "add", "Earlier");
    await world.ok("task", "edit", 1, "--after", 2);
    shared.write({ go: "" });
    assert.equal((await pool.ended).code, 0, pool.stdout);
    assert.equal(repo.git("log", "--format=%s"), "Later\nEarlier\nStart");
    assert.equal(readFileSync(join(shared.cwd, "runs"), "utf8"), "1\n2\n");
  },
);

repositoryTest("a reviewed task whose prerequisite is reopened stays in review", async (world, repo) => {
  await workTask(world, "touch 1.txt", "--merge");
  await world.ok("task", "add", "Later", "--after", 1);
  await world.ok("work", "--worktree", ...script("touch 2.txt"));
  await world.ok("task", "reopen", 1);
  const { code, stdout, stderr } = await world.run("task", "merge", 2);
  assert.notEqual(code, 0);
  assert.match(stdout + stderr, /waits on task 1/);
  await reaches(world, 2, "review");
  await world.ok("task", "done", 1, "--force");
  await world.ok("task", "merge", 2);
  assert.equal(repo.git("ls-files"), "1.txt\n2.txt\na.txt");
});

repositoryTest("a commit that the user's gc prunes during its check still lands", async (world, repo, shared) => {
  await world.ok("task", "add", "One");
  await world.ok("task", "add", "Two");
  const verify = `[ ! -e 1.txt ] || [ ! -e 2.txt ] || { touch "$SHARED/checking"; ${awaitFile("go")}; }`;
  const work = `touch $ROOST_TASK_ID.txt "$SHARED/$ROOST_TASK_ID"; ${awaitFile(1)}; ${awaitFile(2)}`;
  await world.ok("work", "--detach", "-j", 2, "--merge", "--verify", verify, ...script(work));
  await appears(shared, "checking");
  await until("one has landed", async () => (await world.json("task", "list", "--state", "done")).length === 1);
  repo.git("prune", "--expire=now");
  shared.write({ go: "" });
  for (const id of [1, 2]) await reaches(world, id, "done");
  assert.equal(repo.git("ls-files"), "1.txt\n2.txt\na.txt");
});

repositoryTest("work that is checked for review has one submit in its history, and no merge queue", async (world) => {
  const { history } = await workTask(
    world,
    "touch b.txt; roost task done $ROOST_TASK_ID",
    "--worktree",
    "--verify",
    "true",
  );
  assert.deepEqual(history.slice(-3).map(({ why, who }) => `${why} ${who}`), [
    "submit worker-1",
    "check roost",
    "review roost",
  ]);
});
