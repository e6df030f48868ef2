import { DAY_MS, formatDuration } from "../../protocol/duration.ts";
import { ROOST } from "../feed/actor.ts";
import type { Notices } from "../fleet/notices.ts";
import { slotAfterStepBack, type Timetable } from "../schedules/when.ts";
import type { Store } from "../store/store.ts";

/** A smaller step back only delays a deadline by as much. */
const STEP_MIN_MS = 1000;
/** The user is told of a step this large. The notice is also what keeps the next daemon from counting it again. */
const TOLD_MIN_MS = 60_000;
const LEAP_MIN_MS = DAY_MS;
/** How long a clock that has leapt ahead must stay there before anything is deleted for its age. */
const PROBATION_MS = 60 * 60_000;

/** The columns that hold the end of a span of time, or its start. They move with the clock, so the span keeps its length. */
const SPANS: [table: string, column: string, rows?: string][] = [
  ["sessions", "restartAt", "endedAt IS NULL"],
  ["pools", "pausedUntil", "endedAt IS NULL"],
  ["exchanges", "since"],
  ["concierge", "retryAt"],
  ["concierge_wakes", "at"],
];
/** The columns that hold a moment which the concierge waits to be some way past. */
const MOMENTS: [table: string, column: string, rows?: string][] = [
  ["concierge", "onSince"],
  ["deliveries", "at", "deliveredAt IS NULL"],
];

/** Deadlines are stored as times of the wall clock. This keeps them from moving away when that clock is set back. */
export class ClockWatch {
  #lastSeen: number | undefined;
  #leaptAt = -Infinity;

  /** @param onStepBack Told inside the change that moves the deadlines. */
  constructor(
    private readonly store: Store,
    private readonly notices: Notices,
    private readonly onStepBack: () => void,
  ) {}

  /** False for a while after a leap ahead, which may be a long sleep, or a mistake that is soon put right. */
  get isTrusted(): boolean {
    return performance.now() - this.#leaptAt > PROBATION_MS;
  }

  /** Looks for a step while no daemon ran, and begins to watch. */
  start(): void {
    this.#lastSeen = this.store.now();
    const lastEntryAt = this.store.value<number>("SELECT at AS value FROM feed ORDER BY rowid DESC LIMIT 1") ?? 0;
    if (lastEntryAt - this.#lastSeen >= TOLD_MIN_MS) this.#stepBack(lastEntryAt - this.#lastSeen);
  }

  /** Call it as each transaction begins, before any rule can set a deadline by the new time. */
  look(): void {
    if (this.#lastSeen === undefined) return;
    const aheadMs = this.store.now() - this.#lastSeen;
    this.#lastSeen += aheadMs;
    if (aheadMs >= LEAP_MIN_MS) this.#leaptAt = performance.now();
    else if (-aheadMs >= STEP_MIN_MS) this.#stepBack(-aheadMs);
  }

  #stepBack(byMs: number): void {
    const { store } = this;
    store.background("follow the clock", () => {
      for (const [table, column, rows = "true"] of SPANS) {
        store.run(`UPDATE ${table} SET ${column} = ${column} - ? WHERE ${column} IS NOT NULL AND ${rows}`, byMs);
      }
      for (const [table, column, rows = "true"] of MOMENTS) {
        store.run(`UPDATE ${table} SET ${column} = ? WHERE ${column} > ? AND ${rows}`, store.now(), store.now());
      }
      for (const table of ["schedules", "orders"]) {
        for (const row of store.all<Timetable & { id: number }>(`SELECT * FROM ${table} WHERE nextAt IS NOT NULL`)) {
          store.update(table, row, { nextAt: slotAfterStepBack(row, store.now(), byMs) });
        }
      }
      this.onStepBack();
      if (byMs < TOLD_MIN_MS) return;
      const step = `by ${formatDuration(byMs)}, to ${new Date(store.now()).toISOString()}`;
      const text = `The clock was set back ${step}. Schedules, leases and pauses go on from there`;
      this.notices.add(ROOST, { text });
    });
  }
}
