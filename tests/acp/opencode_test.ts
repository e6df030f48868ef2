import assert from "node:assert/strict";
import { agentScenarios, providerScenarios, worktreeScenario } from "../support/model/agent_scenarios.ts";
import { useModel } from "../support/model/agent_world.ts";
import { sandboxScenario } from "../support/model/sandbox_scenario.ts";
import { worldTest } from "../support/world.ts";
import { budgetScenario, permissionScenario, setupScenario } from "./scenarios.ts";

agentScenarios("opencode", { costs: true, steers: true });
providerScenarios("opencode");
worktreeScenario("opencode");
sandboxScenario("opencode");
budgetScenario("opencode");
permissionScenario("opencode");
setupScenario("opencode", ["opencode", "run", "Who is here?"]);

worldTest("a model that opencode does not have is refused with those that it has", async (world) => {
  await using _model = useModel(world, () => {});
  const { code, stderr } = await world.run("run", "--agent", "opencode", "--model", "nope/nope", "Go");
  assert.equal(code, 1);
  assert.match(stderr, /It offers scripted\/model, scripted\/other/);
});
