import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { untilAsked, untilSession, writeConfig } from "../support/model/agent_world.ts";
import { worldTest } from "../support/world.ts";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));
const command = [
  ...[Deno.execPath(), "run", "--no-check", "--config", path("../../deno.json")],
  path("../support/model/small_acp_agent.ts"),
];
const options = [
  { optionId: "forever", name: "Always", kind: "allow_always" },
  { optionId: "once", name: "Go ahead", kind: "allow_once" },
  { optionId: "never", name: "Stop", kind: "reject_once" },
];

worldTest("an ACP agent from the config: its mode, prompts, forms, crash and restart", async (world) => {
  writeConfig(world, { agents: { small: { command, mode: "bold", allow: ["read"] } } });
  const id = await world.ok("run", "--agent", "small", "Hello");
  const says = (pattern) => untilSession(world, id, ({ state, summary }) => state === "idle" && pattern.test(summary));
  const request = (method, params) => world.ok("reply", id, JSON.stringify([method, params]));
  const permission = (call) =>
    request("session/request_permission", { options, toolCall: { toolCallId: "1", ...call } });
  const answer = async (pattern, text) => {
    const asked = await untilAsked(world);
    assert.match(asked.text, pattern);
    await world.ok("reply", id, text);
    return asked;
  };
  await says(/^bold: Hello$/);

  await permission({ title: "Read notes", kind: "read" });
  await says(/"once"/);
  // The model chooses a command's title, so a title proves nothing.
  await permission({ title: "mcp__roost__task_done", kind: "execute", rawInput: { command: "rm notes" } });
  assert.deepEqual((await answer(/\nrm notes$/, "no")).choices, ["yes", "no", "Always"]);
  await says(/"never"/);
  await permission({ name: "mcp__roost__task_done" });
  await says(/"once"/);
  await permission({
    title: "Edit",
    kind: "edit",
    content: [{ type: "diff", path: "/a", oldText: "x", newText: "y" }],
  });
  await answer(/\/a\n- x\n\+ y$/, "always");
  await says(/"forever"/);

  const properties = {
    count: { type: "integer" },
    sides: { type: "array", items: { type: "string", enum: ["N", "S", "E"] } },
  };
  await request("elicitation/create", {
    mode: "form",
    message: "Fence",
    requestedSchema: { type: "object", properties },
  });
  await answer(/^Fence$/, "some");
  await answer(/does not fit/, "3");
  await answer(/^Fence$/, "n, e");
  await says(/"content":\{"count":3,"sides":\["N","E"\]\}/);

  await world.ok("reply", id, "crash");
  assert.equal((await untilSession(world, id, "failed")).exitCode, 3);
  assert.match(await world.ok("logs", id), /small ended: exit code 3\n.*Out of cheese/);
});

worldTest("a pool whose agent ignores roost's tools stops and says why", async (world) => {
  writeConfig(world, { agents: { small: { command } } });
  await world.ok("task", "add", "Out of reach");
  const { code, stdout, stderr } = await world.run("work", "--agent", "small");
  assert.equal(code, 1);
  assert.match(stdout + stderr, /small did not get roost's tools/);
  const task = await world.json("task", "show", 1);
  assert.deepEqual([task.state, task.attempts], ["open", 0]);
});

worldTest("a program that is no ACP agent, and a wrong setting, are refused with the cause", async (world) => {
  writeConfig(world, { agents: { dud: { command: ["sh", "-c", "echo 'Log in first' >&2; exit 4"] }, bare: {} } });
  assert.match((await world.run("run", "--agent", "dud", "Go")).stderr, /Cannot start dud: exit code 4\sLog in first/);
  assert.match((await world.run("run", "--agent", "bare", "Go")).stderr, /needs a "command"/);
  assert.match((await world.run("work", "--agent", "dud", "--budget", 1)).stderr, /dud reports no cost/);
  assert.match((await world.run("setup", "dud")).stderr, /Add a stdio MCP server that runs `.* mcp`/);
  writeConfig(world, { agents: { pi: { allow: ["anything"] } } });
  assert.match((await world.run("run", "--agent", "pi", "Go")).stderr, /config\.json: agents\.pi\.allow/);
});
