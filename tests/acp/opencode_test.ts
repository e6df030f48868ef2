import assert from "node:assert/strict";
import { agentScenarios, worktreeScenario } from "../support/model/agent_scenarios.ts";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { providerScenarios } from "../support/model/provider_scenarios.ts";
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

const ALLOWING = { agent: { build: { permission: { task: "allow" } } } };
for (
  const [settings, env] of [["", {}], [", even if its settings allow one", {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(ALLOWING),
  }]]
) {
  worldTest(`opencode starts no subagent${settings}`, async (world) => {
    const delegate = { tool: "task", args: { description: "Help", prompt: "Delegated", subagent_type: "general" } };
    await using model = useModel(world, (request) => {
      const id = taskOf(request);
      return id ? [delegate, { tool: "task_done", args: { id } }][request.results.length] : { shell: "true" };
    });
    await world.ok("task", "add", "Alone");
    await world.ok("work", "--agent", "opencode", "--attempts", 1, "--timeout", "60s", {
      env: { OPENCODE_PERMISSION: '{"webfetch":"deny"}', ...env },
    });
    assert.ok(model.requests.every(taskOf));
    assert.equal(model.requests[0].tools.includes("task"), settings !== "");
    assert.ok(!model.requests[0].tools.includes("webfetch"), "the user's own rules still hold");
  });
}
