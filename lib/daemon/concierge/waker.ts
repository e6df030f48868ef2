import type { NewEntry } from "../feed/feed.ts";
import { Alarm } from "../store/alarm.ts";
import type { Budget, HeldBack } from "./budget.ts";
import { hasUnfinishedWork } from "./facts.ts";
import { countUnread } from "./mail.ts";
import { newsAfter, WEIGHT, type Weight, weightOf } from "./news.ts";
import type { Orders } from "./orders.ts";
import type { Parts } from "./parts.ts";
import type { ConciergeRow } from "./schema.ts";
import { CONCIERGE_NAME, loadConcierge } from "./settings.ts";

/** A burst is over once nothing has happened for this long. */
export const QUIET_MS = 1500;
/** A burst that never lets up is told after this long all the same. */
export const BURST_MAX_MS = 20_000;

/** What the waker has done for it. Both run inside a change. */
export interface Sleeper {
  /** Makes sure that there is a session to wake. Returns whether there is. */
  prepare(): boolean;
  wake(cause: string): void;
}

/** Decides when the concierge is woken. Only the timing of a burst is in memory; a restart reads the rest anew. */
export class Waker {
  readonly #alarm: Alarm;
  /** Spares the feed's hot path all work while the concierge is off. */
  #isListening = false;
  #news: { weight: Weight; firstAt: number; lastAt: number } | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly orders: Orders,
    private readonly budget: Budget,
    private readonly sleeper: Sleeper,
  ) {
    this.#alarm = new Alarm(parts.store, "wake the concierge", () => this.#wakeIfDue());
  }

  hear(entry: NewEntry): void {
    if (!this.#isListening) return;
    const weight = weightOf(entry);
    if (weight >= WEIGHT.routine) this.parts.store.afterCommit(() => this.#noteNews(weight));
    else if (entry.subject === CONCIERGE_NAME || entry.kind === "order" || entry.kind === "concierge") this.look();
  }

  /** Has the waker look again, once the current change is durable. */
  look(): void {
    this.parts.store.afterCommit(() => this.#alarm.ring());
  }

  /** Reads from the feed what is news, as at a start or after a digest was lost. */
  catchUp(): void {
    const { store, feed } = this.parts;
    const { onSince, cursor } = loadConcierge(store);
    if (onSince === null) return;
    this.#isListening = true;
    const { entries, unread } = newsAfter({ store, feed }, cursor);
    const weight = Math.max(unread > 0 ? WEIGHT.routine : 0, ...entries.map(weightOf)) as Weight;
    if (weight >= WEIGHT.routine) store.afterCommit(() => this.#noteNews(weight));
    this.look();
  }

  /** What keeps the concierge from being woken for anything at all. */
  hardLimit(row: ConciergeRow): HeldBack | undefined {
    return this.budget.moneyLimit(row) ?? this.budget.wakesLimit(row);
  }

  /** Why it is not woken just now, if it is held back. */
  heldBack(row: ConciergeRow): HeldBack | undefined {
    const routine = this.#news?.weight === WEIGHT.routine ? this.budget.routineLimit(row) : undefined;
    return this.hardLimit(row) ?? this.#backOff(row) ?? routine;
  }

  #backOff({ retryAt, failure }: ConciergeRow): HeldBack | undefined {
    const isWaiting = retryAt !== null && retryAt > this.parts.store.now();
    return isWaiting ? { reason: `it failed: ${failure}`, until: retryAt } : undefined;
  }

  #noteNews(weight: Weight): void {
    const now = this.parts.store.now();
    const { weight: earlier = weight, firstAt = now } = this.#news ?? {};
    this.#news = { weight: Math.max(weight, earlier) as Weight, firstAt, lastAt: now };
    this.#alarm.setFor(now + QUIET_MS);
  }

  /** Returns when to look again. The end of a wake and every change of the settings also make it look. */
  #wakeIfDue(): number | undefined {
    const { store, runs } = this.parts;
    const row = loadConcierge(store);
    this.#isListening = row.onSince !== null;
    if (row.onSince === null) return this.#news = undefined;
    if (row.wake !== null || runs.isClosing) return undefined;
    const limit = this.budget.moneyLimit(row) ?? this.#backOff(row);
    if (limit) return limit.until;
    if (!this.sleeper.prepare()) return undefined;
    const [at, cause] = this.#causes(row).reduce((first, other) => other[0] < first[0] ? other : first);
    const dueAt = Math.max(at, this.budget.wakesLimit(row)?.until ?? 0);
    if (dueAt > store.now()) return dueAt;
    this.sleeper.wake(cause);
    store.afterCommit(() => this.#news = undefined);
  }

  /** Each reason to wake it, with the earliest time at which that counts. */
  #causes(row: ConciergeRow): [at: number, cause: string][] {
    const { store } = this.parts;
    const routineAt = this.budget.routineLimit(row)?.until ?? 0;
    const unread = countUnread(store, row.session);
    const news = this.#news;
    const burstEnd = news ? Math.min(news.lastAt + QUIET_MS, news.firstAt + BURST_MAX_MS) : Infinity;
    const firstUnreadAt = unread.all > 0 ? unread.firstAt + QUIET_MS : Infinity;
    return [
      [unread.fromUser > 0 ? 0 : Infinity, "the user asks"],
      [this.orders.firstDueAt("user"), "an order is due"],
      [Math.max(burstEnd, news?.weight === WEIGHT.urgent ? 0 : routineAt), "news"],
      [Math.max(firstUnreadAt, routineAt), "a message"],
      [Math.max(this.orders.firstDueAt("concierge"), routineAt), "an order of its own is due"],
      [Math.max(this.#noteNewstbeatAt(row), routineAt), "heartbeat"],
    ];
  }

  #noteNewstbeatAt({ heartbeatMs, onSince }: ConciergeRow): number {
    if (heartbeatMs === 0) return Infinity;
    const now = this.parts.store.now();
    const at = Math.max(this.budget.lastWakeAt(), onSince ?? 0) + heartbeatMs;
    return at > now || hasUnfinishedWork(this.parts) ? at : now + Math.max(heartbeatMs, QUIET_MS);
  }
}
