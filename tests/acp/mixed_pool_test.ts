import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

worldTest("pi and Claude Code work a 12-task plan through a daemon kill, each task once", async (world) => {
  const killed = Promise.withResolvers();
  let held = 0;
  await using model = useModel(world, async (request) => {
    const id = taskOf(request);
    // Both agents are kept in the middle of a turn until the daemon is dead.
    if (request.results.length === 1 && id > 3) await (held++, killed.promise);
    return [{ tool: "task_note", args: { id, text: "On it" } }, {
      tool: "task_done",
      args: { id },
    }][request.results.length];
  });
  const groups = ["Read", "Write", "Check"].map((name) => `- ${name}\n  - ${name} a\n  - ${name} b\n  - ${name} c\n`);
  writeFileSync(join(world.cwd, "plan.md"), groups.join(""));
  await world.ok("task", "import", "plan.md");
  const pools = ["pi", "claude"].map((agent) => world.run("work", "--agent", agent));

  await until("both agents are mid-turn", () => held === 2);
  const before = await world.json("ps");
  await world.killDaemon();
  killed.resolve();
  await Promise.all(pools);

  const tasks = await world.json("task", "list", "--state", "done");
  assert.deepEqual(tasks.map(({ attempts }) => attempts), Array(12).fill(1));
  const events = await world.json("events", "--limit", 1000);
  for (const why of ["claim", "note", "done"]) {
    assert.equal(events.filter((entry) => entry.kind === "task" && entry.why === why).length, 12, why);
  }
  assert.equal(
    new Set(events.filter(({ kind, why }) => kind === "task" && why === "done").map(({ who }) => who)).size,
    2,
  );
  assert.equal(model.requests.filter(({ results }) => results.length === 0).length, 12, "one conversation a task");
  assert.deepEqual(
    (await world.json("ps")).map(({ id, pid, restarts }) => [id, pid, restarts]),
    before.map(({ id, pid }) => [id, pid, 0]),
  );
});
