import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isAlive, signal } from "../../lib/platform/processes.ts";
import { useModel } from "../support/model/agent_world.ts";
import { REPLY_COST_USD } from "../support/model/server.ts";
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

repositoryTest("a worker cannot resume or change its own pool", async (world, _, shared) => {
  await addTasks(world, 2);
  const steer =
    `for verb in "resume 1" "set 1 -j 2"; do roost pool $verb; env -u ROOST_SESSION -u ROOST_TOKEN roost pool $verb; done`;
  await world.ok("work", "--detach", ...script(`touch "$SHARED/began"; ${awaitFile("paused")}; ${steer} 2>&1; true`));
  await appears(shared, "began");
  await world.ok("pool", "pause");
  shared.write({ paused: "" });
  assert.match(await resultOf(world, 1), /Only the user can/);
  const [{ pool }] = await world.json("pool", "list");
  assert.deepEqual([pool.awaitsResume, pool.size], [true, 1]);
});

repositoryTest(
  "a foreground pool that is paused and shut down goes on with `pool resume`",
  async (world, _, shared) => {
    await addTasks(world, 2);
    const work = world.start("work", ...GATED);
    await appears(shared, "began-1");
    await world.ok("pool", "pause");
    await until("it says so", () => work.stdout.includes("Paused until `roost pool resume 1`"));
    await world.ok("shutdown");
    const { code, stdout, stderr } = await work.ended;
    assert.notEqual(code, 0);
    assert.match(stdout + stderr, /shut down[^]*→ roost pool resume 1/);
    assert.equal((await world.run("status")).code, 1);
    shared.write({ "end-1": "", "end-2": "" });
    await world.ok("pool", "resume");
    await world.ok("task", "wait", 1, 2);
  },
);

repositoryTest("a budget that is raised lets a running agent go past the old one", async (world, _, shared) => {
  const steps = [{ shell: `touch "$SHARED/began"; ${awaitFile("raised")}` }, ...Array(4).fill({ shell: "true" })];
  steps.push({ tool: "task_done", args: { id: 1 } });
  await using _model = useModel(world, ({ results }) => steps[results.length] ?? { text: "Done" });
  world.env.SHARED = shared.cwd;
  await addTasks(world, 1);
  const work = world.start("work", "--agent", "pi", "--no-worktree", "--budget", 2.5 * REPLY_COST_USD);
  await appears(shared, "began");
  await until("a cost is known", async () => (await world.json("pool", "list"))[0].pool.costUsd > 0);
  assert.match((await world.run("pool", "set", "--budget", REPLY_COST_USD / 2)).stderr, /has spent .* already/);
  assert.match(await world.ok("pool", "set", "--budget", 1), /has 1 worker and a budget of \$1.00/);
  shared.write({ raised: "" });
  assert.equal((await work.ended).code, 0);
  const { history } = await world.json("task", "show", 1);
  assert.deepEqual(history.map(({ why }) => why), ["add", "claim", "done"]);
});

repositoryTest("a resumed pool takes the setup that roost.toml has now, once that is trusted", async (world, repo) => {
  const setUpWith = (command) =>
    repo.commit({ "roost.toml": `merge = true\nsetup = "${command}"\nverify = "false"\n` }, "Set up");
  setUpWith("no-such-tool");
  await world.ok("trust");
  await addTasks(world, 1);
  await world.ok("work", "--detach", "--verify", "true", ...script("touch made"));
  const untilPaused = () => until("it is paused", async () => (await world.json("pool", "list"))[0].pool.awaitsResume);
  await untilPaused();
  setUpWith("true");
  assert.match((await world.run("pool", "resume")).stderr, /roost trust/);
  await untilPaused();
  await world.ok("trust");
  await world.ok("pool", "resume");
  await world.ok("task", "wait", 1);
});
