import assert from "node:assert/strict";
import { useModel } from "../support/model/agent_world.ts";
import { attach, attachScenario, countIn, say } from "../support/model/resume_scenarios.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

attachScenario("pi", { ready: "sleep 600", quit: "\x04" });

worldTest("attach stops no attempt in vain", async (world) => {
  await using model = useModel(world, () => ({ shell: "sleep 600" }));
  await world.ok("task", "add", "Long");
  assert.match((await world.run("task", "attach", 1)).stderr, /no agent's conversation/);
  await world.ok("work", "--agent", "pi", "--detach");
  await until("the agent is at work", () => model.requests.length > 0);
  await until("it is refused", async () => /needs a terminal/.test((await world.run("task", "attach", 1)).stderr));
  assert.match((await world.run("task", "attach", 1, { env: { PATH: "/nowhere" } })).stderr, /pi was not found/);
  assert.equal((await world.json("task", "show", 1)).holder, "worker-1");
});

worldTest(
  "a conversation that the model had not yet answered keeps its brief, and a closed terminal frees it",
  async (world) => {
    await using model = useModel(world, ({ prompt, results }) => {
      if (prompt.includes("yours again")) return [{ tool: "task_done", args: { id: 1 } }][results.length];
      return prompt.includes("Hello") ? { text: "Heard you" } : new Promise(() => {});
    });
    await world.ok("task", "add", "Slow", "--detail", "The details");
    await world.ok("work", "--agent", "pi", "--watch", "--detach");
    await until(
      "there is a conversation",
      async () => /needs a terminal/.test((await world.run("task", "attach", 1)).stderr),
    );
    const terminal = attach(world, 1);
    await terminal.shows("The details");
    await say(terminal, "Hello");
    terminal.hangUp();
    await until("it can be released", async () => (await world.run("task", "release", 1)).code === 0);
    await world.ok("task", "wait", 1);
    assert.equal(countIn(model.requests.at(-1).said, "The details"), 1);
  },
);
