import { Writers } from "../../github/forge.ts";
import { GitHubError } from "../../github/gh.ts";
import { glanceAt } from "../../github/pulls.ts";
import { readConfig } from "../../platform/config.ts";
import { within } from "../../platform/delay.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { PullLanding } from "../../protocol/gate.ts";
import type { FollowedPull } from "../../protocol/pull.ts";
import { PullReader } from "../landing/pull_reader.ts";
import type { Desk } from "./desk.ts";

const BACKOFF_MAX_MS = 15 * 60_000;
/** The user is told once this many polls in a row have failed. */
const FAILURES_TOLD_AT = 4;
/** The pause after a config that cannot be read. */
const POLL_FALLBACK_MS = 30_000;

/** Polls GitHub for the pull requests on the agenda. It only reads, and the daemon stores what it finds before anything acts. */
export class PullWatch {
  #pulls: FollowedPull[] = [];
  /** By URL. */
  readonly #readers = new Map<string, PullReader>();
  /** By URL, how often in a row a pull request alone could not be read, and when it is tried again. */
  readonly #setbacks = new Map<string, { failures: number; retryAt: number }>();
  readonly #writers = new Map<string, Writers>();
  readonly #stopped = new AbortController();
  #woken = Promise.withResolvers<void>();
  #polling: Promise<void> | undefined;

  constructor(private readonly desk: Desk) {}

  follow(pulls: FollowedPull[]): void {
    this.#pulls = pulls;
    const urls = new Set(pulls.map(({ pull }) => pull.opened.url));
    for (const byUrl of [this.#readers, this.#setbacks]) {
      for (const url of byUrl.keys()) if (!urls.has(url)) byUrl.delete(url);
    }
    if (pulls.length > 0) this.#polling ??= this.#keepPolling();
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    this.#woken.resolve();
    await this.#polling;
  }

  async #keepPolling(): Promise<void> {
    const { desk } = this;
    for (let failures = 0, pollMs = POLL_FALLBACK_MS; !this.#stopped.signal.aborted;) {
      try {
        const { pollSeconds, gatherSeconds } = readConfig(desk.context.home).github;
        pollMs = pollSeconds * 1000;
        const groups = Map.groupBy(this.#pulls, ({ gate }) => JSON.stringify((gate.landing as PullLanding).forge));
        for (const [forge, pulls] of groups) await this.#poll(forge, pulls, { pollMs, gatherMs: gatherSeconds * 1000 });
        failures = 0;
      } catch (error) {
        if (this.#stopped.signal.aborted) return;
        await this.#tellIfDue(++failures, "its pull requests", error);
      }
      await within(backOff(pollMs, failures), this.#woken.promise);
    }
  }

  async #tellIfDue(failures: number, what: string, error: unknown): Promise<void> {
    const text = `roost cannot read ${what}, and keeps trying: ${messageOf(error)}`;
    if (failures === FAILURES_TOLD_AT) await this.desk.report("keeper-tell", { text }).catch(() => {});
  }

  async #poll(key: string, pulls: FollowedPull[], times: { pollMs: number; gatherMs: number }): Promise<void> {
    const { desk, desk: { context: { home } } } = this;
    const { signal } = this.#stopped;
    const { forge } = pulls[0]!.gate.landing as PullLanding;
    if (!this.#writers.has(key)) this.#writers.set(key, new Writers(forge));
    // The newest pool's environment is the likeliest to have a login that still holds.
    const newest = pulls.reduce((best, other) => (other.origin ?? 0) > (best.origin ?? 0) ? other : best);
    const glances = await glanceAt(
      await desk.siteOf(newest, signal),
      forge,
      pulls.map(({ pull }) => pull.opened.number),
    );
    for (const followed of pulls) {
      const { task, gate, pull: { opened: { url, number, head } } } = followed;
      if (Date.now() < (this.#setbacks.get(url)?.retryAt ?? 0)) continue;
      if (!this.#readers.has(url)) this.#readers.set(url, new PullReader());
      const site = await desk.siteOf({ ...followed, origin: newest.origin }, signal);
      const look = {
        home,
        site,
        followed,
        landing: gate.landing as PullLanding,
        writers: this.#writers.get(key)!,
        ...times,
      };
      try {
        const news = await this.#readers.get(url)!.newsOf(look, glances.get(number));
        if (news) await desk.report("gate-pull", { task, head, news });
        this.#setbacks.delete(url);
      } catch (error) {
        // One pull request's trouble must not keep the others unread, but a rate limit is everybody's.
        if (signal.aborted || (error instanceof GitHubError && error.isRateLimit)) throw error;
        const failures = (this.#setbacks.get(url)?.failures ?? 0) + 1;
        this.#setbacks.set(url, { failures, retryAt: Date.now() + backOff(times.pollMs, failures) });
        await this.#tellIfDue(failures, url, error);
      }
    }
  }
}

function backOff(pollMs: number, failures: number): number {
  return Math.max(pollMs, Math.min(BACKOFF_MAX_MS, pollMs * 2 ** failures));
}
