/**
 * Notices checks that get in each other's way over a port. A server that cannot bind fails a correct task. Worse, if
 * the test goes on regardless, another check's server answers for it, and may pass a wrong one.
 */
import { delay } from "../../platform/delay.ts";
import type { Home } from "../../platform/home.ts";
import { isEphemeral, listenerFinder } from "../../platform/listeners.ts";
import { PORTS_IN_BLOCK } from "../../platform/port_block.ts";
import { countAccepted } from "../../platform/tcp_table.ts";
import type { Ticket } from "../../protocol/gate.ts";
import type { Failure } from "../checks/run_step.ts";
import type { StepWatcher } from "../checks/site.ts";
import type { ClientLog } from "./client_log.ts";
import { type Rival, RivalWatch } from "./rival_watch.ts";

/** One run of a gate's commands. */
export class Run implements StepWatcher {
  pid: number | undefined;
  readonly startedAt = performance.now();
  /** The runs that were under way at some time while this one was. */
  readonly neighbours = new Set<Run>();
  /** The ports that it was seen to listen on, besides its own. */
  readonly ports = new Set<number>();
  saysAddressIsInUse = false;
  readonly portsSaidInUse = new Set<number>();
  /** By socket, the servers that ran beside it and were of no check of its pool. */
  readonly rivals = new Map<string, Rival>();
  /** Whether it is known that no server of the machine accepted a connection meanwhile. */
  wasUnanswered = false;

  constructor(readonly ticket: Ticket, readonly firstOwnPort: number, readonly isApart: boolean) {}
}

/** Watches the runs that are under way. */
export class PortWatch {
  readonly #runs = new Set<Run>();
  readonly #finder = listenerFinder();
  readonly #rivals: RivalWatch;
  #isLooking = false;

  /** @param onFixedPort Told when a run listens on a port that the system would not have chosen for it. */
  constructor(home: Home, clients: ClientLog, private readonly onFixedPort: (run: Run, port: number) => void) {
    this.#rivals = new RivalWatch(home, clients, this.#runs);
  }

  async during(run: Run, use: () => Promise<Failure | undefined>): Promise<Failure | undefined> {
    for (const other of this.#runs) {
      if (run.isApart || other.isApart) continue;
      other.neighbours.add(run);
      run.neighbours.add(other);
    }
    this.#runs.add(run);
    if (!this.#isLooking) this.#keepLooking();
    const accepted = countAccepted();
    // Where connections are not counted, a look is slow, so the one that a short check needs goes on beside it.
    const firstLook = accepted === undefined ? this.#rivals.look([run]) : undefined;
    firstLook?.catch(() => {});
    const failure = await use().finally(async () => {
      this.#runs.delete(run);
      // A neighbour's server may have started since the last look.
      if (this.#runs.size > 0) await this.#look();
    });
    await firstLook;
    run.wasUnanswered = accepted !== undefined && accepted === countAccepted();
    const wasAlone = firstLook && run.rivals.size === 0 && !run.saysAddressIsInUse &&
      performance.now() - run.startedAt < this.#finder.pauseMs;
    if (!run.isApart && (failure || !(run.wasUnanswered || wasAlone))) await this.#rivals.look([run]);
    return failure;
  }

  async #keepLooking(): Promise<void> {
    this.#isLooking = true;
    while (this.#runs.size > 0) {
      await delay(this.#finder.pauseMs);
      await this.#look();
      if (this.#runs.values().some(({ pid }) => pid !== undefined)) await this.#rivals.lookIfDue();
    }
    this.#isLooking = false;
  }

  async #look(): Promise<void> {
    const runs = [...this.#runs].filter(({ pid }) => pid !== undefined);
    const seen = await this.#finder.look(runs.map(({ pid }) => pid!));
    runs.forEach((run, index) => {
      for (const port of seen[index]!) {
        if (run.ports.has(port) || (port >= run.firstOwnPort && port < run.firstOwnPort + PORTS_IN_BLOCK)) continue;
        run.ports.add(port);
        if (!isEphemeral(port)) this.onFixedPort(run, port);
      }
    });
  }
}
