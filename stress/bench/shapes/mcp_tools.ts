import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { VERSION } from "../../../lib/protocol/version.ts";
import { elapsedMs } from "../figures.ts";
import { BINARY, type RoostRig } from "../roost_rig.ts";
import type { Survey } from "./survey.ts";

/** Calls a tool, and resolves to how long that took. */
type TimedCall = (name: string, args?: Record<string, unknown>) => Promise<number>;

/** Runs `steps` as an agent that has started `roost mcp` with `env`, which took it `startMs`. */
export async function withMcpAgent(
  rig: RoostRig,
  env: Record<string, string>,
  steps: (call: TimedCall, startMs: number) => Promise<void>,
): Promise<void> {
  const agent = new Client({ name: "bench", version: VERSION });
  const transport = new StdioClientTransport({
    command: BINARY,
    args: ["mcp"],
    cwd: rig.cwd,
    env: { ...rig.env, ...env },
  });
  const call: TimedCall = (name, args = {}) =>
    elapsedMs(async () => {
      const { isError, content } = await agent.callTool({ name, arguments: args });
      if (isError) throw new Error(`The tool ${name} failed: ${JSON.stringify(content)}`);
    });
  try {
    await steps(call, await elapsedMs(() => agent.connect(transport).then(() => agent.listTools())));
  } finally {
    await agent.close();
  }
}

/** Round trips through `roost mcp`, as an agent that the user started makes them. */
export function surveyMcpTools(survey: Survey, rig: RoostRig, ids: { FIRST: number; RARE: number }): Promise<void> {
  const id = ids.FIRST;
  return withMcpAgent(rig, {}, async (timed, startMs) => {
    const call = async (name: string, args?: Record<string, unknown>, variant: string = ""): Promise<void> =>
      survey.record(`\`${name}\`${variant}`, await timed(name, args));
    survey.record("Start and list the tools", startMs);
    await survey.repeat(async () => {
      await call("task_list");
      await call("task_list", { label: "rare" }, " with a rare label");
      await call("task_show", { id });
      await call("task_next");
      await call("task_note", { id, text: "A note" });
      await call("task_release", { id });
      await call("task_claim", { id });
      await call("task_done", { id });
      await rig.client.call("task.reopen", { id });
      await call("task_next", { label: "rare" }, " with a rare label");
      await call("task_fail", { id: ids.RARE, reason: "A reason" });
      await rig.client.call("task.reopen", { id: ids.RARE });
      await call("task_add", { title: "One more", after: [id] });
      await call("peers");
    });
  });
}
