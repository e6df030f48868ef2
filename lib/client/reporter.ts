import { later } from "../platform/delay.ts";
import type { Meter } from "../protocol/costs.ts";
import type { Client } from "./client.ts";

/** Each report is a commit and a feed entry, and a summary changes with every word. */
const SUMMARY_EVERY_MS = 1000;

export interface News {
  state?: "working" | "idle";
  summary?: string;
  usage?: { tokens: number; costUsd: number };
  meter?: Meter;
}

/** Tells the daemon how a session is doing, one report at a time. What piles up in its absence goes as one. */
export class Reporter {
  readonly #send: (news: News) => Promise<unknown>;
  #news: News = {};
  #sent: Promise<unknown> = Promise.resolve();
  #cancelTimer: (() => void) | undefined;

  /** @param send Tells the daemon in another way than as the client's own session. */
  constructor(client: Client, send?: (news: News) => Promise<unknown>) {
    this.#send = send ?? ((news) => client.call("report", { ...client.options.identity!, ...news }));
  }

  state(state: "working" | "idle"): void {
    this.#news.state = state;
    this.flush();
  }

  summary(summary: string): void {
    if (summary === "") return;
    this.#news.summary = summary;
    this.#cancelTimer ??= later(SUMMARY_EVERY_MS, () => this.flush());
  }

  spent(tokens: number, costUsd: number): void {
    if (tokens + costUsd === 0) return;
    const usage = this.#news.usage ??= { tokens: 0, costUsd: 0 };
    usage.tokens += Math.round(tokens);
    usage.costUsd += costUsd;
    this.flush();
  }

  metered(meter: Meter): void {
    this.#news.meter = meter;
    this.flush();
  }

  /** Resolves once the daemon has all that was told so far. */
  flush(): Promise<unknown> {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    return this.#sent = this.#sent.then(() => {
      const news = this.#news;
      this.#news = {};
      if (Object.keys(news).length === 0) return;
      // A report is only refused when the session is over or the disk is full, and neither is mended by repeating it.
      return this.#send(news).catch(() => {});
    });
  }
}
