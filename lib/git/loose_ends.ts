/** Signs that a change is not all of its worker's work, or not only that. Each is a reason for the user to look. */
import { pullBranchStem, TASK_BRANCH_PREFIX } from "../protocol/gate.ts";
import { isInBase } from "./appraise.ts";
import type { Conflict } from "./checkout_notes.ts";
import { writtenAt } from "./ignored_work.ts";
import { dirtyWorktreesOf } from "./linked_worktrees.ts";
import { unfilteredAmong } from "./mirror.ts";
import { namesOf, type RawPath, statAt, toRaw } from "./raw_path.ts";
import { refOf } from "./repository.ts";
import { hasSecretName } from "./screen.ts";
import { type Snapshot, withSnapshot } from "./snapshot.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { type Commit, type Difference, diffTrees, idOf } from "./trees.ts";

/** `doubt a, b`, or nothing if there are no names. */
export function concernAbout(doubt: string, names: RawPath[]): string[] {
  return names.length > 0 ? [`${doubt} ${namesOf(names)}`] : [];
}

/** What only the checkout can tell about the files of a snapshot. `untouched` are its conflicts that are as roost left them. */
export async function doubtsAbout(
  checkout: TaskCheckout,
  snapshot: Snapshot,
  changes: Difference[],
  untouched: Conflict[],
): Promise<string[]> {
  const rewritten = snapshot.untracked.filter(({ path, before, after }) => before !== after && !hasSecretName(path));
  const unwatched = new Set(snapshot.unwatched);
  const doubts: [string, RawPath[]][] = [
    ["A conflict was settled by dropping one side's change to", untouched.map(({ path }) => path)],
    ["It includes files that setup wrote and the worker then changed:", snapshot.changedByproducts],
    ["It includes files that setup wrote, which the worker moved or had git track:", setupsFilesIn(checkout, changes)],
    [
      "It includes edits that the worker had hidden from git:",
      changes.map(({ path }) => path).filter((path) => unwatched.has(path)),
    ],
    [
      "The worker took these out of git and then wrote them anew, and they stay out:",
      rewritten.map(({ path }) => path),
    ],
    [
      "The host lacks the git filter that you have for these, so they are stored as they were written:",
      await unfilteredAmong(checkout.lender, snapshot.staged, changes),
    ],
  ];
  return doubts.flatMap(([doubt, paths]) => concernAbout(doubt, paths));
}

export const isStash = (ref: string): boolean => ref === "refs/stash";

/** The work that the checkout holds and `tip` does not. */
export async function workLeftOut(checkout: TaskCheckout, stray: string[], tip: string): Promise<string[]> {
  return [
    ...stray.some(isStash) ? ["The worker left a stash in its checkout, which may be part of its work"] : [],
    ...concernAbout("The worker left commits that are not in the change, on", await workBeside(checkout, stray, tip)),
    ...concernAbout("The worker left uncommitted work in another worktree:", await dirtyWorktreesOf(checkout)),
  ];
}

/** The new files that are setup's all the same: ignored ones that git has come to track, and moved or copied ones. */
function setupsFilesIn({ path: top, notes }: TaskCheckout, changes: Difference[]): RawPath[] {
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
async function workBeside({ place, notes }: TaskCheckout, stray: string[], tip: string): Promise<RawPath[]> {
  const beside: RawPath[] = [];
  for (const name of stray.filter((name) => name.startsWith(refOf("")) || !name.startsWith("refs/"))) {
    if (!await isInBase(place, tip, notes.fork, name)) beside.push(toRaw(name.replace(refOf(""), "")));
  }
  return beside;
}
