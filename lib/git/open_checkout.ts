import { mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { exists } from "../platform/home.ts";
import type { Work } from "../protocol/gate.ts";
import { directWorkshop, type Workshop } from "./checkout_ops.ts";
import { moveCheckout, resetCheckout } from "./clean_checkout.ts";
import { takeUpWork } from "./draft.ts";
import { requireBase } from "./lender.ts";
import type { Resumed } from "./resume_work.ts";
import { reviseIn } from "./revise.ts";
import { gitStateOf } from "./snapshot.ts";
import { takeSpare } from "./spares.ts";
import { isIntact } from "./task_checkout.ts";
import { NO_DRAFT, readTaskRefs, type TaskRefs, usersTipOf, writeTaskRefs } from "./task_refs.ts";

/**
 * Makes a task's checkout unless it is there, and puts its work on the base as that is now. A checkout that is gone
 * comes back from the task's draft, or else its last change.
 *
 * @param known The task's refs.
 * @param spares The folder of checkouts that may be reused.
 * @param staysOnFork A checkout that is there is left on the commit that it stands on.
 */
export async function openCheckout(
  workshop: Workshop,
  { checkout: names, change, hasLanded }: Work,
  known: TaskRefs,
  { spares, cache, staysOnFork }: { spares: string; cache: string[]; staysOnFork?: boolean },
): Promise<Resumed & { isNew: boolean }> {
  const { path, branch, base } = names;
  const { lender } = workshop;
  const repository = lender.place;
  const baseTip = requireBase(lender, base);
  let refs = known;
  if (usersTipOf(refs) && !hasLanded && !refs.draft) {
    const last = { fork: refs.start ?? baseTip, tip: refs.shown ?? baseTip, message: "", ...change };
    // If the two have parted ways, the user is told when the work is handed in.
    await reviseIn(workshop, names, last).catch(() => repository.signal?.throwIfAborted());
    refs = await readTaskRefs(repository, branch);
  }
  const last = refs.fork && refs.tip && !hasLanded
    ? { fork: refs.fork, tip: refs.tip }
    : { fork: baseTip, tip: baseTip };
  const pins = { start: baseTip, ...!refs.branch && { branch: last.tip, shown: last.tip } };
  // A checkout here takes the draft's place. One on another machine may be lost, so there the draft stays.
  const dropDraft = (): Promise<void> => writeTaskRefs(repository, branch, refs, repository.writer ? {} : NO_DRAFT);
  const landedTip = hasLanded ? change?.tip : undefined;
  if (isIntact(path)) {
    const resumed = await workshop.call("resumeWork", { isNew: false, landedTip, staysOnFork });
    // An older fork stays pinned until the work has left it.
    await writeTaskRefs(repository, branch, refs, { ...pins, start: resumed.fork });
    if (refs.draft) await dropDraft();
    return { ...resumed, isNew: false };
  }

  const news: string[] = [];
  if (exists(path)) {
    const aside = `${path}.damaged-${Date.now()}`;
    renameSync(path, aside);
    news.push(`The last checkout was damaged, so this one is new. What was left of that one is in ${aside}.`);
  }
  const create = async (): Promise<void> => {
    const unfinished = `${path}.new`;
    mkdirSync(dirname(path), { recursive: true });
    if (!exists(unfinished)) takeSpare(spares, lender, unfinished);
    const place = { ...repository, cwd: unfinished };
    await resetCheckout(lender, place, refs.draft ?? last.tip, { branch, cache });
    // A draft is staged, and a sparse checkout hides files from git.
    const madeAs = refs.draft || lender.sparse !== undefined ? undefined : gitStateOf(unfinished, branch);
    await takeUpWork(place, refs, last, madeAs);
    moveCheckout(unfinished, path);
  };
  await Promise.all([create(), writeTaskRefs(repository, branch, refs, pins)]);
  if (refs.draft) await dropDraft();
  // No worker has touched its git folder yet, so this needs no sandbox.
  const resumed = await directWorkshop(lender, names).call("resumeWork", { isNew: true, landedTip });
  return { ...resumed, news: [...news, ...resumed.news], isNew: true };
}
