import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { agentScenarios, providerScenarios, worktreeScenario } from "../support/model/agent_scenarios.ts";
import { useModel } from "../support/model/agent_world.ts";
import { sandboxScenario } from "../support/model/sandbox_scenario.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";
import { permissionScenario, setupScenario } from "./scenarios.ts";

agentScenarios("gemini", { costs: false, steers: false });
providerScenarios("gemini");
worktreeScenario("gemini");
sandboxScenario("gemini");
permissionScenario("gemini");
setupScenario("gemini", ["gemini", "--yolo", "-p", "Who is here?"]);

worldTest("Gemini CLI takes a model by name", async (world) => {
  await using model = useModel(world, () => {});
  await world.ok("run", "--agent", "gemini", "--model", "gemini-2.5-pro", "Go");
  assert.match((await until("the model is asked", () => model.requests[0])).model, /gemini-2\.5-pro/);
});

worldTest("in a folder that Gemini CLI does not trust, the pool stops and says why", async (world) => {
  await using model = useModel(world, () => {});
  rmSync(join(world.env.HOME, ".gemini/trustedFolders.json"));
  await world.ok("task", "add", "Out of reach");
  const { code, stdout, stderr } = await world.run("work", "--agent", "gemini");
  assert.equal(code, 1);
  assert.match(stdout + stderr, /did not get roost's tools.*does not trust/);
  assert.equal(model.requests.length, 0);
  const task = await world.json("task", "show", 1);
  assert.deepEqual([task.state, task.attempts], ["open", 0]);
});
