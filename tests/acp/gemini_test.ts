import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { agentScenarios, worktreeScenario } from "../support/model/agent_scenarios.ts";
import { untilSession, useModel } from "../support/model/agent_world.ts";
import { providerScenarios } from "../support/model/provider_scenarios.ts";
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

worldTest("`roost` is still the session in a shell that Gemini CLI has stripped of its variables", async (world) => {
  const shell = 'echo "token=$ROOST_TOKEN."; roost task add Found; roost shutdown';
  await using model = useModel(world, ({ results }) => [{ shell }][results.length]);
  const env = { GITHUB_SHA: "abc" };
  const id = await world.ok("run", "--name", "gem", "--agent", "gemini", "--allow", "execute", "Go", { env });
  await untilSession(world, id, ({ state, summary }) => state === "idle" && summary === "OK");
  assert.match(model.requests.at(-1).results[0], /token=\.[^]*not open to a session/);
  const added = (await world.json("events")).find(({ kind, why }) => kind === "task" && why === "add");
  assert.equal(added.who, "gem");
  assert.ok(!existsSync(join(world.env.HOME, ".local/state/roost")), "no other daemon has started");
});
