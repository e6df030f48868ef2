import type { ConciergeStatus } from "../../protocol/ops/concierge.ts";
import { counted } from "../../protocol/text.ts";
import type { Sessions } from "../fleet/sessions.ts";
import type { Store } from "../store/store.ts";
import type { ConciergeRow } from "./schema.ts";
import { loadConcierge, saveConcierge } from "./settings.ts";

const HOUR_MS = 3_600_000;
/** Once half of the hour's wakes are used, routine news waits this long, which keeps the rest for what is urgent. */
const ROUTINE_PACE_MS = 5 * 60_000;

export type HeldBack = NonNullable<ConciergeStatus["heldBack"]>;

/** What the concierge has used of its wakes in the last hour and its money today. Both are counted in the store. */
export class Budget {
  readonly #store: Store;

  constructor(private readonly sessions: Sessions) {
    this.#store = sessions.store;
  }

  wakesLastHour(): number {
    const sql = "SELECT count(*) AS value FROM concierge_wakes WHERE at > ?";
    return this.#store.value(sql, this.#store.now() - HOUR_MS)!;
  }

  lastWakeAt(): number {
    return this.#store.value<number>("SELECT max(at) AS value FROM concierge_wakes") ?? 0;
  }

  countWake(): void {
    const now = this.#store.now();
    this.#store.run("DELETE FROM concierge_wakes WHERE at <= ?", now - HOUR_MS);
    this.#store.run("INSERT INTO concierge_wakes VALUES (?)", now);
  }

  spentTodayUsd({ spentDay, spentUsd }: ConciergeRow): number {
    return spentDay === this.sessions.today() ? spentUsd : 0;
  }

  spend(costUsd: number): void {
    const spentUsd = this.spentTodayUsd(loadConcierge(this.#store)) + costUsd;
    saveConcierge(this.#store, { spentDay: this.sessions.today(), spentUsd });
  }

  /** Set once the day's money is gone. */
  moneyLimit(row: ConciergeRow): HeldBack | undefined {
    if (this.spentTodayUsd(row) < row.budgetUsd) return undefined;
    const until = new Date(this.#store.now()).setHours(24, 0, 0, 0);
    return { reason: `it has spent its ${row.budgetUsd} USD for today`, until };
  }

  /** Set while the hour's wakes are used up. */
  wakesLimit({ wakesPerHour }: ConciergeRow): HeldBack | undefined {
    const sql = "SELECT at AS value FROM concierge_wakes ORDER BY at DESC LIMIT 1 OFFSET ?";
    const until = (this.#store.value<number>(sql, wakesPerHour - 1) ?? 0) + HOUR_MS;
    const reason = `it has had its ${counted(wakesPerHour, "wake")} an hour`;
    return until > this.#store.now() ? { reason, until } : undefined;
  }

  /** Set while only urgent news may wake it. */
  routineLimit({ wakesPerHour }: ConciergeRow): HeldBack | undefined {
    const until = this.lastWakeAt() + ROUTINE_PACE_MS;
    const isScarce = until > this.#store.now() && 2 * this.wakesLastHour() > wakesPerHour;
    return isScarce ? { reason: "over half of the hour's wakes are used, so routine news waits", until } : undefined;
  }
}
