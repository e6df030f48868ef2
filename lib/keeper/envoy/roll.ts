import type { Client } from "../../client/client.ts";
import { machineClockMs } from "../../platform/machine_clock.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { leaseMarginMs, type Posting, runKey } from "../../protocol/hosts.ts";
import type { ArgsOf } from "../../protocol/ops/mod.ts";
import { excerpt } from "../../protocol/text.ts";
import type { Beat } from "../link/procedures.ts";

const TROUBLE_MAX = 500;

type Ending = Omit<ArgsOf<"host-ended">, "session" | "run">;

interface Entry {
  /** When a heartbeat last named it. A new envoy cannot know, and so counts from its own start. */
  heardAt: number;
  /** Its end is being told, so its lease is never renewed again. */
  isEnding?: boolean;
  /** The daemon was asked to end it if it is idle. */
  wasOffered?: boolean;
  isTelling?: boolean;
}

/** How the link of a run stands. */
export interface Standing {
  trouble: string | null;
  /** Whether a run that has yet to start there never will. */
  isHopeless: boolean;
}

/**
 * Decides when a far run is over: when its outpost says so, or when its lease has surely run out. The outpost counts a
 * lease from before it sent a heartbeat, and this counts from after that arrived, so no two clocks need agree.
 */
export class Roll {
  readonly #entries = new Map<string, Entry>();

  constructor(private readonly client: Client, private readonly host: string) {}

  /** Gives the runs whose leases are renewed. */
  hear(postings: Posting[], { running, ended }: Beat): string[] {
    for (const { key, ...ending } of ended) {
      const posting = postings.find((posting) => runKey(posting) === key);
      const reason = ending.reason && ending.state !== "done" ? `${this.host}: ${ending.reason}` : ending.reason;
      if (posting) this.#end(posting, { ...ending, reason });
    }
    const renewed = postings.filter((posting) => running.includes(runKey(posting)) && !this.#entryOf(posting).isEnding);
    for (const posting of renewed) this.#entryOf(posting).heardAt = machineClockMs();
    return renewed.map(runKey);
  }

  /** Call it often. It tells the daemon whatever is due. */
  review(posting: Posting, { trouble, isHopeless }: Standing): void {
    const { session, run, leaseMs, isAttached, isSpare } = posting;
    const entry = this.#entryOf(posting);
    if (!isAttached) entry.heardAt = machineClockMs();
    if (entry.isEnding) return;
    if (machineClockMs() - entry.heardAt > leaseMs + leaseMarginMs(leaseMs)) {
      const reason = `${this.host} was out of reach for longer than its lease of ${formatDuration(leaseMs)}`;
      return this.#end(posting, { state: "stopped", reason });
    }
    if (isHopeless && !isAttached) {
      return this.#end(posting, { state: "failed", reason: `${this.host}: ${trouble}`, unstartable: true });
    }
    // A worker on no attempt can do no harm, so nobody need wait for its lease.
    const isOffered = isSpare && (!isAttached || trouble !== null);
    if (isOffered && !entry.wasOffered) {
      this.client.call("host-ended", { session, run, state: "done", reason: "its pool has ended", ifIdle: true })
        .catch(() => entry.wasOffered = false);
    }
    entry.wasOffered = isOffered;
    if (entry.isTelling || shortened(trouble) === posting.trouble) return;
    entry.isTelling = true;
    this.client.call("host-trouble", { session, run, text: shortened(trouble) }).catch(() => {})
      .then(() => entry.isTelling = false);
  }

  keepOnly(runs: Set<string>): void {
    for (const run of this.#entries.keys()) if (!runs.has(run)) this.#entries.delete(run);
  }

  #end(posting: Posting, ending: Ending): void {
    const entry = this.#entryOf(posting);
    if (entry.isEnding) return;
    entry.isEnding = true;
    this.client.call("host-ended", { session: posting.session, run: posting.run, ...ending })
      .catch(() => entry.isEnding = false);
  }

  #entryOf(posting: Posting): Entry {
    const run = runKey(posting);
    if (!this.#entries.has(run)) this.#entries.set(run, { heardAt: machineClockMs() });
    return this.#entries.get(run)!;
  }
}

function shortened(trouble: string | null): string | null {
  return trouble && excerpt(trouble, TROUBLE_MAX);
}
