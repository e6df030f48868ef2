import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isAlive, signal } from "../../lib/platform/processes.ts";
import { appears, awaitFile, reaches, repositoryTest, script, stateOf } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

/** Each attempt says that it has begun, and ends once the test lets it. */
const GATED = script(
  `echo run >> "$SHARED/began-$ROOST_TASK_ID"; ${awaitFile("end-$ROOST_TASK_ID")}; echo "$KEY in $(pwd -P)"`,
);
const liveWorkers = async (world) => (await world.json("ps")).filter(({ endedAt }) => endedAt === null);
const untilEnded = (world) => until("no pool is live", async () => (await world.json("pool", "list")).length === 0);
const resultOf = async (
  world,
  id,
) => (await world.ok("task", "wait", id), (await world.json("task", "show", id)).result);

async function addTasks(world, count) {
  for (let id = 1; id <= count; id++) await world.ok("task", "add", `Task ${id}`);
}

repositoryTest(
  "a paused pool finishes its attempt and takes no other until it is resumed",
  async (world, _, shared) => {
    await addTasks(world, 2);
    await world.ok("work", "--detach", ...GATED);
    await appears(shared, "began-1");
    assert.match(await world.ok("pool", "pause"), /Pool 1 is paused, with 1 attempt still to finish/);
    shared.write({ "end-1": "", "end-2": "" });
    await world.ok("task", "wait", 1);
    assert.equal(await stateOf(world, 2), "open");
    await world.ok("pool", "resume");
    await world.ok("task", "wait", 2);
  },
);

repositoryTest("a pool grows and shrinks, and no attempt is ended or run twice", async (world, _, shared) => {
  await addTasks(world, 5);
  const work = world.start("work", ...GATED);
  await appears(shared, "began-1");
  assert.equal(await world.ok("pool", "set", 1, "-j", 3), "Pool 1 has 3 workers");
  for (const id of [2, 3]) await appears(shared, `began-${id}`);
  await world.ok("pool", "set", "-j", 1);
  shared.write({ "end-1": "", "end-2": "" });
  await until("two have left", async () => (await liveWorkers(world)).length === 1);
  assert.deepEqual([await stateOf(world, 3), await stateOf(world, 4)], ["claimed", "open"]);
  shared.write({ "end-3": "", "end-4": "", "end-5": "" });
  const { code, stdout } = await work.ended;
  assert.equal(code, 0);
  for (const id of [1, 2, 3, 4, 5]) {
    assert.equal(readFileSync(join(shared.cwd, `began-${id}`), "utf8"), "run\n");
    assert.match(stdout, new RegExp(`✓ #${id} `));
  }
});

repositoryTest(
  "after a shutdown a pool comes back with its terms and the caller's environment",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Mine", "--label", "x");
    await world.ok("task", "add", "Not mine");
    const verify = `echo "$KEY" > "$SHARED/checked"`;
    await world.ok("work", "-j", 2, "--label", "x", "--verify", verify, "--detach", ...GATED, {
      env: { KEY: "old-key" },
    });
    await appears(shared, "began-1");
    await world.ok("shutdown");
    assert.match(await world.ok("pool", "list"), /stopped: roost was shut down[^]*→ roost pool resume 1$/);
    shared.write({ "end-1": "" });
    const told = await world.ok("pool", "resume", 1, { cwd: "/", env: { KEY: "new-key" } });
    assert.match(told, /^Pool 1 goes on with 2 workers/);
    assert.equal(await resultOf(world, 1), `new-key in ${repo.git("rev-parse", "--show-toplevel")}`);
    assert.equal(readFileSync(join(shared.cwd, "checked"), "utf8"), "new-key\n");
    await untilEnded(world);
    assert.equal(await stateOf(world, 2), "open");
    const search = ["grep", "-rlsD", "skip", '"KEY"', world.home.folder];
    await until("neither environment is kept", async () => (await world.spawn(search).ended).stdout === "");
  },
);

for (const flags of [[], ["--detach"]]) {
  repositoryTest(
    `\`pool resume\` brings \`${["work", ...flags].join(" ")}\` back after a reboot`,
    async (world, _, shared) => {
      await addTasks(world, 2);
      world.start(
        "work",
        "--merge",
        ...flags,
        ...script(`touch "$SHARED/began"; ${awaitFile("end")}; touch $ROOST_TASK_ID`),
      );
      await appears(shared, "began");
      // All stand still first, so that none sees another go and starts it again.
      for (let left = world.processes(); left.length > 0; left = world.processes()) {
        for (const name of ["SIGSTOP", "SIGKILL"]) for (const target of left) signal(target, name);
        await until("all are gone", () => !left.some(isAlive));
      }
      await world.ok("pool", "resume");
      shared.write({ end: "" });
      await world.ok("task", "wait", 1, 2);
      assert.ok(existsSync(join(world.cwd, "2")));
    },
  );
}

repositoryTest(
  "a pool that stopped itself names the command that brings it back, and that works",
  async (world, _, shared) => {
    await addTasks(world, 1);
    const work = await world.run("work", "--merge", "--setup", 'test -e "$SHARED/tool"', ...script("touch made"));
    assert.equal(work.code, 1);
    assert.match(work.stdout, /→ roost pool resume 1/);
    assert.match(await world.ok("inbox"), /Pool 1 stopped[^]*`roost pool resume 1`/);
    shared.write({ tool: "" });
    await world.ok("pool", "resume", 1);
    await reaches(world, 1, "done");
    assert.deepEqual(await world.json("inbox"), []);
  },
);

repositoryTest(
  "an ended pool follows its repository, and says so if its folder is gone",
  async (world, repo, shared) => {
    repo.commit({ "part/b.txt": "" }, "Add a part");
    await world.run("work", ...GATED, { cwd: join(world.cwd, "part") });
    renameSync(world.cwd, world.cwd += " moved");
    await addTasks(world, 1);
    shared.write({ "end-1": "" });
    await world.ok("pool", "resume");
    assert.match(await resultOf(world, 1), /my repo moved\/part$/);
    await untilEnded(world);
    rmSync(join(world.cwd, "part"), { recursive: true });
    assert.match((await world.run("pool", "resume")).stderr, /moved\/part, which is gone/);
  },
);

repositoryTest("a change that cannot be made is refused with its cause", async (world) => {
  const refusal = async (...words) => (await world.run("pool", ...words)).stderr;
  assert.match(await refusal("resume"), /No pool runs here/);
  for (const label of ["a", "b"]) await world.ok("work", "--watch", "--detach", "--label", label, "--", "true");
  assert.match(await refusal("pause"), /Say which pool: 1 or 2/);
  assert.match(await refusal("set", 1), /Say what to change/);
  assert.match(await refusal("set", 1, "--budget", 5), /plain command/);
  assert.match(await refusal("set", 1, "-j", 5000), /At most 256 sessions/);
  assert.match(await refusal("resume", 9), /There is no pool 9/);
  assert.deepEqual((await world.json("pool", "list")).map(({ pool }) => pool.size), [1, 1]);
  await world.ok("pool", "stop", 1);
  assert.match(await refusal("pause", 1), /Pool 1 is stopped. `roost pool resume 1`/);
});
