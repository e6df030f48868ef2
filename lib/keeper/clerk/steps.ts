/** The steps of the gate that need no queue. */
import { goneText } from "../../git/checkout_ops.ts";
import { withProtection } from "../../git/protected_paths.ts";
import { isIntact } from "../../git/task_checkout.ts";
import { treeOf } from "../../git/trees.ts";
import type { Home } from "../../platform/home.ts";
import { commandsOf, type Submission, type Ticket, type Verdict } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import { inWorkshopOf } from "../workshop/premises.ts";
import type { Judges } from "./blame.ts";
import { passOf } from "./checker.ts";
import type { Reviews } from "./reviews.ts";

/** Commits what a holder left in the task's checkout. */
export async function collectStep(home: Home, ticket: Ticket, site: Site, submission: Submission): Promise<Verdict> {
  const { task, title, summary, gate } = ticket;
  const names = ticket.work!.checkout;
  if (!isIntact(names.path)) return { kind: "rejected", text: goneText(names) };
  const terms = { task, title, summary, ...submission, since: Date.now() };
  const handedIn = await inWorkshopOf(home, site, gate, names)((workshop) => workshop.call("collect", terms));
  return "problem" in handedIn
    ? { kind: "rejected", text: handedIn.problem }
    : { kind: "collected", ...await withProtection(site, handedIn.collected, gate.protect) };
}

/** Checks the holder's folder, or else the task's own tip. */
export async function checkStep(
  ticket: Ticket,
  site: Site,
  folder: string | null,
  { checker, blame }: Judges,
  reviews: Reviews,
): Promise<Verdict> {
  if (folder !== null) {
    const failure = await checker.checkFolder(ticket, site, folder);
    return failure ? { kind: "rejected", text: failure.text } : { kind: "passed", pass: null };
  }
  const { tip } = ticket.work!.change!;
  const tree = await treeOf(site, tip);
  const pass = passOf(ticket.gate, tree);
  const failure = pass === ticket.pass || commandsOf(ticket.gate).length === 0
    ? undefined
    : await checker.checkCommit(ticket, site, tip, `Checking ${tip.slice(0, 10)}`);
  if (failure) return await blame.assign(ticket, site, tree, failure);
  return { kind: "passed", pass, review: await reviews.of(ticket, site) };
}
