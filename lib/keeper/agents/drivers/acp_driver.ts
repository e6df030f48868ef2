import * as acp from "@agentclientprotocol/sdk/unstable";
import { Readable, Writable } from "node:stream";
import type { Adjustment } from "../../../client/agents/own_settings.ts";
import { formatDuration } from "../../../protocol/duration.ts";
import { fillForm } from "./acp_form.ts";
import { grantOnce, isGrant, permissionPrompt, verdictOf } from "./acp_permission.ts";
import { acpErrorText, type AcpSession, openAcpSession } from "./acp_session.ts";
import { AcpToolCalls } from "./acp_tool_calls.ts";
import { countedBefore, spendingOfTurn } from "./acp_usage.ts";
import type { AgentDriver, AgentEvents, AgentPipes, DriverOptions, Opened, TurnEnd } from "./driver.ts";
import type { OpencodeServer } from "./opencode_server.ts";
import { turnFailure } from "./turn_failure.ts";

/** A longer wait is better spent with the task back on the board, where another agent may take it. */
const RETRY_PATIENCE_MS = 60_000;

interface Outgoing {
  text: string;
  arrived(): void;
}

interface Turn {
  /** Prompts that have not been answered. More than one only for an agent that is steered by prompts. */
  prompts: number;
  /** Resolves when the last of them is. */
  answered?: Promise<void>;
  /** Steered in. The agent takes these up once its running tool has ended. */
  steered: Outgoing[];
  /** The model's next output proves that the agent has these. */
  taken: Outgoing[];
  /** The agent turned steering down, or is about to end the turn, so the rest waits for the next turn. */
  closed: boolean;
  /** Codex ends a failed turn as if it had gone well: it only flags the thread, and then says the error. */
  failure?: string;
  /** Set once the user has refused one of its calls. */
  wasRefused?: boolean;
  /** Set if the agent has broken the turn off, as Codex does at a refusal, and so has dropped what was steered in. */
  wasAborted?: boolean;
  /** Set if roost has cancelled the turn, rather than have the agent wait for a limit to end. */
  limit?: TurnEnd;
  /** Withdraws the turn's open questions. */
  over: AbortController;
}

/** Drives any agent that speaks the Agent Client Protocol. */
export class AcpDriver implements AgentDriver {
  readonly #options: DriverOptions;
  readonly #events: AgentEvents;
  readonly #calls: AcpToolCalls;
  #connection!: acp.ClientConnection;
  #session!: AcpSession;
  /** Until then, whatever the agent sends is the replay of a resumed conversation. */
  #wasPrompted = false;
  #turn: Turn | undefined;
  #queue: Outgoing[] = [];
  #steering = false;
  #openPermissions = 0;
  #isInterrupted = false;
  #costUsd: number | undefined;
  /** How much of the total that opencode's server tells has been counted. Undefined where there is no such total. */
  #tokens: number | undefined;
  #server: OpencodeServer | undefined;

  constructor(options: DriverOptions, events: AgentEvents) {
    this.#options = options;
    this.#events = events;
    this.#calls = new AcpToolCalls(events, options.tools.names);
  }

  async prepare(): Promise<Adjustment> {
    if (!this.#options.agent.hasOpencodeServer) return {};
    return this.#server = await (await import("./opencode_server.ts")).OpencodeServer.create();
  }

  async open({ stdin, stdout }: AgentPipes): Promise<Opened> {
    this.#connection = acp.client({ name: "roost" })
      .onNotification("session/update", ({ params }) => this.#onUpdate(params.update))
      .onRequest("session/request_permission", ({ params, signal }) => this.#onPermission(params, signal))
      .onRequest("elicitation/create", ({ params, signal }) => this.#onForm(params, signal))
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>));
    this.#session = await openAcpSession(this.#connection.agent, this.#options, (text) => this.#events.noted(text));
    const isResumed = this.#session.id === this.#options.resume;
    if (!isResumed) this.#costUsd = 0;
    const { id: conversation, model } = this.#session;
    this.#tokens = await this.#server?.totalTokens(conversation, this.#options.cwd);
    return { conversation, model, isResumed, reportsCost: this.#options.agent.reportsCost ?? false };
  }

  deliver(text: string): Promise<void> {
    return new Promise((arrived) => {
      this.#queue.push({ text, arrived });
      this.#sendQueued();
    });
  }

  async interrupt(): Promise<void> {
    this.#isInterrupted = true;
    this.#server?.close();
    const turn = this.#turn;
    if (!turn || this.#options.agent.forgetsCancelledTurn) return;
    await this.#cancel();
    turn.over.abort();
    await turn.answered;
  }

  #cancel(): Promise<void> {
    return this.#connection.agent.notify("session/cancel", { sessionId: this.#session.id }).catch(() => {});
  }

  #watchRetries(turn: Turn): void {
    this.#server?.watchRetries(this.#session.id, this.#options.cwd, turn.over.signal, ({ message, next }) => {
      const retryAfterMs = next - Date.now();
      if (!this.#options.yieldsAtLimit || !(retryAfterMs > RETRY_PATIENCE_MS)) {
        return this.#events.noted(`Retrying in ${formatDuration(retryAfterMs)} after: ${message}`);
      }
      turn.limit = { cause: "limited", error: message, retryAfterMs };
      this.#cancel();
    });
  }

  #sendQueued(): void {
    const turn = this.#turn;
    if (this.#queue.length === 0 || this.#steering || turn?.closed || this.#isInterrupted) return;
    if (!turn) {
      this.#turn = {
        prompts: 0,
        steered: [],
        taken: this.#queue.splice(0),
        closed: false,
        over: new AbortController(),
      };
      this.#events.turnStarted();
      this.#turn.answered = this.#prompt(this.#turn, this.#turn.taken);
      this.#watchRetries(this.#turn);
    } else if (this.#session.steerable) this.#steer(turn, this.#queue.splice(0));
    else if (this.#options.agent.steersByPrompt && this.#openPermissions === 0) {
      turn.steered.push(...this.#queue);
      turn.answered = this.#prompt(turn, this.#queue.splice(0));
    }
  }

  #request(batch: { text: string }[]): acp.PromptRequest {
    return {
      sessionId: this.#session.id,
      prompt: [{ type: "text", text: batch.map(({ text }) => text).join("\n\n") }],
    };
  }

  async #prompt(turn: Turn, batch: Outgoing[]): Promise<void> {
    turn.prompts++;
    this.#wasPrompted = true;
    const timeZone = this.#options.env.TZ;
    let end: TurnEnd;
    try {
      const response = await this.#connection.agent.request("session/prompt", this.#request(batch));
      const { stopReason } = response;
      turn.wasAborted = stopReason === "cancelled" && this.#session.steerable && turn.wasRefused;
      if (turn.prompts === 1 && this.#tokens === undefined) this.#events.spent(spendingOfTurn(response));
      if (turn.failure !== undefined) end = turnFailure(turn.failure.trim() || "The turn failed", { timeZone });
      else if (stopReason === "end_turn" || stopReason === "cancelled") end = { cause: "finished" };
      else end = { cause: "error", error: `The turn was cut short: ${stopReason.replaceAll("_", " ")}` };
    } catch (error) {
      if (this.#connection.signal.aborted) return;
      const { code, data } = error as acp.RequestError;
      const status = await this.#server?.lastStatus(this.#session.id, this.#options.cwd);
      end = turnFailure(acpErrorText(error), { code: status ?? code, data, timeZone });
    }
    if (this.#tokens !== undefined) await this.#countTokens();
    end = turn.limit ?? end;
    if (--turn.prompts > 0 || this.#isInterrupted) return;
    const unproven = [...turn.taken, ...turn.steered];
    if (turn.wasAborted) this.#queue.unshift(...unproven);
    else for (const sent of unproven) sent.arrived();
    turn.over.abort();
    this.#calls.clear();
    this.#turn = undefined;
    // An agent with messages still to read is not idle.
    if (end.cause !== "finished" || (this.#queue.length === 0 && !this.#steering)) this.#events.turnEnded(end);
    this.#sendQueued();
  }

  async #countTokens(): Promise<void> {
    const total = await this.#server!.totalTokens(this.#session.id, this.#options.cwd) ?? 0;
    if (total <= this.#tokens!) return;
    this.#events.spent({ tokens: total - this.#tokens! });
    this.#tokens = total;
  }

  async #steer(turn: Turn, batch: Outgoing[]): Promise<void> {
    this.#steering = true;
    // Without this, a turn that has just ended would be followed by one whose end roost is never told.
    const request = { ...this.#request(batch), _meta: { steering: { idleBehavior: "promptRequired" } } };
    const answer = await this.#connection.agent.request<{ outcome: string }>("_session/steering", request)
      .catch(() => undefined);
    this.#steering = false;
    if (answer?.outcome !== "injected" || turn.wasAborted) {
      turn.closed = true;
      this.#queue.unshift(...batch);
    } else if (this.#turn === turn) turn.steered.push(...batch);
    else {
      for (const sent of batch) sent.arrived();
      if (this.#queue.length === 0) this.#events.turnEnded({ cause: "finished" });
    }
    this.#sendQueued();
  }

  #onUpdate(update: acp.SessionUpdate): void {
    if (!this.#wasPrompted || (this.#isInterrupted && update.sessionUpdate !== "usage_update")) return;
    const turn = this.#turn;
    if (["agent_message_chunk", "agent_thought_chunk", "tool_call"].includes(update.sessionUpdate)) {
      for (const sent of turn?.taken.splice(0) ?? []) sent.arrived();
    }
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type !== "text") return;
        if (turn?.failure === undefined) this.#events.said(update.content.text, update.messageId ?? undefined);
        else turn.failure += update.content.text;
        return;
      case "tool_call":
      case "tool_call_update":
        this.#calls.update(update);
        if (update.sessionUpdate === "tool_call") this.#probeCost();
        if (update.status === "completed" || update.status === "failed") turn?.taken.push(...turn.steered.splice(0));
        return;
      case "notice":
        return this.#events.noted([update.title, update.description].filter(Boolean).join(": "));
      case "usage_update":
        if (update.cost?.currency === "USD") this.#onCost(update.cost.amount);
        return;
      case "session_info_update": {
        const status = (update._meta?.codex as { threadStatus?: { type: string } } | undefined)?.threadStatus;
        if (turn && status?.type === "systemError") turn.failure ??= "";
      }
    }
  }

  /** A turn has no bound, so a budget cannot wait for its end. */
  #probeCost(): void {
    const { agent: { costProbe: text }, budgetUsd } = this.#options;
    if (!text || budgetUsd === undefined) return;
    this.#connection.agent.request("session/prompt", this.#request([{ text }])).catch(() => {});
  }

  /** Cost comes as the conversation's total, and two reports may pass each other. */
  #onCost(totalUsd: number): void {
    // An agent that has failed to start may tell a total of zero, which says nothing of where it counts from.
    if (totalUsd === 0) return;
    this.#costUsd ??= countedBefore(totalUsd, this.#options.totalsUsd ?? []);
    if (totalUsd <= this.#costUsd) return;
    this.#events.spent({ costUsd: totalUsd - this.#costUsd, totalUsd });
    this.#costUsd = totalUsd;
  }

  async #onPermission(
    { toolCall, options }: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    const call = this.#calls.update(toolCall);
    const allowed = this.#options.agent.allow ?? [];
    const granted = this.#calls.roostToolOf(call) || allowed.includes("all") || allowed.includes(call.kind ?? "other");
    const grant = granted && grantOnce(options);
    if (grant) return grant;
    // A refusal ends opencode's turn, and a prompt that had joined that turn would never reach the model.
    const turn = this.#turn;
    this.#openPermissions++;
    const answer = await this.#events.ask(permissionPrompt(call, options), this.#duringTurn(signal))
      .finally(() => this.#openPermissions--);
    if (turn && !isGrant(answer, options)) {
      turn.wasRefused = true;
      turn.closed ||= this.#options.agent.steersByPrompt === true;
    }
    this.#sendQueued();
    return verdictOf(answer, options);
  }

  #onForm(request: acp.CreateElicitationRequest, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    if (!acp.CreateElicitationRequest.isForm(request)) return Promise.resolve({ action: "decline" });
    const waiting = this.#duringTurn(signal);
    return fillForm(request.message, request.requestedSchema, (prompt) => this.#events.ask(prompt, waiting));
  }

  #duringTurn(signal: AbortSignal): AbortSignal {
    return this.#turn ? AbortSignal.any([signal, this.#turn.over.signal]) : signal;
  }
}
