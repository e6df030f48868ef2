/** Signs that a change is not all of its worker's work, or not only that. Each is a reason for the user to look. */
import { pullBranchStem, TASK_BRANCH_PREFIX } from "../protocol/gate.ts";
import { isInBase } from "./appraise.ts";
import { writtenAt } from "./ignored_work.ts";
import { namesOf, type RawPath, statAt, toRaw } from "./raw_path.ts";
import { refOf } from "./repository.ts";
import { withSnapshot } from "./snapshot.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { type Commit, type Difference, diffTrees, idOf } from "./trees.ts";

/** `doubt a, b`, or nothing if there are no names. */
export function concernAbout(doubt: string, names: RawPath[]): string[] {
  return names.length > 0 ? [`${doubt} ${namesOf(names)}`] : [];
}

/** The new files that are setup's all the same: ignored ones that git has come to track, and moved or copied ones. */
export function setupsFilesIn({ path: top, notes }: TaskCheckout, changes: Difference[]): RawPath[] {
  const ignored = new Set(notes.ignoredAfterSetup);
  const contents = new Set(
    notes.byproducts.flatMap(({ before, after }) => before === null && after ? idOf(after) : []),
  );
  if (ignored.size + contents.size === 0) return [];
  return changes.filter(({ path, before, after }) => {
    if (before !== null) return false;
    if (ignored.has(path) || (contents.has(idOf(after!)) && statAt(top, path)?.size)) return true;
    const isInIgnoredFolder = path.matchAll(/\//g).some(({ index }) => ignored.has(path.slice(0, index + 1)));
    return isInIgnoredFolder && writtenAt(statAt(top, path)) <= notes.setUpAt;
  }).map(({ path }) => path);
}

/** The files that a hook has put into the commit `tip`, or taken out of it, otherwise than the checkout has them. */
export async function restagedByHook(checkout: TaskCheckout, stagedTree: string, tip: string): Promise<RawPath[]> {
  const { place } = checkout;
  const [byHook, unlike] = await Promise.all([
    diffTrees(place, stagedTree, tip),
    withSnapshot(checkout, [], ({ tree }) => diffTrees(place, tip, tree)),
  ]);
  const paths = new Set(byHook.map(({ path }) => path));
  return unlike.map(({ path }) => path).filter((path) => paths.has(path));
}

/** The user's branches and tags whose commits are among the task's own. Its pull request's branch is not the user's. */
export function usersRefsIn({ lender, branch }: TaskCheckout, commits: Commit[]): RawPath[] {
  const ids = new Set(commits.map(({ id }) => id));
  const ownMarks = [`/${TASK_BRANCH_PREFIX}`, toRaw(`/${pullBranchStem(branch)}`)];
  return lender.refs.map((ref) => ref.split(" ") as [string, string]).filter(([id, name]) =>
    ids.has(id) && !ownMarks.some((mark) => name.includes(mark))
  )
    .map(([, name]) => name.replace(/^refs\/\w+\//, ""));
}

/** Those of the stray branches and commits that change something which `tip` does not. */
export async function workBeside({ place, notes }: TaskCheckout, stray: string[], tip: string): Promise<RawPath[]> {
  const beside: RawPath[] = [];
  for (const name of stray.filter((name) => name.startsWith(refOf("")) || !name.startsWith("refs/"))) {
    if (!await isInBase(place, tip, notes.fork, name)) beside.push(toRaw(name.replace(refOf(""), "")));
  }
  return beside;
}
