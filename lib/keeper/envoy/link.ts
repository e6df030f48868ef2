import { setTimeout as sleep } from "node:timers/promises";
import { within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Rpc } from "../../platform/rpc.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import type { Posting } from "../../protocol/hosts.ts";
import { HostFault } from "../carriers/carrier.ts";
import type { Beat, OutpostForEnvoy } from "../link/procedures.ts";
import type { Reception, Way } from "./way.ts";

const REDIAL_FIRST_MS = 100;
const REDIAL_MAX_MS = 5000;
/** A link that is silent for a part of the lease is dialled again, since no carrier is sure to notice a cut. */
const SILENCE_MAX_MS = 20_000;
const SILENT_PART_OF_LEASE = 0.4;
const LAST_WORD_MS = 1000;

export interface LinkTerms {
  way: Way;
  place: string;
  leaseMs: number;
  environment(): Promise<Environment>;
  receptionOf(link: Link): Reception;
  /** Gives the runs whose leases are renewed. */
  onBeat(link: Link, beat: Beat): string[];
  /** Its trouble has changed. */
  onNews(): void;
}

/** Keeps one of a host's places in reach, and told of the runs that it is to hold. */
export class Link {
  postings: Posting[] = [];
  /** How many checks it has under way, and when it last had a posting or a check. */
  checks = 0;
  usedAt: number = performance.now();
  /** Why it is down. Null while it is up, and during a first dial that is going well. */
  trouble: string | null = null;
  /** How the last dial failed, if it did. */
  failure: "passing" | "lasting" | undefined;
  #outpost: Rpc<OutpostForEnvoy> | undefined;
  #assigned = "";
  #assigning: Promise<unknown> = Promise.resolve();
  readonly #settled = Promise.withResolvers<void>();
  readonly #closed = new AbortController();
  /** Resolves once it is closed and has stopped dialling. */
  readonly ended: Promise<void>;

  constructor(private readonly terms: LinkTerms) {
    this.ended = Promise.resolve().then(() => this.#keepUp());
  }

  get isUp(): boolean {
    return this.#outpost !== undefined;
  }

  assign(postings: Posting[]): void {
    this.postings = postings;
    const text = JSON.stringify(postings);
    if (!this.#outpost || text === this.#assigned) return;
    this.#assigned = text;
    this.#assigning = this.#outpost.call("assign", postings).catch(() => {});
  }

  /** @throws {RoostError} `unreachable` if the link is down. Only its first dial is waited for. */
  async outpost(): Promise<Rpc<OutpostForEnvoy>> {
    await this.#settled.promise;
    if (!this.#outpost) throw new RoostError("unreachable", this.trouble ?? "The link has closed");
    return this.#outpost;
  }

  async close(): Promise<void> {
    await within(LAST_WORD_MS, this.#assigning);
    this.#closed.abort();
    this.#settled.resolve();
  }

  async #keepUp(): Promise<void> {
    const { signal } = this.#closed;
    for (let pauseMs = REDIAL_FIRST_MS; !signal.aborted; pauseMs = Math.min(pauseMs * 2, REDIAL_MAX_MS)) {
      const [hangUp, dialledAt] = [new AbortController(), performance.now()];
      try {
        const cause = await this.#serve(AbortSignal.any([signal, hangUp.signal]));
        if (performance.now() - dialledAt > REDIAL_MAX_MS) pauseMs = REDIAL_FIRST_MS;
        this.#note(`The link was lost: ${cause}`);
      } catch (error) {
        this.failure = error instanceof HostFault ? "lasting" : "passing";
        this.#note(messageOf(error));
      }
      hangUp.abort();
      this.#settled.resolve();
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Dials, and resolves to the cause once the link has been up and is lost. */
  async #serve(signal: AbortSignal): Promise<string> {
    const { way, place, leaseMs, environment, receptionOf, onBeat } = this.terms;
    const reception = receptionOf(this);
    const firstBeat = Promise.withResolvers<undefined>();
    const beat = (beat: Beat): string[] => {
      firstBeat.resolve(undefined);
      return onBeat(this, beat);
    };
    const mayCreate = !this.postings.some(({ isAttached }) => isAttached);
    const { pipes, outpost, lastWords } = await way.connect(
      { place, mayCreate, leaseMs, env: await environment(), signal, onWait: (reason) => this.#note(reason) },
      { ...reception, procedures: { ...reception.procedures, beat } },
    );
    const silenceMs = Math.min(SILENCE_MAX_MS, leaseMs * SILENT_PART_OF_LEASE);
    const silent = Promise.withResolvers<string>();
    const timer = setTimeout(() => silent.resolve(`no word for ${formatDuration(silenceMs)}`), silenceMs);
    pipes.on("data", () => timer.refresh());
    const lost = Promise.race([silent.promise, outpost.closed.then(() => this.#outpost = undefined).then(lastWords)]);
    try {
      const early = await Promise.race([firstBeat.promise, lost]);
      if (early !== undefined) throw new Error(early);
      [this.#outpost, this.#assigned, this.failure] = [outpost, "", undefined];
      this.assign(this.postings);
      this.#settled.resolve();
      this.#note(null);
      return await lost;
    } finally {
      clearTimeout(timer);
      this.#outpost = undefined;
    }
  }

  #note(trouble: string | null): void {
    if (this.#closed.signal.aborted) return;
    this.trouble = trouble;
    this.terms.onNews();
  }
}
