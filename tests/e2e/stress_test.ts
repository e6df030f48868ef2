import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { exists } from "../../lib/platform/home.ts";
import { membersOf } from "../../lib/platform/process_tree.ts";
import { until } from "../support/until.ts";
import { BINARY, coreTest, worldTest } from "../support/world.ts";

/** Runs one scenario and requires its invariants. Its budgets depend on the machine, and only decide the exit status. */
async function stress(world, name, flags, env = {}) {
  const { code, stdout, stderr } = await world.run("stress", name, ...flags.split(" "), "--json", { env });
  assert.equal(stderr, "");
  const { ok, scenarios } = JSON.parse(stdout);
  assert.deepEqual(Object.keys(scenarios), [name]);
  const { error, invariants, budgets, metrics } = scenarios[name];
  assert.equal(error, undefined);
  assert.deepEqual(invariants.filter(({ ok }) => !ok), []);
  assert.ok(budgets.every(({ value }) => value !== null));
  assert.equal(ok, budgets.every(({ ok }) => ok));
  assert.equal(code, ok ? 0 : 1);
  return metrics;
}

worldTest(
  "stress board runs from a lone binary with nothing on the PATH, and leaves the user's home alone",
  async (world) => {
    world.program = [`${world.cwd}/roost`];
    copyFileSync(BINARY, world.program[0]);
    const env = { PATH: world.cwd, ROOST_SESSION: "s1", ROOST_TOKEN: "inherited" };
    const metrics = await stress(world, "board", "--tasks 20 --agents 6", env);
    assert.equal(metrics.tasks, 20);
    assert.equal(metrics.handOversDelivered, 3);
    assert.equal(metrics.refusals.unsupported, 3);
    assert.equal(exists(world.home.folder), false);
  },
);

worldTest("stress flood makes every bound fire", async (world) => {
  const { fired } = await stress(world, "flood", "--agents 1");
  assert.deepEqual(Object.keys(fired).sort(), ["backlog", "buffers", "connections", "inflight", "line", "waiters"]);
});

worldTest("stress chaos kills each kind of process", async (world) => {
  const { kills } = await stress(world, "chaos", "--kills 6 --agents 3 --seed 1");
  assert.equal(kills.daemon + kills.keeper + kills.agent, 6);
  assert.ok(Object.values(kills).every((count) => count > 0));
});

coreTest("stress sessions keeps a fleet through a daemon kill", async (world) => {
  assert.equal((await stress(world, "sessions", "--agents 2")).agents, 2);
});

worldTest("stress replies delivers across a daemon kill", async (world) => {
  const { replies, lostAndRetried } = await stress(world, "replies", "--agents 3");
  assert.equal(replies, 120);
  assert.ok(lostAndRetried > 0);
});

worldTest("stress soak churns tasks, waits and sessions", async (world) => {
  const { tasksDone, abandonedWaits, sessions } = await stress(world, "soak", "--minutes 0.03 --agents 1");
  assert.ok(tasksDone > 0 && abandonedWaits > 0 && sessions > 0);
});

worldTest("stress prints a report, with no escape sequence off a terminal", async (world) => {
  const { stdout } = await world.run("stress", "sessions", "--agents", 1, "--seed", 5);
  assert.match(stdout, /^sessions (passed|FAILED) in [^]*✓ every agent starts once\n[^]*allReadyMs +\d+[^]*seed 5/);
  assert.ok(!stdout.includes("\x1b"));
});

worldTest("stress refuses an unknown scenario or a bad number before it runs anything", async (world) => {
  const unknown = await world.run("stress", "board", "bored");
  assert.deepEqual([unknown.code, unknown.stdout], [2, ""]);
  assert.match(unknown.stderr, /no scenario "bored". Choose from board, flood/);
  assert.equal((await world.run("stress", "--agents", 0)).code, 2);
});

worldTest("a stress run that is killed leaves no process and no file", async (world) => {
  const scratch = `${world.folder}/scratch`;
  mkdirSync(scratch);
  const { child } = world.start("stress", "soak", "--agents", 2, { env: { TMPDIR: scratch } });
  const home = `${scratch}/${await until("there is a scratch home", () => readdirSync(scratch)[0])}`;
  const processes = () => membersOf({ roots: [], mark: `SCRATCH_HOME_OF_ROOST=${home}` });
  await until("the daemon, keepers and agents run", () => processes().length >= 5);
  child.kill("SIGKILL");
  await until("all is gone", () => processes().length === 0 && !exists(home));
});
