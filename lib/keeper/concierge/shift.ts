import { rmSync } from "node:fs";
import { type ChildExit, StartError } from "../../platform/child.ts";
import { within } from "../../platform/delay.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { Conversation } from "../agents/conversation.ts";
import type { KeeperContext } from "../context/keeper_context.ts";

/** These bound a wake where money cannot: with a model that has no price, or one that never replies. */
export const TOOL_CALLS_MAX = 50;
const WAKE_MAX_MS = 10 * 60_000;
/**
 * Every request pays for the whole conversation again, and each digest stands on its own. So once a conversation has
 * had this much of either, the next digest starts a fresh one.
 */
const SHIFT_MAX = { digestChars: 16_000, toolCalls: 20 };

export interface Digest {
  text: string;
  /** Moves the cursor. */
  acknowledge(): Promise<unknown>;
}

/** One conversation with the concierge's agent, over as many digests as fit. */
export class Shift {
  readonly #context: KeeperContext;
  readonly #conversation: Conversation;
  #digestChars = 0;
  #hasFailed = false;
  #onChange = (): void => {};

  constructor(context: KeeperContext) {
    const { home, session, env, log, stopping } = this.#context = context;
    const folder = home.sessionFolder(session);
    // No conversation is taken up again, and pi would keep them all.
    rmSync(`${folder}/pi`, { recursive: true, force: true });
    this.#conversation = new Conversation(context, {
      // Not the user's folder, whose settings and instructions are for agents that work there.
      cwd: folder,
      env,
      folder,
      toolSet: "concierge",
      cancelled: stopping,
      log: (text) => log.write(text),
      onChange: () => this.#onChange(),
    });
  }

  /** After a failure too, since the digest that failed may come again and should not be there twice. */
  get isOver(): boolean {
    const { digestChars, toolCalls } = SHIFT_MAX;
    return this.#hasFailed || this.#digestChars > digestChars || this.#conversation.toolCalls > toolCalls;
  }

  get ended(): Promise<ChildExit> {
    return this.#conversation.ended;
  }

  /** Starts the agent. Call {@link close} afterwards, even if this fails. */
  async start(): Promise<void> {
    const conversation = this.#conversation;
    const { pid, reportsCost } = await conversation.open();
    const { toolsFault, agent, transcript, reporter } = conversation;
    if (toolsFault && agent.listsToolsAtStart) throw new StartError(toolsFault);
    if (!reportsCost) transcript.noted("This model has no price, so the budget in USD cannot count it");
    reporter.state("idle");
    await reporter.flush();
    this.#context.started(pid);
  }

  /** Resolves to the concierge's last words on the digest, to why it failed, or to the death of its agent. */
  async take(digest: Digest): Promise<{ text: string; failed: boolean } | ChildExit> {
    const conversation = this.#conversation;
    const { tokens, toolCalls, turnEnd, reporter, transcript } = conversation;
    const runaway = Promise.withResolvers<string>();
    let acknowledged: Promise<unknown> | undefined;
    const acknowledge = (): Promise<unknown> => acknowledged ??= digest.acknowledge().catch(() => {});
    this.#onChange = () => {
      // That the agent has the text is not enough: a provider that refuses it has shown it to no model.
      if (conversation.tokens > tokens || conversation.toolCalls > toolCalls) acknowledge();
      if (conversation.toolCalls - toolCalls > TOOL_CALLS_MAX) runaway.resolve(`${TOOL_CALLS_MAX} tool calls`);
    };
    this.#digestChars += digest.text.length;
    reporter.state("working");
    conversation.deliver(digest.text);
    const end = await within(WAKE_MAX_MS, Promise.race([turnEnd, runaway.promise, this.ended])) ??
      formatDuration(WAKE_MAX_MS);
    if (typeof end === "object" && "exitCode" in end) return end;

    const failure = typeof end === "string" ? `One digest took over ${end}` : "error" in end ? end.error : undefined;
    this.#hasFailed = failure !== undefined;
    if (typeof end === "string") {
      transcript.noted(failure!);
      await this.close();
    }
    await (this.#hasFailed ? acknowledged : acknowledge());
    reporter.state("idle");
    await reporter.flush();
    return { text: failure ?? transcript.lastWords, failed: this.#hasFailed };
  }

  close(): Promise<void> {
    return this.#conversation.close();
  }
}
