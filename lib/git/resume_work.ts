import { rmSync } from "node:fs";
import { oneLine, quoted } from "../protocol/text.ts";
import { OUTSIDE_CONFIG, refreshRefs } from "./borrowed_repository.ts";
import { undoInterruptedSetup } from "./byproducts.ts";
import { catchUp, finishCatchUp } from "./catch_up.ts";
import { type CheckoutNotes, saveNotes } from "./checkout_notes.ts";
import { copyHooks, hasHook } from "./hooks.ts";
import { namesOf } from "./raw_path.ts";
import { rememberDeletions } from "./snapshot.ts";
import { fillSubmodules } from "./submodules.ts";
import { clearDeadLocks, type TaskCheckout } from "./task_checkout.ts";
import { unmergedOf } from "./trees.ts";

export interface Resumed extends Pick<CheckoutNotes, "fork" | "setup"> {
  /** What a worker must know of the state that it will find, a paragraph each. */
  news: string[];
  hasConflicts: boolean;
  /** Whether the user's `post-checkout` hook has yet to run. */
  awaitsHook: boolean;
}

/**
 * Puts the checkout's work on the base as that is now.
 *
 * @param terms.isNew The checkout was made just now.
 * @param terms.landedTip The tip of an earlier change of the task's that has landed.
 * @param terms.staysOnFork Only finish what was interrupted: the user may have the files open.
 */
export async function resumeWork(
  checkout: TaskCheckout,
  { isNew, landedTip, staysOnFork }: { isNew: boolean; landedTip?: string; staysOnFork?: boolean },
): Promise<Resumed> {
  const { path, place, lender, notes, base } = checkout;
  const hasWork = !isNew || notes.published !== notes.fork;
  rmSync(`${path}/.git/${OUTSIDE_CONFIG}`, { force: true });
  if (!isNew) await clearDeadLocks(checkout);
  await undoInterruptedSetup(checkout);
  await finishCatchUp(checkout);
  if (landedTip && notes.published === landedTip) saveNotes(path, notes, { fork: landedTip });
  const { fork } = notes;
  const stuck = fork === lender.baseTip || staysOnFork ? undefined : await catchUp(checkout, lender.baseTip!);
  if (!stuck && !isNew && !staysOnFork) await refreshRefs(lender, place, base);
  if (!stuck && hasWork) await rememberDeletions(checkout);
  const news = await describeCatchUp(checkout, notes.fork !== fork, stuck?.problem);

  const [empty] = await Promise.all([fillSubmodules(place, lender.top), copyHooks(lender, path)]);
  if (empty.length > 0) {
    news.push(`These submodules are not checked out, as they are not for the user:\n${quoted(empty.join(", "))}`);
  }
  const awaitsHook = isNew && hasHook(lender, path, "post-checkout");
  return { news, fork: notes.fork, setup: notes.setup, hasConflicts: notes.conflicts.length > 0, awaitsHook };
}

async function describeCatchUp(
  { place, notes, base }: TaskCheckout,
  hasMoved: boolean,
  problem: string | undefined,
): Promise<string[]> {
  if (problem) return [`roost could not bring this checkout up to date with ${oneLine(base)}:\n${quoted(problem)}`];
  const unmerged = notes.conflicts.length > 0 ? [...(await unmergedOf(place)).keys()] : [];
  if (unmerged.length > 0) {
    return [
      `roost has put the task's earlier work on top of the latest ${oneLine(base)}. Resolve the conflicts in these ` +
      `files, keeping the work of both sides, and roost will commit the result:\n${quoted(namesOf(unmerged, 200))}`,
    ];
  }
  return hasMoved ? [`roost has put the task's earlier work on top of the latest ${oneLine(base)}.`] : [];
}
