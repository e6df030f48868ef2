import { mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { exists } from "../platform/home.ts";
import type { Work } from "../protocol/gate.ts";
import { oneLine, quoted } from "../protocol/text.ts";
import { refreshRefs } from "./borrowed_repository.ts";
import { undoInterruptedSetup } from "./byproducts.ts";
import { catchUp, finishCatchUp } from "./catch_up.ts";
import { freshNotes, saveNotes } from "./checkout_notes.ts";
import { moveCheckout, resetCheckout } from "./clean_checkout.ts";
import { copyHooks } from "./hooks.ts";
import { readLender, requireBase } from "./lender.ts";
import { namesOf } from "./raw_path.ts";
import { revise } from "./revise.ts";
import type { GitPlace } from "./run_git.ts";
import { takeSpare } from "./spares.ts";
import { rememberDeletions } from "./snapshot.ts";
import { fillSubmodules } from "./submodules.ts";
import { clearDeadLocks, findCheckout, type TaskCheckout } from "./task_checkout.ts";
import { readTaskRefs, usersTipOf, writeTaskRefs } from "./task_refs.ts";
import { unmergedOf } from "./trees.ts";

export interface OpenedCheckout {
  checkout: TaskCheckout;
  /** Whether it was made just now. */
  isNew: boolean;
  /** What a worker must know of the state that it will find, a paragraph each. */
  news: string[];
  /** To be called after setup has run. */
  afterSetup?(): Promise<void>;
}

/**
 * Makes a task's checkout unless it is there, and puts its work on the base as that is now. A checkout that is gone
 * comes back from the task's last change.
 *
 * @param repository At the user's repository.
 * @param spares The folder of checkouts that may be reused.
 */
export async function openCheckout(
  repository: GitPlace,
  { checkout: names, change, hasLanded }: Work,
  { spares, cache }: { spares: string; cache: string[] },
): Promise<OpenedCheckout> {
  const { path, branch, base } = names;
  const [lender, known] = await Promise.all([readLender(repository, base), readTaskRefs(repository, branch)]);
  const baseTip = requireBase(lender, base);
  const news: string[] = [];
  let refs = known;
  const found = findCheckout(lender, names);
  if (found) await clearDeadLocks(found);
  if (usersTipOf(refs) && !hasLanded) {
    const last = { fork: refs.start ?? baseTip, tip: refs.shown ?? baseTip, message: "", ...change };
    // If the two have parted ways, the user is told when the work is handed in.
    await revise(lender, names, last).catch(() => repository.signal?.throwIfAborted());
    refs = await readTaskRefs(repository, branch);
  }

  const last = refs.fork && refs.tip && !hasLanded
    ? { fork: refs.fork, tip: refs.tip }
    : { fork: baseTip, tip: baseTip };
  const pins = { start: baseTip, ...!refs.branch && { branch: last.tip, shown: last.tip } };
  if (!found && exists(path)) {
    const aside = `${path}.damaged-${Date.now()}`;
    renameSync(path, aside);
    news.push(`The last checkout was damaged, so this one is new. What was left of that one is in ${aside}.`);
  }
  const create = async (): Promise<void> => {
    const draft = `${path}.new`;
    mkdirSync(dirname(path), { recursive: true });
    if (!exists(draft)) takeSpare(spares, lender, draft);
    await resetCheckout(lender, { ...repository, cwd: draft }, last.tip, { branch, cache });
    saveNotes(path, freshNotes(last.fork), { published: last.tip });
    moveCheckout(draft, path);
  };
  // An older fork stays pinned until the work has left it.
  await Promise.all([found || create(), writeTaskRefs(repository, branch, refs, found ? {} : pins)]);
  const checkout = findCheckout(lender, names)!;
  const { notes, place } = checkout;

  const afterSetup = await undoInterruptedSetup(checkout);
  await finishCatchUp(checkout);
  if (hasLanded && change && notes.published === change.tip) saveNotes(path, notes, { fork: change.tip });
  const fork = notes.fork;
  const stuck = fork === baseTip ? undefined : await catchUp(checkout, baseTip);
  if (found) {
    await writeTaskRefs(repository, branch, refs, { ...pins, start: notes.fork });
    if (!stuck) await refreshRefs(lender, place, base);
  }
  if (!stuck && (found || last.tip !== last.fork)) await rememberDeletions(checkout);
  news.push(...await describeCatchUp(checkout, notes.fork !== fork, stuck?.problem));

  const [empty] = await Promise.all([fillSubmodules(place, lender.top), copyHooks(lender, path)]);
  if (empty.length > 0) {
    news.push(`These submodules are not checked out, as they are not for the user:\n${quoted(empty.join(", "))}`);
  }
  return { checkout, isNew: !found, news, afterSetup };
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
