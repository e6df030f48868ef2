import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import type { Adjustment } from "../../../client/agents/own_settings.ts";
import { piExtension } from "../../../client/agents/pi_extension.ts";
import type { Environment } from "../../../platform/environment.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { LineReader } from "../../../protocol/line_reader.ts";
import type { AgentDriver, AgentEvents, AgentPipes, DriverOptions, Opened, TurnEnd } from "./driver.ts";
import { answerDialog, DIALOG_METHODS } from "./pi_dialog.ts";
import { type PiDialog, type PiMessage, type PiRecord, type PiResponse, type PiUsage, textOf } from "./pi_records.ts";
import { toolTitle } from "./tool_title.ts";
import { type Clues, turnFailure } from "./turn_failure.ts";

/** No extensions but roost's, and no skills, context files, prompt templates or project settings. */
const BARE = ["-ne", "-ns", "-nc", "-np", "--no-approve"];

interface Sent {
  text: string;
  /** A run has begun with it. Its text may have been rewritten on the way, as a prompt template's is. */
  started: boolean;
  arrived(): void;
}

/** Drives pi through its RPC mode. */
export class PiDriver implements AgentDriver {
  readonly #args: string[];
  readonly #env: Environment = {};
  readonly #events: AgentEvents;
  readonly #conversation: string;
  readonly #clock: Clues;
  readonly #calls = new Map<string, (response: PiResponse) => void>();
  /** What pi has been sent but has not yet put into the conversation, and would lose if it were killed. */
  readonly #sent = new Set<Sent>();
  #pipes!: AgentPipes;
  #busy = false;
  #isInterrupted = false;
  #end: TurnEnd = { cause: "finished" };

  constructor({ env, folder, resume, restrictedTo, sandbox, tools }: DriverOptions, events: AgentEvents) {
    this.#events = events;
    this.#clock = { timeZone: env.TZ };
    this.#conversation = resume ?? randomUUID();
    const extension = `${folder}/roost.js`;
    // A confined pi may have left a link by that name.
    rmSync(extension, { force: true, recursive: true });
    // As it exits, pi spends a second of CPU on a cache of its compiled code, in a /tmp that ends with the sandbox.
    if (sandbox && !env.NODE_COMPILE_CACHE && !env.NODE_DISABLE_COMPILE_CACHE) {
      this.#env.NODE_DISABLE_COMPILE_CACHE = "1";
    }
    writeFileSync(extension, piExtension({ managed: true, ownVariables: Object.keys(this.#env) }));
    this.#args = [
      "--mode",
      "rpc",
      "-e",
      extension,
      "--session-dir",
      `${folder}/pi`,
      "--session-id",
      this.#conversation,
    ];
    if (restrictedTo !== undefined) {
      this.#args.push(...BARE, "--tools", tools.names.join(","), "--system-prompt", restrictedTo);
    }
  }

  prepare(): Promise<Adjustment> {
    return Promise.resolve({ args: this.#args, env: this.#env });
  }

  async open(pipes: AgentPipes): Promise<Opened> {
    this.#pipes = pipes;
    const reader = new LineReader();
    pipes.stdout.on("data", (chunk: Uint8Array) => reader.push(chunk, (line) => this.#read(line)));
    const state = await this.#call({ type: "get_state" });
    const price = state?.model?.cost;
    // Given an id that it does not know, pi starts a new conversation under that id.
    const isResumed = Boolean(state?.messageCount);
    const model = state?.model && `${state.model.provider}/${state.model.id}`;
    return {
      conversation: this.#conversation,
      model,
      isResumed,
      reportsCost: !!price && price.input + price.output > 0,
    };
  }

  deliver(text: string): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const sent: Sent = {
      text,
      started: false,
      arrived: () => {
        this.#sent.delete(sent);
        resolve();
      },
    };
    this.#sent.add(sent);
    // A bare `steer` would start nothing in an idle pi.
    this.#call({ type: "prompt", message: text, streamingBehavior: "steer" }).then((data) => {
      sent.started = data?.disposition === "started";
      if (data?.disposition !== "handled") return;
      sent.arrived();
      if (!this.#busy) this.#events.turnEnded({ cause: "finished" });
    }, (error) => {
      // A refusal, such as for want of a key, would only be repeated. The user reads it in the transcript.
      sent.arrived();
      if (this.#busy) this.#events.noted(messageOf(error));
      else this.#events.turnEnded(turnFailure(messageOf(error), this.#clock));
    });
    return promise;
  }

  /** pi has told the cost of each reply as it came. */
  interrupt(): Promise<void> {
    this.#isInterrupted = true;
    // As it ends, pi would put a waiting message into the conversation, and the next run would give it a second time.
    if (this.#sent.size > 0) this.#write({ type: "clear_queue" });
    return Promise.resolve();
  }

  #write(record: object): void {
    this.#pipes.stdin.write(`${JSON.stringify(record)}\n`);
  }

  async #call(command: { type: string; [field: string]: unknown }): Promise<PiResponse["data"]> {
    const id = randomUUID();
    this.#write({ id, ...command });
    const response = await new Promise<PiResponse>((resolve) => this.#calls.set(id, resolve));
    if (!response.success) throw new Error(response.error);
    return response.data;
  }

  #read(line: string): void {
    let record: PiRecord;
    try {
      record = JSON.parse(line);
    } catch {
      // A wrapper script may print too.
      return this.#events.noted(line);
    }
    const events = this.#events;
    if (this.#isInterrupted) return this.#count(record?.type === "message_end" ? record.message.usage : undefined);
    switch (record?.type) {
      case "response":
        this.#calls.get(record.id)?.(record);
        return void this.#calls.delete(record.id);
      case "agent_start":
        this.#busy = true;
        return events.turnStarted();
      case "agent_settled":
        this.#busy = false;
        // A prompt that crossed this event is about to start the next run, so pi is not idle.
        if (this.#calls.size === 0 || this.#end.cause !== "finished") events.turnEnded(this.#end);
        return;
      case "message_update":
        if (record.assistantMessageEvent.type === "text_delta") events.said(record.assistantMessageEvent.delta);
        return;
      case "message_end":
        return this.#onMessage(record.message);
      case "tool_execution_start":
        return events.toolStarted(toolTitle(record.toolName, record.args));
      case "tool_execution_end":
        return events.toolEnded(textOf(record.result?.content), record.isError, record.toolName);
      case "compaction_end":
        return this.#count(record.result?.usage);
      case "entry_appended":
        // Warming the cache and the calls of extensions cost money too, and are in no message.
        return this.#count(record.entry.type === "usage" ? record.entry.usage : undefined);
      case "auto_retry_start":
        return events.noted(`Retrying after: ${record.errorMessage}`);
      case "extension_error":
        return events.noted(record.error);
      case "extension_ui_request":
        return void this.#onDialog(record);
    }
  }

  #onMessage({ role, content, usage, stopReason, errorMessage }: PiMessage): void {
    this.#count(usage);
    if (role === "assistant") {
      this.#end = stopReason === "error"
        ? turnFailure(errorMessage ?? "The model failed", this.#clock)
        : { cause: "finished" };
    } else if (role === "user") {
      const [waiting, text] = [[...this.#sent], textOf(content)];
      (waiting.find((sent) => sent.text === text) ?? waiting.find((sent) => sent.started) ??
        waiting.find((sent) => sent.text.startsWith("/") || text.includes(sent.text)))?.arrived();
    }
  }

  #count(usage: PiUsage | undefined): void {
    if (usage) this.#events.spent({ tokens: usage.totalTokens, costUsd: usage.cost?.total });
  }

  async #onDialog(dialog: PiDialog): Promise<void> {
    if (dialog.method === "notify") this.#events.noted(dialog.message ?? "");
    if (!DIALOG_METHODS.includes(dialog.method)) return;
    this.#write({ type: "extension_ui_response", id: dialog.id, ...await answerDialog(dialog, this.#events) });
  }
}
