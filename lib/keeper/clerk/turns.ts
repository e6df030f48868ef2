import { setTimeout as sleep } from "node:timers/promises";
import { later } from "../../platform/delay.ts";
import type { Home } from "../../platform/home.ts";
import { type PortBlock, takePortBlock } from "../../platform/port_block.ts";
import type { Ticket } from "../../protocol/gate.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import { ClientLog } from "./client_log.ts";
import { PortWatch, Run } from "./port_watch.ts";
import { type Inquiry, type Outcome, Overdue, Rivalry } from "./rivalry.ts";
import { Slots } from "./slots.ts";

/** Before a check runs again that found its port taken with no other check running, as by the user's own tests. */
const TAKEN_PORT_WAITS_MS = [500, 2000, 8000];

type Check = (site: Site, slot: number) => Promise<Failure | undefined>;

/** What a check is of: a folder, or a commit together with the same check of the base. */
export type Subject = { folder: string } | { commit: string; onBase: Check };

/**
 * Runs checks side by side, each with ports of its own. A result that another check may have swayed does not count: that
 * check runs again alone. Once a pool's checks are known to need one and the same port, they all run alone.
 */
export class Turns {
  readonly slots = new Slots();
  readonly #portBlocks = new Map<number, PortBlock>();
  readonly #watch: PortWatch;
  readonly #rivalry: Rivalry;
  /** The pools whose checks take turns, and those whose checks were seen to let the system choose their ports. */
  readonly #crowded = new Set<number>();
  readonly #cleared = new Set<number>();
  /**
   * The pools whose last check has waited for a port in vain. The base's check comes next, and if that waited too, it
   * could pass once the port is free and so put the blame on the task.
   */
  readonly #shutOut = new Set<number>();

  /**
   * @param onCrowded Told once for each pool whose checks turn out to need turns.
   * @param tell Puts a notice in the user's inbox.
   */
  constructor(
    home: Home,
    private readonly onCrowded: (ticket: Ticket, cause: string) => void,
    tell: (text: string) => void = () => {},
  ) {
    const clients = new ClientLog();
    const onFixedPort = (run: Run, port: number): void =>
      this.#crowd(run.ticket, `one listens on the fixed port ${port}`);
    this.#watch = new PortWatch(home, clients, onFixedPort);
    this.#rivalry = new Rivalry(clients, tell);
  }

  /** @throws {PortTaken} */
  async take(ticket: Ticket, site: Site, subject: Subject, check: Check): Promise<Failure | undefined> {
    if (ticket.takesTurns) this.#crowded.add(ticket.pool);
    const waitsMs = this.#shutOut.has(ticket.pool) ? [] : [...TAKEN_PORT_WAITS_MS];
    const runApart = (check: Check, limitMs?: number): Promise<Outcome> =>
      this.#runOnce(ticket, site, limitMs === undefined ? check : limited(check, limitMs), "apart");
    const inquiry: Inquiry = { ticket, site, ...subject, runApart: (limitMs) => runApart(check, limitMs) };
    if ("onBase" in subject) {
      const { onBase } = subject;
      inquiry.runOnBase = (isApart, limitMs) =>
        isApart ? runApart(onBase, limitMs) : this.#runUnswayed(ticket, site, onBase);
    }
    while (true) {
      const outcome = await this.#rivalry.settle(inquiry, await this.#runUnswayed(ticket, site, check));
      if (!outcome) continue;
      const isShutOut = outcome.failure?.isAddressInUse && !outcome.run.isApart;
      const waitMs = isShutOut ? waitsMs.shift() : undefined;
      if (waitMs === undefined) {
        this.#shutOut[isShutOut ? "add" : "delete"](ticket.pool);
        return outcome.failure;
      }
      await sleep(waitMs, undefined, { signal: site.signal });
    }
  }

  /** Gives an outcome that no other check has had a part in. */
  async #runUnswayed(ticket: Ticket, site: Site, check: Check): Promise<Outcome> {
    const beside = await this.#runOnce(ticket, site, check, "beside others");
    if (beside.run.neighbours.size === 0) return beside;
    if (beside.failure?.isAddressInUse) this.#crowd(ticket, "one failed with its address in use");
    if (!this.#mayBeSwayed(beside.run)) return beside;
    site.log("── Another check may have had its port, so it runs again by itself\n");
    const alone = await this.#runOnce(ticket, site, check, "alone");
    this.#compare(beside.run, alone.run);
    return alone;
  }

  #runOnce(ticket: Ticket, site: Site, check: Check, how: "beside others" | "alone" | "apart"): Promise<Outcome> {
    const needsAll = (): boolean => how === "alone" || (how !== "apart" && this.#crowded.has(ticket.pool));
    return this.slots.with({ rank: ticket.turn, needsAll }, site.signal, async (slot) => {
      if (!this.#portBlocks.has(slot)) this.#portBlocks.set(slot, await takePortBlock());
      const { first, variables } = this.#portBlocks.get(slot)!;
      const run = new Run(ticket, first, how === "apart");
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

/** `check`, which is ended and throws {@link Overdue} once it has run for `limitMs`. */
function limited(check: Check, limitMs: number): Check {
  return async (site, slot) => {
    const limit = new AbortController();
    const cancel = later(limitMs, () => limit.abort(new Overdue()));
    try {
      return await check({ ...site, signal: AbortSignal.any([site.signal, limit.signal]) }, slot);
    } catch (error) {
      throw limit.signal.reason ?? error;
    } finally {
      cancel();
    }
  };
}
