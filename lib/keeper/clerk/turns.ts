import { setTimeout as sleep } from "node:timers/promises";
import { type PortBlock, takePortBlock } from "../../platform/port_block.ts";
import type { Ticket } from "../../protocol/gate.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import { PortWatch, Run } from "./port_watch.ts";
import { Slots } from "./slots.ts";

/** Before a check runs again that found its port taken with no other check running, as by a worker's own tests. */
const TAKEN_PORT_WAITS_MS = [500, 2000, 8000];

type Check = (site: Site, slot: number) => Promise<Failure | undefined>;

/**
 * Runs checks side by side, each with ports of its own. A result that another check may have swayed does not count: that
 * check runs again alone. Once a pool's checks are known to need one and the same port, they all run alone.
 */
export class Turns {
  readonly slots = new Slots();
  readonly #portBlocks = new Map<number, PortBlock>();
  readonly #watch = new PortWatch((run, port) => this.#crowd(run.ticket, `one listens on the fixed port ${port}`));
  /** The pools whose checks take turns, and those whose checks were seen to let the system choose their ports. */
  readonly #crowded = new Set<number>();
  readonly #cleared = new Set<number>();

  /** @param onCrowded Told once for each pool whose checks turn out to need turns. */
  constructor(private readonly onCrowded: (ticket: Ticket, cause: string) => void) {}

  async take(ticket: Ticket, site: Site, check: Check): Promise<Failure | undefined> {
    if (ticket.takesTurns) this.#crowded.add(ticket.pool);
    const waitsMs = [...TAKEN_PORT_WAITS_MS];
    let doubted: Run | undefined;
    while (true) {
      const { run, failure } = await this.#runOnce(ticket, site, check, doubted !== undefined);
      if (run.neighbours.size > 0) {
        if (failure?.isAddressInUse) this.#crowd(ticket, "one failed with its address in use");
        if (!this.#mayBeSwayed(run)) return failure;
        site.log("── Another check may have had its port, so it runs again by itself\n");
        doubted = run;
        continue;
      }
      if (doubted) this.#compare(doubted, run);
      const waitMs = failure?.isAddressInUse ? waitsMs.shift() : undefined;
      if (waitMs === undefined) return failure;
      await sleep(waitMs, undefined, { signal: site.signal });
    }
  }

  #runOnce(ticket: Ticket, site: Site, check: Check, isAlone: boolean): Promise<{ run: Run; failure?: Failure }> {
    const needsAll = (): boolean => isAlone || this.#crowded.has(ticket.pool);
    return this.slots.with({ rank: ticket.turn, needsAll }, site.signal, async (slot) => {
      if (!this.#portBlocks.has(slot)) this.#portBlocks.set(slot, await takePortBlock());
      const { first, variables } = this.#portBlocks.get(slot)!;
      const run = new Run(ticket, first);
      const watched = { ...site, env: { ...site.env, ...variables }, watcher: run };
      return { run, failure: await this.#watch.during(run, () => check(watched, slot)) };
    });
  }

  /**
   * A fixed port in the system's own range looks like one that the system chose. It shows in that only one of the checks
   * gets to listen, or in that the others say so.
   */
  #mayBeSwayed(run: Run): boolean {
    const neighbours = [...run.neighbours];
    if ([run, ...neighbours].some(({ ticket }) => this.#crowded.has(ticket.pool))) return true;
    if (this.#cleared.has(run.ticket.pool)) return false;
    return run.saysAddressIsInUse || (run.ports.size === 0 && neighbours.some(({ ports }) => ports.size > 0));
  }

  /** Learns what it can from a check that has run both beside others and alone. */
  #compare(beside: Run, alone: Run): void {
    const { ticket } = alone;
    const shared = [...beside.neighbours].flatMap(({ ports }) => [...ports]).find((port) => alone.ports.has(port));
    if (shared) this.#crowd(ticket, `they listen on the fixed port ${shared}`);
    else if (beside.saysAddressIsInUse && !alone.saysAddressIsInUse) {
      this.#crowd(ticket, "one found its address in use");
    } else if (alone.ports.size > 0 || alone.saysAddressIsInUse) this.#cleared.add(ticket.pool);
  }

  #crowd(ticket: Ticket, cause: string): void {
    if (this.#crowded.has(ticket.pool)) return;
    this.#crowded.add(ticket.pool);
    // With one check at a time, there is nothing to tell.
    if (this.slots.max > 1) this.onCrowded(ticket, cause);
  }
}
