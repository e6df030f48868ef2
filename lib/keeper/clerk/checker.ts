import { hash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { resetCheckout } from "../../git/clean_checkout.ts";
import { type Lender, readLender } from "../../git/lender.ts";
import { checkSpare } from "../../git/spares.ts";
import { fillSubmodules } from "../../git/submodules.ts";
import { exists, type Home } from "../../platform/home.ts";
import { commandsOf, type Gate, type Ticket } from "../../protocol/gate.ts";
import { type Failure, runStep } from "../checks/run_step.ts";
import { type Site, siteIn } from "../checks/site.ts";
import { sandboxForCheckout, sandboxForFolder } from "../sandbox/sandbox.ts";
import type { Turns } from "./turns.ts";

/** Names a tree together with the commands that check it. A pass of one holds for every commit that has the tree. */
export function passOf(gate: Gate, tree: string): string {
  return hash("sha256", JSON.stringify([tree, gate.setup, commandsOf(gate), gate.subfolder]), "base64url");
}

/** Runs a gate's commands, in the same way for every holder. */
export class Checker {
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
    return this.turns.take(ticket, site, async (site, slot) => {
      const lender = known ?? await readLender(site, checkout.base);
      const place = { ...site, cwd: checkSpare(home.sparesOf(checkout.repository), lender, slot, gate.cache) };
      site.log(`── ${heading}\n`);
      const check = async (cache: string[]): Promise<Failure | undefined> => {
        await resetCheckout(lender, place, commit, { cache });
        await fillSubmodules(place, lender.top);
        const sandbox = gate.isConfined ? sandboxForCheckout(home, site, lender, place.cwd) : undefined;
        return await runCommands({ ...siteIn(site, place.cwd, gate, checkout), sandbox }, gate, gate.setup);
      };
      return gate.cache.length === 0 ? await check([]) : await checkWithCache(place, gate.cache, check);
    });
  }

  /** Checks the folder that a holder without a checkout has worked in. */
  checkFolder(ticket: Ticket, site: Site, cwd: string): Promise<Failure | undefined> {
    const { gate } = ticket;
    return this.turns.take(ticket, site, (site) => {
      const sandbox = gate.isConfined ? sandboxForFolder(this.home, site, cwd) : undefined;
      return runCommands({ ...site, cwd, env: { ...site.env, PWD: cwd }, sandbox }, gate, null);
    });
  }
}

/**
 * A check that failed or was cut short may have left its fault in the cache, such as a compiled test. So a failure
 * after one of those counts only if it comes again without the cache.
 */
async function checkWithCache(
  { cwd, log }: Site,
  cache: string[],
  check: (cache: string[]) => Promise<Failure | undefined>,
): Promise<Failure | undefined> {
  const mark = `${cwd}.tainted`;
  const wasTainted = exists(mark);
  writeFileSync(mark, "");
  let failure = await check(cache);
  if (wasTainted && !failure) return undefined;
  if (wasTainted) {
    log("── Checking again without the cache, which a check that did not pass has used\n");
    failure = await check([]);
  }
  if (!failure) rmSync(mark, { force: true });
  return failure;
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
