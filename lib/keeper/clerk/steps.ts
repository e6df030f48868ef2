/** The steps of the gate that need no queue. */
import { undoInterruptedSetup } from "../../git/byproducts.ts";
import { finishCatchUp } from "../../git/catch_up.ts";
import { collect } from "../../git/collect.ts";
import { readLender } from "../../git/lender.ts";
import { findCheckout } from "../../git/task_checkout.ts";
import { treeOf } from "../../git/trees.ts";
import type { Submission, Ticket, Verdict } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import type { Judges } from "./blame.ts";
import { passOf } from "./checker.ts";

/** Commits what a holder left in the task's checkout. */
export async function collectStep(ticket: Ticket, site: Site, submission: Submission): Promise<Verdict> {
  const names = ticket.work!.checkout;
  const checkout = findCheckout(await readLender(site, names.base), names);
  if (!checkout) {
    return { kind: "rejected", text: `Its checkout ${names.path} is gone, or is no longer a git repository` };
  }
  await undoInterruptedSetup(checkout);
  await finishCatchUp(checkout);
  const collected = await collect(checkout, { ...ticket, ...submission, since: Date.now() });
  return "problem" in collected ? { kind: "rejected", text: collected.problem } : { kind: "collected", ...collected };
}

/** Checks the holder's folder, or else the task's own tip. */
export async function checkStep(
  ticket: Ticket,
  site: Site,
  folder: string | null,
  { checker, blame }: Judges,
): Promise<Verdict> {
  if (folder !== null) {
    const failure = await checker.checkFolder(ticket, site, folder);
    return failure ? { kind: "rejected", text: failure.text } : { kind: "passed", pass: null };
  }
  const { tip } = ticket.work!.change!;
  const tree = await treeOf(site, tip);
  const pass = passOf(ticket.gate, tree);
  const failure = pass === ticket.pass
    ? undefined
    : await checker.checkCommit(ticket, site, tip, `Checking ${tip.slice(0, 10)}`);
  return failure ? await blame.assign(ticket, site, tree, failure) : { kind: "passed", pass };
}
