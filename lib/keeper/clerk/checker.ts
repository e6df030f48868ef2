import { hash } from "node:crypto";
import { type Lender, readLender, requireBase } from "../../git/lender.ts";
import type { Home } from "../../platform/home.ts";
import { commandsOf, type Gate, type Ticket } from "../../protocol/gate.ts";
import { type Failure, runStep } from "../checks/run_step.ts";
import { type Site, siteIn } from "../checks/site.ts";
import { sandboxForCheckout, sandboxForFolder } from "../sandbox/sandbox.ts";
import { CleanCheck } from "./clean_check.ts";
import type { Turns } from "./turns.ts";

/** Names a tree together with the commands that check it. A pass of one holds for every commit that has the tree. */
export function passOf(gate: Gate, tree: string): string {
  return hash("sha256", JSON.stringify([tree, gate.setup, commandsOf(gate), gate.subfolder]), "base64url");
}

/** Runs a gate's commands, in the same way for every holder. */
export class Checker {
  readonly #redBases = new Set<string>();

  constructor(private readonly home: Home, readonly turns: Turns) {}

  /**
   * Checks a commit in a clean checkout, so that nothing but the commit can make it pass.
   *
   * @param known The user's repository, if it has just been read.
   */
  checkCommit(
    ticket: Ticket,
    site: Site,
    commit: string,
    heading: string,
    known?: Lender,
  ): Promise<Failure | undefined> {
    const { home } = this;
    const { gate } = ticket;
    const { checkout } = ticket.work!;
    const checkOf = (commit: string | undefined) => async (site: Site, slot: number): Promise<Failure | undefined> => {
      const lender = known ?? await readLender(site, checkout.base);
      const run = (top: string): Promise<Failure | undefined> => {
        const sandbox = gate.isConfined ? sandboxForCheckout(home, site, lender, top) : undefined;
        return runCommands({ ...siteIn(site, top, gate, checkout), sandbox }, gate, gate.setup);
      };
      if (commit) site.log(`── ${heading}\n`);
      const check = new CleanCheck(site, lender, home.sparesOf(checkout.repository), slot, gate.cache, run);
      return await check.of(commit ?? requireBase(lender, checkout.base), this.#redBases);
    };
    return this.turns.take(ticket, site, { commit, onBase: checkOf(undefined) }, checkOf(commit));
  }

  /** Checks the folder that a holder without a checkout has worked in. */
  checkFolder(ticket: Ticket, site: Site, cwd: string): Promise<Failure | undefined> {
    const { gate } = ticket;
    return this.turns.take(ticket, site, { folder: cwd }, (site) => {
      const sandbox = gate.isConfined ? sandboxForFolder(this.home, site, cwd) : undefined;
      return runCommands({ ...site, cwd, env: { ...site.env, PWD: cwd }, sandbox }, gate, null);
    });
  }
}

async function runCommands(site: Site, gate: Gate, setup: string | null): Promise<Failure | undefined> {
  try {
    let failure = setup === null ? undefined : await runStep(site, "setup", setup, gate.timeoutMs);
    for (const command of commandsOf(gate)) failure ??= await runStep(site, "verify", command, gate.timeoutMs);
    return failure;
  } finally {
    await site.sandbox?.close();
  }
}
