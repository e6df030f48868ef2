import { setTimeout as sleep } from "node:timers/promises";
import type { Lender } from "../../git/lender.ts";
import { within } from "../../platform/delay.ts";
import { unlessAborted } from "../../platform/on_abort.ts";
import type { Rpc } from "../../platform/rpc.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Errand, Ticket } from "../../protocol/gate.ts";
import { LOCAL } from "../../protocol/hosts.ts";
import type { Home } from "../../platform/home.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import { bytesOf } from "../link/log_shipper.ts";
import type { ClerkForEnvoy, EnvoyForClerk } from "../link/procedures.ts";
import { connectTo, isUnreachable, rpcOn } from "../link/socket_rpc.ts";
import { Checker } from "./checker.ts";
import type { Desk } from "./desk.ts";
import { Slots } from "./slots.ts";
import type { Turns } from "./turns.ts";

const RETRY_MS = 1000;
const ENVOY_POLL_MS = 25;
/** How long a host that has failed a check is tried only after the others. */
const SHUNNED_MS = 30_000;
const DRAFT_PATIENCE_MS = 10_000;

/** Has a commit checked on the least busy of its gate's hosts. A host that fails gives no verdict, and another is tried. */
export class FarChecker extends Checker {
  readonly #slots = new Slots();
  readonly #hosts = new Map<string, { checks: number; failedAt: number; usedAt: number }>();

  constructor(
    private readonly desk: Desk,
    turns: Turns,
    private readonly onCrowded: (ticket: Ticket, cause: string) => void,
  ) {
    super(desk.context.home, turns);
  }

  override checkCommit(
    ticket: Ticket,
    site: Site,
    commit: string,
    heading: string,
    known?: Lender,
  ): Promise<Failure | undefined> {
    const here = (): Promise<Failure | undefined> => super.checkCommit(ticket, site, commit, heading, known);
    if (!ticket.gate.far) return here();
    this.#slots.max = this.turns.slots.max;
    return this.#slots.with(
      { rank: ticket.turn },
      site.signal,
      () =>
        this.#onSomeHost(
          ticket,
          site,
          (host) => host === LOCAL ? here() : this.#checkOn(host, ticket, site, commit, heading),
        ),
    );
  }

  async #onSomeHost<Result>(
    { task, gate }: Ticket,
    site: Site,
    check: (host: string) => Promise<Result>,
  ): Promise<Result> {
    const causes = new Map<string, string>();
    for (;; await sleep(RETRY_MS, undefined, { signal: site.signal })) {
      let mayPass = false;
      for (const host of this.#inOrder(gate.far!.hosts)) {
        const standing = this.#hosts.get(host)!;
        standing.checks++;
        standing.usedAt = performance.now();
        try {
          return await check(host);
        } catch (error) {
          if (site.signal.aborted || host === LOCAL) throw error;
          standing.failedAt = performance.now();
          if (!causes.has(host)) site.log(`── ${host} could not check it: ${messageOf(error)}\n`);
          causes.set(host, `${host}: ${messageOf(error)}`);
          // While its pool runs, the user expects the host back. Afterwards they are waiting for this very check.
          mayPass ||= isUnreachable(error) && (await this.desk.report("gate-envoy", { task, host })).isPoolLive;
        } finally {
          standing.checks--;
        }
      }
      if (!mayPass) throw new Error(`No host could check it. ${[...causes.values()].join(". ")}`);
    }
  }

  #inOrder(hosts: string[]): string[] {
    const ranked = hosts.map((host) => {
      if (!this.#hosts.has(host)) this.#hosts.set(host, { checks: 0, failedAt: -Infinity, usedAt: 0 });
      const { checks, failedAt, usedAt } = this.#hosts.get(host)!;
      return { host, checks, usedAt, isShunned: Number(performance.now() - failedAt < SHUNNED_MS) };
    });
    return ranked.sort((a, b) => a.isShunned - b.isShunned || a.checks - b.checks || a.usedAt - b.usedAt)
      .map(({ host }) => host);
  }

  async #checkOn(
    host: string,
    ticket: Ticket,
    site: Site,
    commit: string,
    heading: string,
  ): Promise<Failure | undefined> {
    const own: ClerkForEnvoy = {
      said: (pieces) => pieces.forEach((piece) => site.log(bytesOf(piece))),
      crowded: (cause) => this.onCrowded(ticket, cause),
    };
    const order = { ticket, commit, heading: `${heading} on ${host}`, env: site.env, checksMax: this.#slots.max };
    for (;; await sleep(ENVOY_POLL_MS, undefined, { signal: site.signal })) {
      const { envoy } = await this.desk.report("gate-envoy", { task: ticket.task, host });
      const socket = await connectTo(this.desk.context.home.envoySocket(envoy)).catch(() => undefined);
      if (!socket) continue;
      const checked = rpcOn<EnvoyForClerk>(socket, own, "Its envoy").call("check", order);
      return await unlessAborted(site.signal, checked).finally(() => socket.destroy()) ?? undefined;
    }
  }
}

/** Has a far worker save its work as it is now. If it cannot be reached, its last draft must do. */
export async function askForDraft(home: Home, { envoy, run }: NonNullable<Errand["farWorker"]>): Promise<void> {
  const socket = await connectTo(home.envoySocket(envoy)).catch(() => undefined);
  if (!socket) return;
  const rpc: Rpc<EnvoyForClerk> = rpcOn(socket, {}, "Its envoy");
  await within(DRAFT_PATIENCE_MS, rpc.call("saveDraft", run).catch(() => {}));
  socket.destroy();
}
