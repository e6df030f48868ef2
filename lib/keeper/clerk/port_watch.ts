/**
 * Notices checks that get in each other's way over a port. A server that cannot bind fails a correct task. Worse, if
 * the test goes on regardless, another check's server answers for it, and may pass a wrong one.
 */
import { delay } from "../../platform/delay.ts";
import { listenerFinder } from "../../platform/listeners.ts";
import { PORTS_IN_BLOCK } from "../../platform/port_block.ts";
import type { Ticket } from "../../protocol/gate.ts";
import type { StepWatcher } from "../checks/site.ts";

/** One run of a gate's commands. */
export class Run implements StepWatcher {
  pid: number | undefined;
  /** The runs that were under way at some time while this one was. */
  readonly neighbours = new Set<Run>();
  /** The ports that it was seen to listen on, besides its own. */
  readonly ports = new Set<number>();
  saysAddressIsInUse = false;

  constructor(readonly ticket: Ticket, readonly firstOwnPort: number) {}
}

/** Watches the runs that are under way. */
export class PortWatch {
  readonly #runs = new Set<Run>();
  readonly #finder = listenerFinder();
  #isLooking = false;

  /** @param onFixedPort Told when a run listens on a port that the system would not have chosen for it. */
  constructor(private readonly onFixedPort: (run: Run, port: number) => void) {}

  async during<Result>(run: Run, use: () => Promise<Result>): Promise<Result> {
    for (const other of this.#runs) {
      other.neighbours.add(run);
      run.neighbours.add(other);
    }
    this.#runs.add(run);
    if (!this.#isLooking) this.#keepLooking();
    try {
      return await use();
    } finally {
      this.#runs.delete(run);
      // A neighbour's server may have started since the last look.
      if (this.#runs.size > 0) await this.#look();
    }
  }

  async #keepLooking(): Promise<void> {
    this.#isLooking = true;
    while (this.#runs.size > 0) await delay(this.#finder.pauseMs).then(() => this.#look());
    this.#isLooking = false;
  }

  async #look(): Promise<void> {
    const runs = [...this.#runs].filter(({ pid }) => pid !== undefined);
    const seen = await this.#finder.look(runs.map(({ pid }) => pid!));
    runs.forEach((run, index) => {
      for (const port of seen[index]!) {
        if (run.ports.has(port) || (port >= run.firstOwnPort && port < run.firstOwnPort + PORTS_IN_BLOCK)) continue;
        run.ports.add(port);
        if (!this.#finder.isEphemeral(port)) this.onFixedPort(run, port);
      }
    });
  }
}
