import { usersOfFolder } from "../platform/folder_user.ts";
import { exists } from "../platform/home.ts";
import type { Work } from "../protocol/gate.ts";
import { removeNotes } from "./checkout_notes.ts";
import { deleteCheckout } from "./clean_checkout.ts";
import { saveIgnoredWork } from "./ignored_work.ts";
import { readLender } from "./lender.ts";
import { namesOf, toRaw } from "./raw_path.ts";
import { isAncestor, tipOf } from "./repository.ts";
import { git, type GitPlace } from "./run_git.ts";
import { withSnapshot } from "./snapshot.ts";
import { makeSpare } from "./spares.ts";
import { findSubmoduleProblem } from "./submodules.ts";
import { findCheckout, strayRefsOf, type TaskCheckout } from "./task_checkout.ts";
import { deleteTaskRefs, readTaskRefs } from "./task_refs.ts";
import { diffTrees, mergeTrees, treeOf } from "./trees.ts";

export interface RemovalTerms {
  /** The folder of checkouts that may be reused, and the paths that may stay in them. */
  spares: string;
  cache: string[];
  /** Where the ignored files that the worker wrote are saved. */
  savedFolder: string;
}

export interface Removal {
  /** Why nothing was removed. */
  kept?: string;
  /** What was saved from the checkout, in a sentence. */
  saved?: string;
}

/** Removes a finished task's checkout and refs, or removes nothing and gives the reason. It can be repeated. */
export async function removeTask(repository: GitPlace, work: Work, terms: RemovalTerms): Promise<Removal> {
  const { checkout: names, change, hasLanded } = work;
  const { path, branch, base } = names;
  const [lender, refs] = await Promise.all([readLender(repository, base), readTaskRefs(repository, branch)]);
  const isSettled = async (place: GitPlace, fork: string | undefined, tip: string): Promise<boolean> => {
    if (tip === fork || (hasLanded && tip === change?.tip)) return true;
    if (!lender.baseTip) return false;
    if (await isAncestor(place, tip, lender.baseTip)) return true;
    if (!fork || !await isAncestor(place, fork, tip)) return false;
    const merged = await mergeTrees(place, { fork, tip }, lender.baseTip);
    return !merged.conflicts && merged.tree === await treeOf(place, lender.baseTip);
  };
  // Until a change is handed in, the branch is at a commit of the base, even if the user has removed that since.
  const isUnused = refs.tip === undefined && refs.branch === refs.shown;
  if (refs.branch && !isUnused && !await isSettled(repository, refs.fork, refs.branch)) {
    return { kept: `${branch} has commits that are not in ${base}` };
  }
  if (refs.checkedOutIn) return { kept: `${branch} is checked out in ${refs.checkedOutIn}` };

  const checkout = findCheckout(lender, names);
  if (!checkout && exists(path)) return { kept: "it is damaged, so roost cannot tell what it holds" };
  let removal: Removal = {};
  if (checkout) {
    const head = await git(checkout.place, ["rev-parse", "HEAD"]);
    const tips = new Set([head, await tipOf(checkout.place, branch) ?? head]);
    for (const tip of tips) {
      if (!await isSettled(checkout.place, checkout.notes.fork, tip)) {
        return { kept: `it has commits that are not in ${base}` };
      }
    }
    removal = await giveBack(checkout, terms);
  }
  if (removal.kept) return removal;
  removeNotes(path);
  await deleteCheckout(`${path}.new`);
  await deleteTaskRefs(repository, branch, refs);
  return removal;
}

/** Gives up a checkout whose HEAD is safe elsewhere, unless it has other work or somebody is in it. */
export async function giveBack(checkout: TaskCheckout, { spares, cache, savedFolder }: RemovalTerms): Promise<Removal> {
  const { path, place, lender, notes } = checkout;
  const [user] = await usersOfFolder(path);
  if (user) return { kept: `process ${user.pid} is working in it` };
  const [uncommitted, stray, submoduleProblem] = await Promise.all([
    withSnapshot(checkout, [], async ({ tree, untracked }) => [...await diffTrees(place, "HEAD", tree), ...untracked]),
    strayRefsOf(checkout),
    findSubmoduleProblem(place, []),
  ]);
  if (uncommitted.length > 0) {
    return { kept: `it has uncommitted changes: ${namesOf(uncommitted.map(({ path }) => path))}` };
  }
  if (stray.length > 0) return { kept: `it has work that is on no branch of yours: ${namesOf(stray.map(toRaw))}` };
  if (submoduleProblem) return { kept: "a submodule in it has changes" };
  if (notes.move) return { kept: "it was being brought up to date when its worker ended" };
  const saved = await saveIgnoredWork(checkout, savedFolder);
  await makeSpare(spares, lender, path, cache);
  removeNotes(path);
  return { saved };
}
