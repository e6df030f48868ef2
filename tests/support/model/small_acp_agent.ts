/**
 * An ACP agent such as a user might add, with no model behind it and no use for MCP servers. A prompt that is JSON is
 * a request to send to its client, as `[method, params]`, and it says the answer. Any other prompt it says back.
 */
import * as acp from "@agentclientprotocol/sdk/unstable";

let mode = "careful";
await acp.agent({ name: "small" })
  .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest("session/new", () => ({ sessionId: crypto.randomUUID() }))
  .onRequest("session/set_mode", ({ params }) => (mode = params.modeId, {}))
  .onRequest("session/prompt", async ({ params: { sessionId, prompt: [{ text }] }, client }) => {
    if (text === "crash") {
      console.error("Out of cheese");
      Deno.exit(3);
    }
    const [method, params] = text.startsWith('["') ? JSON.parse(text) : [];
    const said = method ? JSON.stringify(await client.request(method, { sessionId, ...params })) : `${mode}: ${text}`;
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: said } };
    await client.notify("session/update", { sessionId, update });
    return { stopReason: "end_turn" };
  })
  .connect(acp.ndJsonStream(Deno.stdout.writable, Deno.stdin.readable)).closed;
