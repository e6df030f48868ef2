import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { needingSandbox } from "../sandbox/support.ts";
import { agentScenarios, worktreeScenario } from "../support/model/agent_scenarios.ts";
import { taskOf, untilSession, useModel } from "../support/model/agent_world.ts";
import { providerScenarios } from "../support/model/provider_scenarios.ts";
import { initRepository, ownSandboxScenarios, runAsRoot } from "../support/model/sandbox_scenario.ts";
import { worldTest } from "../support/world.ts";
import { permissionScenario, setupScenario } from "./scenarios.ts";

agentScenarios("codex", { costs: false, steers: true });
providerScenarios("codex");
worktreeScenario("codex");
ownSandboxScenarios("codex");
permissionScenario("codex", (file) => ({
  tool: "exec_command",
  args: { cmd: `touch ${file}`, sandbox_permissions: "require_escalated", justification: "It is needed" },
}));
setupScenario("codex", ["codex", "exec", "--skip-git-repo-check", "Who is here?"]);

const profile = 'default_permissions = "mine"\n[permissions.mine.filesystem]\n":root" = "read"\n';
const settings = {
  "trusts the folder": [(config) => config, true],
  "is kept read-only": [(config) => `sandbox_mode = "read-only"\n${config}`, false],
  "has not been told to trust the folder": [(config) => config.replace(/\[projects[^]*/, ""), false],
  "has a permission profile": [(config) => config.replace("[analytics]", `${profile}[analytics]`), false],
};
for (const [name, [edit, mayWrite]] of Object.entries(settings)) {
  worldTest(`a Codex that ${name} may write under roost only what it may by itself`, async (world) => {
    await using model = useModel(world, ({ results }) => [{ shell: "touch made" }][results.length]);
    const config = join(world.env.CODEX_HOME, "config.toml");
    writeFileSync(config, edit(readFileSync(config, "utf8")));
    const made = join(world.cwd, "made");
    for (const launch of [["--agent", "codex", "Go"], ["--", "codex", "exec", "--skip-git-repo-check", "Go"]]) {
      const id = await world.ok("run", ...launch);
      await untilSession(world, id, launch[0] === "--agent" ? "idle" : "done");
      assert.equal(existsSync(made), mayWrite, launch.join(" "));
      if (!mayWrite) assert.match(model.requests.at(-1).results[0], /Read-only file system|not permitted|denied/i);
      rmSync(made, { force: true });
    }
  });
}

worldTest("a budget is refused for Codex, which reports no cost", async (world) => {
  await using _model = useModel(world, () => {});
  const { code, stderr } = await world.run("work", "--agent", "codex", "--budget", 1);
  assert.equal(code, 2);
  assert.match(stderr, /codex reports no cost/);
});

worldTest("a model of Codex's own, which calls tools from a script, finds and calls roost's", async (world) => {
  const script = `const { name } = ALL_TOOLS.find(({ name }) => /roost.*task_done/.test(name));
    text(await tools[name]({ id: 1, result: "From a script" }));`;
  await using model = useModel(world, ({ results }) => [{ tool: "exec", args: { script } }][results.length]);
  await world.ok("task", "add", "Scripted");
  await world.ok("work", "--agent", "codex", "--model", "gpt-6.2-sol", "--attempts", 1, "--timeout", "30s");
  assert.equal(model.requests[0].model, "gpt-6.2-sol");
  assert.equal((await world.json("task", "show", 1)).result, "From a script");
});

if (process.platform === "linux") {
  needingSandbox(() =>
    worldTest("a read-only Codex whose sandbox cannot start inside roost's is refused, not loosened", async (world) => {
      await using model = useModel(world, () => {});
      const config = join(world.env.CODEX_HOME, "config.toml");
      writeFileSync(config, `sandbox_mode = "read-only"\n${readFileSync(config, "utf8")}`);
      runAsRoot(world);
      initRepository(world);
      await world.ok("task", "add", "Blameless");
      const { stdout, stderr } = await world.run("work", "--agent", "codex");
      assert.match(stdout + stderr, /cannot start inside roost's.*--allow execute.*--no-sandbox/);
      assert.deepEqual([(await world.json("task", "show", 1)).state, model.requests.length], ["open", 0]);
    })
  );
}

worldTest("after `roost setup codex`, a pool of Codex works, and no other session shows", async (world) => {
  await using model = useModel(
    world,
    (request) => [{ tool: "task_done", args: { id: taskOf(request) } }][request.results.length],
  );
  await world.ok("setup", "codex");
  await world.ok("task", "add", "Both");
  await world.ok("work", "--agent", "codex", "--attempts", 1);
  assert.ok(!model.requests[0].tools.includes("task_next"), "it has a worker's tools");
  assert.deepEqual((await world.json("ps")).map(({ kind }) => kind), ["worker"]);
});

worldTest("`roost` in Codex's sandbox says at once why it cannot work", async (world) => {
  await using model = useModel(world, ({ results }) => [{ shell: "roost task add Found" }][results.length]);
  const id = await world.ok("run", "--agent", "codex", "Go");
  await untilSession(world, id, ({ state, summary }) => state === "idle" && summary === "OK");
  assert.match(model.requests.at(-1).results[0], /A sandbox, such as Codex's, does not let.*Use roost's tools/);
});
