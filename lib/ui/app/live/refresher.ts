import { later } from "../../../platform/delay.ts";

const REST_MIN_MS = 50;
const REST_MAX_MS = 2000;
/** A query rests this many times as long as it took, so a busy feed cannot make a screen a burden on the daemon. */
const REST_FACTOR = 4;

/** Keeps one query's answer fresh, with one request at a time and no timer while nothing changes. */
export class Refresher<Value> {
  #due: "soon" | "now" | undefined;
  #running: Promise<void> | undefined;
  #cancelTimer: (() => void) | undefined;
  #restsUntil = 0;

  constructor(
    private readonly load: () => Promise<Value>,
    private readonly apply: (value: Value) => void,
    private readonly fail: (error: unknown) => void,
  ) {}

  /** The answer may have changed. Any number of calls in a row cost one request. */
  soon(): void {
    if (this.#due) return;
    this.#due = "soon";
    if (!this.#running) this.#schedule();
  }

  /** The question has changed, so an answer that is on its way is dropped. Resolves once the new one is applied. */
  now(): Promise<void> {
    this.#due = "now";
    return this.#running ??= this.#run();
  }

  #schedule(): void {
    this.#cancelTimer = later(Math.max(0, this.#restsUntil - performance.now()), () => this.now());
  }

  async #run(): Promise<void> {
    this.#cancelTimer?.();
    while (this.#due === "now") {
      this.#due = undefined;
      const startedAt = performance.now();
      const settle = await this.load().then((value) => () => this.apply(value), (error) => () => this.fail(error));
      const endedAt = performance.now();
      this.#restsUntil = endedAt + Math.min(REST_MAX_MS, Math.max(REST_MIN_MS, REST_FACTOR * (endedAt - startedAt)));
      if (this.#due !== "now") settle();
    }
    this.#running = undefined;
    if (this.#due) this.#schedule();
  }
}
