import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { untilAsked } from "../support/model/agent_world.ts";
import { worldTest } from "../support/world.ts";

worldTest("the Python agent in the docs works tasks, asks, and outlives the daemon", async (world) => {
  const page = readFileSync(new URL("../../docs/writing-an-agent.md", import.meta.url), "utf8");
  writeFileSync(join(world.cwd, "agent.py"), /```python\n([^]*?)```/.exec(page)[1]);
  await world.ok("run", "--name", "counter", "--", "python3", "agent.py");
  await world.ok("task", "add", "Count", "--detail", "one two three");
  await world.ok("task", "add", "Ask first");
  assert.equal((await untilAsked(world)).text, "Which text for #2?");
  await world.killDaemon();
  await world.ok("reply", "counter", "just two");
  await world.ok("task", "wait", 1, 2);
  const done = await world.json("task", "list", "--state", "done");
  assert.deepEqual(done.map(({ result }) => result).sort(), ["2 words", "3 words"]);
});
