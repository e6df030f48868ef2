import { later } from "../../platform/delay.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { formatDuration } from "../../protocol/duration.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";
import type { ResultOf } from "../../protocol/ops/mod.ts";
import type { KeeperContext } from "../context/keeper_context.ts";

/** A far clock moves in steps and may stand still, so it is not read more often than this. */
const FAR_CLOCK_POLL_MS = 250;

/** Cancels an attempt when its time is up, its task is taken away or its worker is to stop. */
export class AttemptWatch {
  /** How much more the attempt may spend than its job says, since the user has changed the pool's budget. */
  raisedUsd = 0;
  readonly #controller = new AbortController();
  readonly #stopListening: () => void;
  /** Infinite before and after the work that the timeout covers. */
  #leftMs = Infinity;
  #isAsking = false;
  #pauseClock: (() => void) | undefined;
  #isOver = false;

  constructor(private readonly context: KeeperContext, private readonly job: Job) {
    this.#stopListening = onAbort(context.stopping, () => this.#cancel("interrupted", "The worker was stopped"));
    // If the daemon has given up on this keeper, the keeper stops, and that cancels the attempt.
    this.#follow().catch(() => {});
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** How the attempt ends if it was cancelled. */
  get cancellation(): AttemptEnd | undefined {
    return this.signal.reason;
  }

  startClock(): void {
    this.#leftMs = this.job.timeoutMs ?? Infinity;
    this.#runClock(!this.#isAsking);
  }

  /** The work that the timeout covers is over. */
  stopClock(): void {
    this.#runClock(false);
    this.#leftMs = Infinity;
  }

  close(): void {
    this.#isOver = true;
    this.stopClock();
    this.#stopListening();
  }

  async #follow(): Promise<void> {
    const { task, attempt } = this.job;
    while (!this.#isOver) {
      const known = { asking: this.#isAsking, raisedUsd: this.raisedUsd };
      const news: ResultOf<"work-watch"> = await this.context.client.call("work-watch", { task, attempt, ...known });
      if (news.over) return;
      if (news.revoked) return this.#cancel("interrupted", "The task was taken from the worker");
      this.#isAsking = news.asking;
      this.raisedUsd = news.raisedUsd;
      // Time that the user takes to answer is not the task's.
      this.#runClock(!news.asking);
    }
  }

  #runClock(shouldRun: boolean): void {
    this.#pauseClock?.();
    this.#pauseClock = undefined;
    if (!shouldRun || this.#leftMs === Infinity) return;
    if (this.#leftMs === 0) return this.#cancel("failed", `Timed out after ${formatDuration(this.job.timeoutMs!)}`);
    const { far } = this.context;
    // On a host, the work may be waiting for the link, and that time is not the task's either.
    const now = (): number => far?.linkedMs ?? performance.now();
    const since = now();
    const cancelTimer = later(Math.max(this.#leftMs, far ? FAR_CLOCK_POLL_MS : 0), () => this.#runClock(true));
    this.#pauseClock = () => {
      cancelTimer();
      this.#leftMs = Math.max(0, this.#leftMs - (now() - since));
    };
  }

  #cancel(outcome: AttemptEnd["outcome"], text: string): void {
    if (!this.#isOver) this.#controller.abort({ outcome, text } satisfies AttemptEnd);
  }
}
