import { rmSync } from "node:fs";
import type { Socket } from "node:net";
import { withoutBunVariables } from "../../platform/bun_variables.ts";
import { delay, within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { onAbort } from "../../platform/on_abort.ts";
import type { Rpc } from "../../platform/rpc.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { type HostAgenda, type Posting, runKey } from "../../protocol/hosts.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import type { ClerkForEnvoy, EnvoyForClerk } from "../link/procedures.ts";
import { listenAt, rpcOn } from "../link/socket_rpc.ts";
import { Link } from "./link.ts";
import { Roll } from "./roll.ts";
import * as schemas from "./schemas.ts";
import { Services } from "./services.ts";
import { Way } from "./way.ts";

/** How long an envoy, or a link that is not one worker's own, stays with nothing to do. */
const IDLE_MS = 10_000;
const REVIEW_MS = 250;
const SWEEP_RETRY_MS = 5000;
/** At a shutdown, how long the far workers have to end, and then their places to be removed. */
const LAST_WORKERS_MS = 5000;
const LAST_SWEEP_MS = 2500;
const DAEMON_PATIENCE_MS = 1000;
/** The one place of a host that has no others. */
const SHARED = "";

/**
 * Holds the links to one host, renews its workers' leases, and tells the daemon of their ends. It remembers nothing
 * that matters, so a new envoy carries on where a killed one stopped, and it needs no daemon to keep its workers alive.
 */
export async function runEnvoy(context: KeeperContext): Promise<RunEnd> {
  const { client, stopping, home, session } = context;
  let agenda = await client.call("host-agenda", {});
  const envoy = new Envoy(context, agenda.host);
  listenAt(home.envoySocket(session), (socket) => envoy.serveClerk(socket));
  const timer = setInterval(() => envoy.review(), REVIEW_MS);
  const stopped = Promise.withResolvers<undefined>();
  const isDone = (): boolean => stopping.aborted && !agenda.postings.some(({ isStopping }) => isStopping);
  onAbort(stopping, () => delay(isDone() ? REVIEW_MS : LAST_WORKERS_MS).then(() => stopped.resolve(undefined)));
  try {
    for (envoy.follow(agenda); !isDone();) {
      const asked = client.call("host-agenda", { seen: agenda.version, waitMs: IDLE_MS });
      const next: HostAgenda | undefined = await Promise.race([asked, stopped.promise]);
      if (!next || (next.version === agenda.version && envoy.isIdle)) break;
      envoy.follow(agenda = next);
    }
  } finally {
    clearInterval(timer);
    rmSync(home.envoySocket(session), { force: true });
    await within(stopping.aborted ? LAST_SWEEP_MS : IDLE_MS, envoy.close());
  }
  return { state: "done", exitCode: 0, reason: null };
}

class Envoy {
  readonly #links = new Map<string, Link>();
  readonly #roll: Roll;
  readonly #services: Services;
  #way: Way | undefined;
  #postings: Posting[] = [];
  #env: Environment;
  #hasBeenReached = false;
  #isSweepDue = true;
  #sweeping: Promise<void> | undefined;
  /** Links that are closed may still be making their places. */
  readonly #closing = new Set<Promise<void>>();

  constructor(private readonly context: KeeperContext, private readonly host: string) {
    this.#roll = new Roll(context.client, host);
    this.#services = new Services(context, host);
    this.#env = context.launch.env;
  }

  get isIdle(): boolean {
    return this.#postings.length === 0 && this.#links.size === 0;
  }

  follow({ postings }: HostAgenda): void {
    this.#postings = postings;
    const runs = new Set(postings.map(runKey));
    this.#roll.keepOnly(runs);
    this.#services.keepOnly(runs);
    this.review();
  }

  review(): void {
    let isEnclosing: boolean;
    try {
      isEnclosing = this.#postings.length > 0 && this.#wayThere().carrier.isEnclosing;
    } catch (error) {
      for (const posting of this.#postings) this.#roll.review(posting, { trouble: messageOf(error), isHopeless: true });
      return;
    }
    const places = Map.groupBy(this.#postings, (posting) => isEnclosing ? runKey(posting) : SHARED);
    for (const [place, [first]] of places) this.#linkTo(place, first!.leaseMs);
    for (const [place, link] of this.#links) {
      link.assign(places.get(place) ?? []);
      for (const posting of link.postings) {
        // A host that has never answered is more likely misnamed than away, and the user should hear so at once.
        const isDoubted = link.failure !== undefined && !this.#hasBeenReached && posting.run === 1;
        this.#roll.review(posting, { trouble: link.trouble, isHopeless: link.failure === "lasting" || isDoubted });
      }
      const lingersMs = link.trouble === null && !/^s\d/.test(place) ? IDLE_MS : 0;
      if (link.postings.length + link.checks > 0) link.usedAt = performance.now();
      else if (performance.now() - link.usedAt >= lingersMs) this.#retire(place, link);
    }
    if (this.#isSweepDue) this.#sweep();
  }

  serveClerk(socket: Socket): void {
    const gone = new AbortController();
    socket.on("close", () => gone.abort());
    const own: EnvoyForClerk = {
      check: (order) => {
        const link = this.#linkForCheck(order.ticket.gate.far!.leaseMs);
        link.checks++;
        return this.#services.check(link, order, clerk, gone.signal).finally(() => link.checks--);
      },
      saveDraft: async (run) => {
        const link = this.#links.values().find(({ postings }) => postings.map(runKey).includes(run));
        await (await link?.outpost())?.call("saveDraft", run);
      },
    };
    const clerk: Rpc<ClerkForEnvoy> = rpcOn(socket, own, "The clerk");
  }

  /** The places of workers that go on stay, for the next envoy. */
  async close(): Promise<void> {
    for (const [place, link] of this.#links) this.#retire(place, link);
    await Promise.all([...this.#closing, this.#sweeping]);
    if (this.#isSweepDue) await this.#sweep();
  }

  /** The config is read again whenever no link rests on the last reading. */
  #wayThere(): Way {
    try {
      if (this.#links.size === 0) [this.#way, this.#hasBeenReached] = [new Way(this.context.home, this.host), false];
      return this.#way!;
    } catch (error) {
      throw new RoostError("unreachable", messageOf(error));
    }
  }

  /** A check runs beside the workers, so it needs no room of its own in a cluster that they may have filled. */
  #linkForCheck(leaseMs: number): Link {
    if (!this.#wayThere().carrier.isEnclosing) return this.#linkTo(SHARED, leaseMs);
    const links = [...this.#links.values()].sort((a, b) => Number(b.isUp) - Number(a.isUp) || a.checks - b.checks);
    return links[0] ?? this.#linkTo(`checks-${crypto.randomUUID().slice(0, 4)}`, leaseMs);
  }

  #linkTo(place: string, leaseMs: number): Link {
    const link = this.#links.get(place) ?? new Link({
      way: this.#way!,
      place,
      leaseMs,
      environment: () => this.#environment(),
      receptionOf: (link) => this.#services.receptionOf(link),
      onBeat: (link, beat) => {
        this.#hasBeenReached = true;
        return this.#roll.hear(link.postings, schemas.beat.parse(beat));
      },
      onNews: () => this.review(),
    });
    this.#links.set(place, link);
    return link;
  }

  #retire(place: string, link: Link): void {
    this.#links.delete(place);
    const closed = link.close().then(() => link.ended).then(() => {
      this.#closing.delete(closed);
      this.#isSweepDue = true;
    });
    this.#closing.add(closed);
  }

  #sweep(): Promise<void> {
    const isWanted = (place: string): boolean => this.#links.has(place) || this.#postings.map(runKey).includes(place);
    const sweep = async (): Promise<void> => {
      this.#isSweepDue = false;
      await this.#way?.carrier.sweep?.(isWanted, this.#env).catch(async () => {
        await delay(SWEEP_RETRY_MS);
        this.#isSweepDue = true;
      });
    };
    return this.#sweeping ??= sweep().then(() => this.#sweeping = undefined);
  }

  /** The user's newest, if the daemon is there to tell it. */
  async #environment(): Promise<Environment> {
    const attached = this.context.client.call("keeper-attach", { pid: process.pid }).catch(() => undefined);
    return this.#env = withoutBunVariables((await within(DAEMON_PATIENCE_MS, attached))?.launch.env ?? this.#env);
  }
}
