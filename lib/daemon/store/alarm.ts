import type { Store } from "./store.ts";

/** Timers stand still while a laptop sleeps, so a far deadline is compared with the wall clock this often. */
const RECHECK_MS = 30_000;

/** One timer for a subject's deadlines, which are themselves in the store and so survive a restart. */
export class Alarm {
  #timer: ReturnType<typeof setTimeout> | undefined;
  #dueAt = Infinity;

  /**
   * @param what For the log, as in "Could not {what}".
   * @param rule Handles whatever is due, inside a change, and returns the next deadline if there is one.
   */
  constructor(
    private readonly store: Store,
    private readonly what: string,
    private readonly rule: () => number | null | undefined,
  ) {}

  /** Handles what is due now. Call it once at start. */
  ring(): void {
    this.stop();
    this.store.background(this.what, () => this.setFor(this.rule() ?? Infinity));
  }

  /** Makes sure that the rule runs no later than `dueAt`. */
  setFor(dueAt: number): void {
    if (dueAt >= this.#dueAt) return;
    this.stop();
    this.#dueAt = dueAt;
    this.#timer = setTimeout(() => this.ring(), Math.max(0, Math.min(dueAt - this.store.now(), RECHECK_MS)));
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
  }
}
