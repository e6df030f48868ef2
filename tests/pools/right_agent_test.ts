import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readyByChain } from "../../lib/daemon/board/chains.ts";
import { bestReady, idsIn } from "../../lib/daemon/board/lists.ts";
import { unservedTasks } from "../../lib/daemon/pools/agent_tasks.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";
import { taskOf, useModel, writeConfig } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));
const WORKER = [
  ...[Deno.execPath(), "run", "-A", "--no-check", "--config", path("../../deno.json")],
  path("../support/model/small_acp_worker.ts"),
];
const LIMIT = { code: -32003, message: "Usage limit reached. Try again in 2 hours" };

/** A world with the agents `ann` and `bob`. */
function twoAgentTest(name, body) {
  worldTest(name, (world) => {
    writeConfig(world, { agents: { ann: { command: [...WORKER, "ann"] }, bob: { command: [...WORKER, "bob"] } } });
    return body(world, {
      refuse: (agent, error) => writeFileSync(join(world.cwd, `${agent}.error`), JSON.stringify(error)),
      serve: (agent) => rmSync(join(world.cwd, `${agent}.error`)),
      results: async () =>
        (await world.json("task", "list", "--state", "done")).sort((a, b) => a.id - b.id).map(({ result }) => result),
      status: async (id) => await (await world.wire()).call("pool", { id }),
    });
  });
}

twoAgentTest("a task goes only to the agent that it names, with its model", async (world, { results, status }) => {
  await world.ok("task", "add", "Bob's", "--agent", "bob", "--priority", 0, "--label", "ui");
  await world.ok("task", "add", "Anyone's", "--label", "ui");
  await world.ok("task", "add", "Ann's", "--agent", "ann", "--model", "large", "--label", "ui");
  await world.ok("task", "add", "Large", "--model", "large");
  await world.ok("task", "add", "Nobody's", "--agent", "cid");

  await world.run("work", "--agent", "ann", "--label", "ui");
  assert.deepEqual(await results(), ["ann usual", "ann large"]);
  assert.deepEqual((await status(1)).unserved, [{ agent: "bob", count: 1, task: 1 }]);

  await world.run("work", "--agent", "ann", "--agent", "bob:large");
  assert.deepEqual(await results(), ["bob large", "ann usual", "ann large", "ann large"]);
  assert.deepEqual((await status(2)).unserved, [{ agent: "cid", count: 1, task: 5 }]);

  await world.run("work", "--", "true");
  assert.equal((await world.run("task", "next", "--as", "me")).code === 0, false);
  await world.ok("task", "edit", 5, "--agent", "");
  assert.equal((await world.json("task", "next", "--as", "me")).id, 5);
});

twoAgentTest("a model that the agent lacks fails that task, and the pool goes on", async (world, { results }) => {
  await world.ok("task", "add", "Misspelt", "--model", "lrage");
  await world.ok("task", "add", "Fine");
  await world.run("work", "--agent", "ann", "--attempts", 1);
  assert.match((await world.json("task", "show", 1)).reason, /does not take the model "lrage".*usual, large/);
  assert.deepEqual(await results(), ["ann usual"]);
});

twoAgentTest("a task takes NAME:MODEL as a pool does, and a misspelt agent is named", async (world, { results }) => {
  await world.ok("task", "add", "Both at once", "--agent", "ann:large");
  await world.ok("task", "add", "Misspelt", "--agent", "Ann");
  const { stdout } = await world.run("work", "--agent", "ann");
  assert.deepEqual(await results(), ["ann large"]);
  assert.match(stdout, /#2 is for Ann, but the agents are pi, .*ann, bob\n +→ roost task edit 2 --agent NAME/);
});

twoAgentTest("a limit holds for every pool, and the next agent takes over meanwhile", async (world, agents) => {
  const { refuse, serve, results, status } = agents;
  refuse("ann", LIMIT);
  await world.ok("work", "--agent", "ann", "--label", "other", "--watch", "--detach");
  await world.ok("task", "add", "First");
  await world.ok("task", "add", "Ann's", "--agent", "ann");
  await world.ok("task", "add", "Of the first agent's model", "--model", "large");
  await world.ok("task", "add", "Last");
  const work = world.start("work", "--agent", "ann", "--agent", "bob", "--attempts", 1);
  await until("bob has done his part", async () => (await results()).length === 2);
  assert.deepEqual(await results(), ["bob usual", "bob usual"]);

  await world.killDaemon();
  const [alone, withFallback] = [await status(1), await status(2)];
  assert.match(alone.pool.paused, /^ann: Usage limit reached.*resumes in (1\d\dm|2h)/);
  assert.deepEqual([withFallback.pool.paused, withFallback.pool.state], [null, "running"]);
  assert.deepEqual(alone.limits, withFallback.limits);
  assert.deepEqual(alone.limits.map(({ agent, reason }) => [agent, reason]), [["ann", LIMIT.message]]);
  assert.ok(alone.limits[0].until > Date.now() + 3_600_000);

  serve("ann");
  await world.ok("pool", "resume", 1);
  assert.equal((await work.ended).code, 0, work.stdout + work.stderr);
  assert.deepEqual(await results(), ["bob usual", "ann usual", "ann large", "bob usual"]);
  assert.match(work.stdout, /ann for 2h, while bob works: Usage limit/);
});

twoAgentTest("a pool waits for another's agent to clear the way for its own tasks", async (world, agents) => {
  const { refuse, serve, results, status } = agents;
  refuse("bob", LIMIT);
  await world.ok("task", "add", "Design", "--agent", "bob");
  await world.ok("task", "add", "Build", "--agent", "ann", "--after", 1);
  await world.ok("task", "add", "Meanwhile", "--agent", "ann");
  await world.ok("work", "--agent", "bob", "--detach");
  await until("bob is at his limit", async () => (await status(1)).pool.paused);
  const work = world.start("work", "--agent", "ann");
  await world.ok("task", "wait", 3);
  assert.deepEqual((await status(2)).unserved, []);
  serve("bob");
  await world.ok("pool", "resume", 1);
  assert.equal((await work.ended).code, 0, work.stdout + work.stderr);
  assert.deepEqual(await results(), ["bob usual", "ann usual", "ann usual"]);
});

twoAgentTest("every agent of a list is checked before the pool starts", async (world) => {
  for (const [second, error] of [["nope", /No agent is named "nope"/], ["ann:large", /given twice/]]) {
    const { code, stderr } = await world.run("work", "--agent", "ann", "--agent", second);
    assert.equal(code, 2);
    assert.match(stderr, error);
  }
});

worldTest("an attempt of real pi uses the task's model, and tells which model it has", async (world) => {
  const seen = [];
  await using model = useModel(world, async (request) => {
    if (request.results.length > 0) return;
    const { job } = await until("the model is known", async () => {
      const [{ workers: [worker] }] = await world.json("pool", "list");
      return worker.job.model && worker;
    });
    seen.push([job.agent, job.model]);
    return { tool: "task_done", args: { id: taskOf(request) } };
  });
  await world.ok("task", "add", "Hard", "--agent", "pi", "--model", "scripted/other");
  await world.ok("task", "add", "Plain");
  await world.ok("task", "add", "Misspelt", "--model", "nope/nope");
  await world.run("work", "--agent", "pi", "--attempts", 1);
  assert.deepEqual(seen, [["pi", "scripted/other"], ["pi", "scripted/model"]]);
  assert.deepEqual([...new Set(model.requests.map(({ model }) => model))], ["other", "model"]);
  assert.equal((await world.json("task", "show", 3)).state, "failed");
});

Deno.test({
  name: "finding a task never sorts or walks past the tasks of other agents",
  sanitizeOps: false,
  sanitizeResources: false,
  fn: () =>
    withInnerDaemon(async (inner) => {
      await inner.send({ op: "task", args: { action: "add", title: "Bob's", agent: "bob", labels: ["ui"] } });
      const plans = new Set();
      const explaining = (method) => (sql, ...values) => {
        if (/^SELECT.*phase =/s.test(sql)) {
          plans.add(inner.store.all(`EXPLAIN QUERY PLAN ${sql}`, ...values).map(({ detail }) => detail).join("\n"));
        }
        return inner.store[method](sql, ...values);
      };
      const store = Object.fromEntries(["all", "get", "value", "column"].map((method) => [method, explaining(method)]));
      for (const label of [null, "ui"]) {
        assert.deepEqual(readyByChain(store, 0, label, [null, "ann"], 1), []);
        assert.equal(bestReady(store, 0, label, "bob"), 1);
        assert.deepEqual(unservedTasks(store, 0, label, []), [{ agent: "bob", count: 1, task: 1 }]);
        assert.deepEqual(idsIn(store, { boards: [0], label }, { phases: ["ready"], priorities: [2] }, 0, 9), [1]);
      }
      for (const plan of plans) {
        for (const step of plan.match(/^(SEARCH|SCAN) task.*(INDEX|s$).*/gm)) {
          assert.match(step, /(for|names)Agent[=>]/, plan);
        }
        // Only the few rows that subqueries have already picked may be sorted.
        if (!plan.includes("(subquery")) {
          assert.doesNotMatch(plan, /TEMP B-TREE/, plan);
        }
      }
    }),
});
