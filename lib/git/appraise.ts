/** Whether a checkout holds anything that would be lost with it. */
import type { Work } from "../protocol/gate.ts";
import { ignoredWorkOf } from "./ignored_work.ts";
import { dirtyWorktreesOf } from "./linked_worktrees.ts";
import { namesOf, type RawPath, toRaw } from "./raw_path.ts";
import { isAncestor, tipOf } from "./repository.ts";
import { git, type GitPlace } from "./run_git.ts";
import { withSnapshot } from "./snapshot.ts";
import { findSubmoduleProblem } from "./submodules.ts";
import { strayRefsOf, type TaskCheckout } from "./task_checkout.ts";
import { diffTrees, mergeTrees, treeOf } from "./trees.ts";

/** Why the checkout must be kept, or else the ignored files to save from it. */
export type Appraisal = { kept: string } | { ignored: RawPath[] };

/** Appraises a checkout whose HEAD is safe elsewhere, or else the commit `safe`, which stands on it. */
export async function appraise(checkout: TaskCheckout, safe: string = "HEAD"): Promise<Appraisal> {
  const { place, notes } = checkout;
  const [uncommitted, stray, worktrees, submoduleProblem] = await Promise.all([
    withSnapshot(checkout, [], async ({ tree, untracked }) => [...await diffTrees(place, safe, tree), ...untracked]),
    strayRefsOf(checkout),
    dirtyWorktreesOf(checkout),
    findSubmoduleProblem(place, []),
  ]);
  if (uncommitted.length > 0) {
    return { kept: `it has uncommitted changes: ${namesOf(uncommitted.map(({ path }) => path))}` };
  }
  if (stray.length > 0) return { kept: `it has work that is on no branch of yours: ${namesOf(stray.map(toRaw))}` };
  if (worktrees.length > 0) return { kept: `a worktree of it has uncommitted changes: ${namesOf(worktrees)}` };
  if (submoduleProblem) return { kept: "a submodule in it has changes" };
  if (notes.move) return { kept: "it was being brought up to date when its worker ended" };
  return { ignored: await ignoredWorkOf(checkout) };
}

/** Appraises the checkout of a task that is over, whose commits must have reached the base. */
export async function appraiseLanded(checkout: TaskCheckout, work: Work): Promise<Appraisal> {
  const { place, lender, notes, branch, base } = checkout;
  const head = await git(place, ["rev-parse", "HEAD"]);
  for (const tip of new Set([head, await tipOf(place, branch) ?? head])) {
    if (isAccountedFor(work, notes.fork, tip) || await isInBase(place, lender.baseTip, notes.fork, tip)) continue;
    return { kept: `it has commits that are not in ${base}` };
  }
  return await appraise(checkout);
}

/** Whether the commits from `fork` to `tip` are none, or are the change that has landed. */
export function isAccountedFor({ change, hasLanded }: Work, fork: string | undefined, tip: string): boolean {
  return tip === fork || (hasLanded && tip === change?.tip);
}

/** Whether the base has the commits from `fork` to `tip`, or all that they change. */
export async function isInBase(
  place: GitPlace,
  baseTip: string | undefined,
  fork: string | undefined,
  tip: string,
): Promise<boolean> {
  if (!baseTip) return false;
  if (await isAncestor(place, tip, baseTip)) return true;
  if (!fork || !await isAncestor(place, fork, tip)) return false;
  const merged = await mergeTrees(place, { fork, tip }, baseTip);
  return !merged.conflicts && merged.tree === await treeOf(place, baseTip);
}
