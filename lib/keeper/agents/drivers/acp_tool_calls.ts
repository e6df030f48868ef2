import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { AgentEvents } from "./driver.ts";
import { toolTitle } from "./tool_title.ts";

/** All that is known of one call. Agents tell it piece by piece, and a permission request may carry only the id. */
export interface KnownCall extends ToolCallUpdate {
  firstTitle?: string | null;
  shown?: boolean;
  /** Codex streams a command's output in `_meta`. */
  streamed?: string;
}

/** The transcript shows only the start of an output. */
const STREAMED_MAX = 4096;

/** Follows the tool calls of a turn, and tells each one's start and end once. */
export class AcpToolCalls {
  readonly #calls = new Map<string, KnownCall>();
  readonly #events: AgentEvents;
  readonly #roostTools: string[];

  constructor(events: AgentEvents, roostTools: string[]) {
    this.#events = events;
    this.#roostTools = roostTools;
  }

  update(update: ToolCallUpdate): KnownCall {
    const known = this.#calls.has(update.toolCallId);
    const call: KnownCall = this.#calls.get(update.toolCallId) ??
      { toolCallId: update.toolCallId, firstTitle: update.title };
    Object.assign(call, Object.fromEntries(Object.entries(update).filter(([, value]) => value != null)));
    this.#calls.set(call.toolCallId, call);
    const delta = (update._meta?.terminal_output_delta as { data?: string } | undefined)?.data;
    if (delta) call.streamed = ((call.streamed ?? "") + delta).slice(0, STREAMED_MAX);

    const ended = call.status === "completed" || call.status === "failed";
    // The first word of a call often comes before its arguments do.
    const described = call.status !== "pending" || call.rawInput === undefined || (known && hasInput(call));
    if (!call.shown && described) {
      call.shown = true;
      this.#events.toolStarted(this.titleOf(call));
    }
    if (ended) {
      this.#calls.delete(call.toolCallId);
      this.#events.toolEnded(
        outputOf(call),
        call.status === "failed",
        this.roostToolOf(call) ?? this.#toolInTitle(call),
      );
    }
    return call;
  }

  clear(): void {
    this.#calls.clear();
  }

  titleOf(call: KnownCall): string {
    const own = this.roostToolOf(call);
    if (!own || call.rawInput === undefined) return call.title ?? call.name ?? "a tool";
    const input = call.rawInput as { server?: string; arguments?: unknown };
    return toolTitle(own, input.server === "roost" ? input.arguments : input);
  }

  /**
   * Which of roost's tools the call is, if any. This decides what is granted unasked, so it reads only what the agent's
   * own code fills in: the title of a shell command is whatever the model wrote.
   */
  roostToolOf(call: KnownCall): string | undefined {
    const gemini = (call._meta?.["gemini-cli"] as { mcp?: { server_name: string; tool_name: string } })?.mcp;
    const codex = call._meta?.is_mcp_tool_call ? call.rawInput as { server: string; tool: string } : undefined;
    const name = gemini
      ? `mcp__${gemini.server_name}__${gemini.tool_name}`
      : codex
      ? `mcp__${codex.server}__${codex.tool}`
      : call.name ?? ((call.kind ?? "other") === "other" ? call.firstTitle : undefined);
    return this.#roostTools.find((tool) => name === `mcp__roost__${tool}` || name === `roost_${tool}`);
  }

  /** ACP leaves the title of an MCP call to the agent. A call that runs a command or reads a file has a kind of its own. */
  #toolInTitle({ kind, firstTitle }: KnownCall): string | undefined {
    return (kind ?? "other") === "other" ? this.#roostTools.find((tool) => firstTitle?.includes(tool)) : undefined;
  }
}

function hasInput({ rawInput }: KnownCall): boolean {
  return Object.keys(rawInput ?? {}).length > 0;
}

export function contentText(content: ToolCallContent[] | null | undefined): string {
  return (content ?? []).flatMap((item) =>
    item.type === "content" && item.content.type === "text" ? [item.content.text] : []
  ).join("\n");
}

function outputOf({ rawOutput, streamed, content }: KnownCall): string {
  if (typeof rawOutput === "string") return rawOutput;
  const result = (rawOutput as { result?: { content?: { text?: string }[] } } | undefined)?.result?.content;
  return streamed ?? (Array.isArray(result) ? result.map(({ text }) => text ?? "").join("\n") : contentText(content));
}
