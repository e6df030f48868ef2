/**
 * An ACP agent that finishes each task at once, with its own name and model as the result. While its folder holds a
 * file `NAME.error`, it answers every prompt with the JSON-RPC error in that file instead.
 */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";

const [name] = Deno.args;
let model = "usual";
const configOptions = () => {
  const options = ["usual", "large"].map((value) => ({ value, name: value }));
  return [{ id: "model", name: "Model", category: "model", type: "select", currentValue: model, options }];
};

await acp.agent({ name })
  .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest("session/new", () => {
    writeFileSync(process.env.ROOST_TOOLS_SEEN, "");
    return { sessionId: crypto.randomUUID(), configOptions: configOptions() };
  })
  .onRequest("session/set_config_option", ({ params: { value } }) => {
    if (!["usual", "large"].includes(value)) throw acp.RequestError.invalidParams();
    model = value;
    return { configOptions: configOptions() };
  })
  .onRequest("session/prompt", () => {
    if (existsSync(`${name}.error`)) {
      const { code, message, data } = JSON.parse(readFileSync(`${name}.error`, "utf8"));
      throw new acp.RequestError(code, message, data);
    }
    execFileSync("roost", ["task", "done", process.env.ROOST_TASK_ID, "--result", `${name} ${model}`]);
    return { stopReason: "end_turn" };
  })
  .connect(acp.ndJsonStream(Deno.stdout.writable, Deno.stdin.readable)).closed;
