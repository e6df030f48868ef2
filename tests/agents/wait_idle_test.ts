import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { writeConfig } from "../support/model/agent_world.ts";
import { worldTest } from "../support/world.ts";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));

worldTest("a script can tell an agent something and wait for the end of that very turn", async (world) => {
  const script = path("../support/model/small_acp_agent.ts");
  const command = [Deno.execPath(), "run", "--no-check", "--config", path("../../deno.json"), script];
  writeConfig(world, { agents: { small: { command } } });
  const id = await world.ok("run", "--agent", "small", "Turn 0");
  for (let turn = 0; turn < 5; turn++) {
    if (turn > 0) await world.ok("reply", id, `Turn ${turn}`);
    const { state, summary } = await world.json("wait", id, "--idle");
    assert.equal(state, "idle");
    assert.match(summary, new RegExp(`Turn ${turn}$`));
  }
  const { code, stderr } = await world.run("wait", id, "--timeout", "10ms");
  assert.equal(code, 6);
  assert.match(stderr, /add --idle/);
});
