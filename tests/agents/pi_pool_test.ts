import assert from "node:assert/strict";
import { taskOf, untilAsked, untilSession, useModel } from "../support/model/agent_world.ts";
import { providerScenarios } from "../support/model/provider_scenarios.ts";
import { sandboxScenario } from "../support/model/sandbox_scenario.ts";
import { REPLY_COST_USD } from "../support/model/server.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const done = (request) => [{ tool: "task_done", args: { id: taskOf(request) } }][request.results.length];

providerScenarios("pi");
sandboxScenario("pi");

worldTest("each task has a fresh conversation, and a worker with no task spends nothing", async (world) => {
  await using model = useModel(world, done);
  await world.ok("work", "--agent", "pi", "--watch", "--detach");
  await untilSession(world, "worker-1", "idle");
  await world.ok("send", "worker-1", "For your next task");
  assert.equal(model.requests.length, 0);
  for (const title of ["First", "Second"]) await world.ok("task", "add", title);
  await world.ok("task", "wait", 1, 2);
  const saidIn = (task) => model.requests.findLast((request) => taskOf(request) === task).said;
  assert.match(saidIn(1), /For your next task/);
  assert.doesNotMatch(saidIn(2), /First|For your next task/);
});

worldTest("a turn without a verdict gets one reminder, then the attempt has failed", async (world) => {
  await using model = useModel(world, (request) => {
    const isRetry = request.said.includes("without a verdict");
    return isRetry && request.prompt.includes("no verdict yet") ? done(request) : { text: "All done, honestly" };
  });
  await world.ok("task", "add", "Talked about");
  await world.ok("work", "--agent", "pi");
  assert.deepEqual(model.requests.map(({ prompt }) => prompt.includes("no verdict yet")), [
    ...[false, true],
    ...[false, true, true],
  ]);
  assert.match(model.requests[2].said, /without a verdict[^]*All done, honestly/);
  assert.equal((await world.json("task", "show", 1)).attempts, 2);
});

worldTest("an agent that waits for an answer is not reminded, and the late answer wakes it", async (world) => {
  await using model = useModel(world, (request) => {
    if (request.prompt.includes("Answer: Friday")) return done(request);
    return [{ tool: "ask", args: { question: "When?", waitMs: 0 } }, { text: "Waiting" }][request.results.length];
  });
  await world.ok("task", "add", "Book it");
  const work = world.start("work", "--agent", "pi", "--attempts", 1);
  const { session } = await untilAsked(world);
  await untilSession(world, session, ({ summary }) => summary === "Waiting");
  await world.killDaemon();
  await world.ok("reply", session, "Friday");
  assert.equal((await work.ended).code, 0, work.stdout);
  assert.doesNotMatch(model.requests.at(-1).said, /no verdict yet/);
});

worldTest("task_fail fails the task; a provider's error and a timeout each fail an attempt", async (world) => {
  await using _model = useModel(world, (request) =>
    ({
      1: [{ tool: "task_fail", args: { id: 1, reason: "No such file" } }][request.results.length],
      2: { status: 400, error: "Malformed request" },
      3: { shell: "sleep 600" },
    })[taskOf(request)]);
  for (const label of ["a", "a", "b"]) await world.ok("task", "add", "Hard", "--label", label);
  const pools = [["a"], ["b", "--timeout", "1s"]].map((terms) =>
    world.run("work", "--agent", "pi", "--attempts", 1, "--label", ...terms)
  );
  assert.deepEqual((await Promise.all(pools)).map(({ code }) => code), [1, 1]);
  const failed = await world.json("task", "list", "--state", "failed");
  assert.match(failed.map(({ reason }) => reason).join("|"), /^No such file\|.*Malformed request.*\|Timed out/);
  await until("only the daemon is left", () => world.processes().length === 1);
});

worldTest("a budget stops an agent in the middle of its turn, and needs a model with a price", async (world) => {
  await using model = useModel(world, ({ results }) => ({ shell: results.length < 2 ? "true" : "sleep 600" }));
  await world.ok("task", "add", "Endless");
  const spent = await world.run("work", "--agent", "pi", "--budget", 2.5 * REPLY_COST_USD);
  assert.equal(spent.code, 1);
  assert.match(spent.stdout + spent.stderr, /budget/);
  assert.equal(model.requests.length, 3);
  assert.equal((await world.json("task", "show", 1)).state, "open");

  const free = await world.run("work", "--agent", "pi", "--model", "scripted/free", "--budget", 1);
  assert.match(free.stdout + free.stderr, /pi reports no cost/);
  assert.equal(model.requests.length, 3);
});

worldTest("an agent's tools start although its environment has Bun's variables", async (world) => {
  await using _model = useModel(world, done);
  await world.ok("task", "add", "Feature");
  const launch = { agent: { name: "pi" }, cwd: world.cwd, env: { ...world.env, BUN_BE_BUN: "1" } };
  await (await world.wire()).call("pool-start", { ...launch, workers: 1, attempts: 1 });
  await world.ok("task", "wait", 1);
});
