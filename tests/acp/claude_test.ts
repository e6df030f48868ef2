import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { needingSandbox } from "../sandbox/support.ts";
import { agentScenarios, worktreeScenario } from "../support/model/agent_scenarios.ts";
import { taskOf, untilAsked, untilSession, useModel } from "../support/model/agent_world.ts";
import { providerScenarios } from "../support/model/provider_scenarios.ts";
import { initRepository, ownSandboxScenarios, sandboxScenario } from "../support/model/sandbox_scenario.ts";
import { needingProgram } from "../support/needs.ts";
import { worldTest } from "../support/world.ts";
import { budgetScenario, permissionScenario, setupScenario } from "./scenarios.ts";

agentScenarios("claude", { costs: true, steers: true });
providerScenarios("claude");
worktreeScenario("claude");
sandboxScenario("claude");
needingProgram("socat", "sudo apt-get install socat", () =>
  ownSandboxScenarios("claude", ({ env }) => {
    const sandbox = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false };
    writeFileSync(join(env.HOME, ".claude/settings.json"), JSON.stringify({ sandbox }));
  }));
budgetScenario("claude");
permissionScenario("claude");
setupScenario("claude", ["claude", "-p", "Who is here?", "--allowedTools", "mcp__roost"]);

worldTest("busy Claude Code workers together keep to one budget", async (world) => {
  await using model = useModel(world, ({ results }) => results.length < 20 ? { shell: "true" } : undefined);
  for (const title of ["One", "Two", "Three"]) await world.ok("task", "add", title);
  await world.ok("work", "--agent", "claude", "--allow", "all", "--budget", 0.06, "-j", 3, "--detach");
  const { pool } = await (await world.wire()).call("pool", { id: 1, waitMs: 120_000 });
  assert.match(pool.reason, /budget/);
  const replyUsd = pool.costUsd / model.requests.length;
  assert.ok(pool.costUsd <= 0.06 + 3 * replyUsd, `${pool.costUsd} USD in ${model.requests.length} replies`);
  assert.equal((await world.json("task", "list", "--state", "open")).length, 3);
});

worldTest("Claude Code's own questions reach the inbox, and take a choice or other words", async (world) => {
  const options = [{ label: "Red", description: "Warm" }, { label: "Blue", description: "Cool" }];
  const questions = ["Walls?", "Door?"].map((question) => ({ question, header: "Paint", options, multiSelect: false }));
  await using model = useModel(
    world,
    ({ results }) => [{ tool: "AskUserQuestion", args: { questions } }][results.length],
  );
  const id = await world.ok("run", "--agent", "claude", "--model", "haiku", "Go");
  const first = await untilAsked(world);
  assert.deepEqual([first.kind, first.choices], ["question", ["Red", "Blue"]]);
  await world.ok("reply", id, "blue");
  assert.match((await untilAsked(world)).text, /Door\?/);
  await world.ok("reply", id, "Bare oak");
  await untilSession(world, id, "idle");
  assert.match(model.requests.at(-1).results[0], /Walls\?.*Blue[^]*Door\?.*Bare oak/);
  assert.match(model.requests[0].model, /haiku/);
});

worldTest("a restricted Claude Code has roost's tools alone, and the given system prompt", async (world) => {
  await using model = useModel(world, () => {});
  const options = { toolSet: "worker", systemPrompt: "You only watch." };
  const wire = await world.wire();
  await wire.call("dispatch", {
    name: "watcher",
    agent: { name: "claude", prompt: "Go", options },
    cwd: world.cwd,
    env: world.env,
  });
  await untilSession(world, "watcher", ({ summary }) => summary === "OK");
  const [{ tools, system }] = model.requests;
  assert.ok(tools.includes("mcp__roost__task_list"));
  // The placeholder stands in for tools that are loaded later, and does nothing.
  assert.deepEqual(tools.filter((name) => !/^(mcp__roost__|DeferredToolPlaceholder$)/.test(name)), []);
  assert.match(system, /You only watch\./);
});

worldTest("Claude Code cannot leave a command running and end its turn", async (world) => {
  const call = { tool: "Bash", args: { command: "sleep 1; touch made", run_in_background: true } };
  await using _model = useModel(world, (request) => {
    const last = request.results.at(-1);
    if (last === undefined) return call;
    if (/in (the )?background with ID/i.test(last)) return { text: "I will wait for it" };
    if (/run_in_background/.test(last)) return { shell: call.args.command };
    return /#1/.test(last) ? undefined : { tool: "task_done", args: { id: taskOf(request) } };
  });
  await world.ok("task", "add", "Slow");
  await world.ok("work", "--agent", "claude", "--allow", "execute", "--attempts", 1);
  assert.ok(existsSync(join(world.cwd, "made")));
});

const examples = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md")
)
  .flatMap((name) => readFileSync(name, "utf8").match(/roost work [^`\n]*-- claude [^`#\n]*/g) ?? []);
needingSandbox(() =>
  worldTest("each of the docs' pools of `claude -p` may edit files and run commands", async (world) => {
    await using _model = useModel(world, (request) => {
      const id = taskOf(request);
      const write = { tool: "Write", args: { file_path: join(world.cwd, `written-${id}`), content: "" } };
      return [write, { shell: `git hash-object written-${id} | sort -o ran-${id}` }][request.results.length];
    });
    initRepository(world);
    assert.ok(examples.length > 0);
    for (const example of examples) {
      const id = await world.ok("task", "add", "Edit and run");
      await world.ok(...example.trim().split(/ +/).slice(1));
      for (const file of [`written-${id}`, `ran-${id}`]) {
        assert.ok(existsSync(join(world.cwd, file)), `${example}: ${file}`);
      }
    }
  })
);
