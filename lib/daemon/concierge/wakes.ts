import { TITLE_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import { ROOST } from "../feed/actor.ts";
import type { Budget } from "./budget.ts";
import { renderDigest } from "./digest.ts";
import { gatherFacts } from "./facts.ts";
import { isQueued, openAsks, settleAsks, withdrawDelivery } from "./mail.ts";
import type { Orders } from "./orders.ts";
import type { Parts } from "./parts.ts";
import { CONCIERGE_NAME, loadConcierge, saveConcierge } from "./settings.ts";

/** One digest, from when it is sent until the concierge has finished with it. */
interface Wake {
  at: number;
  delivery: number;
  /** Where the cursor goes once the digest has arrived. */
  cursor: number;
  /** The deliveries that it carries. */
  messages: number[];
  hasArrived: boolean;
}

/** Sends digests and follows each to its end. Nothing counts as told until the keeper has acknowledged the digest. */
export class Wakes {
  constructor(private readonly parts: Parts, private readonly orders: Orders, private readonly budget: Budget) {}

  begin(cause: string): void {
    const { store, feed, sessions, deliveries } = this.parts;
    const session = sessions.byId(loadConcierge(store).session!)!;
    const facts = gatherFacts(this.parts, this.orders);
    const { id: delivery } = deliveries.enqueue(ROOST, session, { kind: "digest", text: renderDigest(facts) });
    const messages = facts.messages.map(({ id }) => id);
    this.#save({ at: facts.at, delivery, cursor: facts.news.cursor, messages, hasArrived: false });
    this.budget.countWake();
    feed.append({ kind: "concierge", why: "wake", who: ROOST.name, session: session.id, text: cause });
  }

  /** Ends the wake with the concierge's last words, which are its reply if the user asked something. */
  finish(words: string): void {
    const { store, feed } = this.parts;
    const wake = this.#close();
    if (!wake) return;
    const { session, line, lineAt } = loadConcierge(store);
    const told = lineAt !== null && lineAt >= wake.at ? line : null;
    const asks = this.#asksIn(wake);
    const answer = words.trim() || told;
    settleAsks(store, asks, answer ? { answer } : { failure: "it said nothing" });
    // What it put in the inbox matters more than how it signed off.
    if (words.trim() && (!told || asks.length > 0)) this.say(words);
    feed.append({ kind: "concierge", why: "rest", who: CONCIERGE_NAME, session, text: words });
  }

  /**
   * Ends the wake without a result. If the digest never arrived, all that it told is still to be told.
   *
   * @param mayRetry Whether asks that never arrived stay for the next digest.
   */
  abandon(failure: string, mayRetry: boolean): void {
    const wake = this.#close();
    if (wake && (wake.hasArrived || !mayRetry)) settleAsks(this.parts.store, this.#asksIn(wake), { failure });
  }

  /** Sets the concierge's latest line. */
  say(text: string): void {
    const { store } = this.parts;
    saveConcierge(store, { line: excerpt(text, TITLE_MAX), lineAt: store.now() });
  }

  noteArrival(): void {
    const { store, sessions, deliveries } = this.parts;
    const wake = this.#load();
    if (!wake || wake.hasArrived || isQueued(store, wake.delivery)) return;
    this.#save({ ...wake, hasArrived: true });
    saveConcierge(store, { cursor: wake.cursor });
    this.orders.advance(wake.at);
    const session = sessions.byId(loadConcierge(store).session!)!;
    for (const id of wake.messages) if (isQueued(store, id)) deliveries.acknowledge(session, id);
  }

  #asksIn({ messages }: Wake): number[] {
    return openAsks(this.parts.store).filter((id) => messages.includes(id));
  }

  #close(): Wake | undefined {
    const wake = this.#load();
    if (!wake) return undefined;
    withdrawDelivery(this.parts.store, wake.delivery);
    saveConcierge(this.parts.store, { wake: null });
    return wake;
  }

  #load(): Wake | undefined {
    return JSON.parse(loadConcierge(this.parts.store).wake ?? "null") ?? undefined;
  }

  #save(wake: Wake): void {
    saveConcierge(this.parts.store, { wake: JSON.stringify(wake) });
  }
}
