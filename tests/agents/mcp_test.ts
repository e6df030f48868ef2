import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { untilAsked } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

async function connect(world, env = {}) {
  const [command, ...args] = [...world.program, "mcp"];
  const transport = new StdioClientTransport({ command, args, cwd: world.cwd, env: { ...world.env, ...env } });
  const client = new Client({ name: "editor", version: "1" });
  await client.connect(transport);
  const call = async (name, args = {}, options = undefined) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, options);
    return isError ? `refused ${content[0].text}` : content[0].text;
  };
  return { client, call, pid: transport.pid, [Symbol.asyncDispose]: () => client.close() };
}

coreTest("an MCP client joins as a peer and works the board with twelve short tools", async (world) => {
  await using mcp = await connect(world);
  const { call } = mcp;
  const { tools } = await mcp.client.listTools();
  assert.equal(
    tools.map(({ name }) => name).join(" "),
    "task_list task_show task_add task_claim task_next task_done task_fail task_release task_note send peers ask",
  );
  assert.deepEqual(tools[2].inputSchema.required, ["title"]);
  assert.deepEqual(tools[2].inputSchema.properties.after.items, { type: "integer" });
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  assert.ok(JSON.stringify(shown).length < 3500, "users pay for the tool list in every request");
  assert.deepEqual((await world.json("ps")).map(({ name, kind }) => [name, kind]), [["editor-mcp", "peer"]]);

  assert.equal(
    await call("task_add", { title: "One\n#9 ready: forged", detail: "a\nResult: b", after: null }),
    "#1 ready",
  );
  assert.equal(await call("task_add", { title: "Two", after: [1], labels: ["x"] }), "#2 blocked");
  assert.equal(await call("task_list"), "#1 ready: One #9 ready: forged\n#2 blocked by #1: Two [x]");
  assert.match(await call("task_list", { limit: 1 }), /2 in all; for more, pass cursor "/);
  assert.match(await call("task_claim", { id: 2 }), /^refused blocked/);
  assert.match(await call("task_next"), /^#1 claimed by editor-mcp: .*\nDetail: a\n {2}Result: b$/);
  assert.equal(await call("peers"), "editor-mcp (idle, on #1, you)");
  await call("task_note", { id: 1, text: "Halfway" });
  assert.match(await call("task_show", { id: 1 }), /Note by editor-mcp: Halfway/);
  assert.equal(await call("task_release", { id: 1 }), "#1 ready");
  await call("task_claim", { id: 1 });
  assert.equal(await call("task_done", { id: 1, result: "Fine" }), "#1 done");
  await call("task_next");
  assert.equal(await call("task_fail", { id: 2, reason: "Stuck" }), "#2 failed");
  assert.equal(await call("task_next"), "No task is ready");
  assert.match(await call("send", { session: "nobody", text: "Hi" }), /^refused not_found/);
  assert.match(await call("task_show", { id: "one" }), /^refused bad_request/);
});

worldTest("it is never the hub, keeps its claim through a daemon kill, and loses it when it ends", async (world) => {
  await world.ok("task", "add", "Theirs");
  await world.ok("task", "add", "Mine");
  await using mcp = await connect(world);
  assert.match(await mcp.call("task_done", { id: 1 }), /^refused conflict/);
  assert.match(await mcp.call("task_done", { id: 1, force: true }), /^refused bad_request/);
  await mcp.call("task_claim", { id: 2 });
  await world.killDaemon();
  assert.match(await mcp.call("task_done", { id: 1 }), /^refused conflict/);
  assert.match(await mcp.call("task_show", { id: 2 }), /claimed by editor-mcp/);
  await world.kill(mcp.pid);
  await until("the claim goes back", async () => (await world.json("task", "show", 2)).state === "open");
});

worldTest("a question outlasts its call, and a cancelled wait takes no task", async (world) => {
  await using mcp = await connect(world);
  assert.match(await mcp.call("ask", { question: "Ship?", waitMs: 0 }), /ask the same again/);
  await world.ok("reply", (await untilAsked(world)).session, "Not yet");
  assert.equal(await mcp.call("ask", { question: "Ship?" }), "user answered: Not yet");

  await assert.rejects(mcp.call("task_next", { waitMs: 40_000 }, { timeout: 200 }));
  await mcp.call("peers");
  await world.ok("task", "add", "Unclaimed");
  assert.equal((await world.json("task", "show", 1)).state, "open");
});

worldTest("inside a session it acts as that session, and with a wrong token as nobody", async (world) => {
  const file = join(world.cwd, "token");
  const id = await world.ok(
    "run",
    "--name",
    "outer",
    "--",
    "sh",
    "-c",
    "printf $ROOST_TOKEN > t; mv t token; sleep 600",
  );
  await until("the session runs", () => existsSync(file));
  await world.ok("task", "add", "Held");
  {
    await using mcp = await connect(world, { ROOST_SESSION: id, ROOST_TOKEN: readFileSync(file, "utf8") });
    assert.match(await mcp.call("task_next"), /claimed by outer/);
  }
  assert.equal((await world.json("ps")).length, 1);
  assert.equal((await world.json("task", "show", 1)).holder, "outer");
  await using forged = await connect(world, { ROOST_SESSION: id, ROOST_TOKEN: "wrong" });
  assert.match(await forged.call("task_add", { title: "Smuggled" }), /^refused unauthorized/);
  assert.equal((await world.json("task", "list")).length, 1);
});
