/** A pull request's branch, which only ever moves forward, and to which other people may add. */
import type { Change } from "../protocol/gate.ts";
import type { Opened } from "../protocol/pull.ts";
import { combine, type Combined } from "./combine.ts";
import { namesOf } from "./raw_path.ts";
import { type Committer, isAncestor, refOf, tipOf } from "./repository.ts";
import { git, type GitPlace } from "./run_git.ts";
import { readTaskRefs } from "./task_refs.ts";
import { type Merged, mergeTrees, readCommits, scratchCommit, treeOf } from "./trees.ts";
import { fetchBase, RemoteRefusal } from "./upstream.ts";

/** The commit that a remote's branch is at now, or undefined if it has no such branch. */
export async function fetchHead(place: GitPlace, remote: string, branch: string): Promise<string | undefined> {
  const tracking = `remotes/${remote}/${branch}`;
  try {
    await fetchBase(place, tracking, { remote, branch });
  } catch (error) {
    if (error instanceof RemoteRefusal && error.message.includes("couldn't find remote ref")) return undefined;
    throw error;
  }
  return await tipOf(place, tracking);
}

/** `onto` with what other people have added to the branch, which is now at `head`. */
async function withOthersWork(place: GitPlace, basis: string, head: string, onto: string): Promise<Merged> {
  return await mergeTrees(place, { fork: basis, tip: await scratchCommit(place, head, basis) }, onto);
}

/**
 * The commit that the branch is to have next: the change on top of `onto`, with all that others have added.
 *
 * @param head Where the branch is, if it exists.
 */
export async function nextHead(
  place: Committer,
  change: Change,
  onto: string,
  { task, opened, head }: { task: number; opened: Opened | null; head: string | undefined },
): Promise<Combined> {
  if (head && opened?.tip === change.tip) {
    return { kind: "candidate", commit: head, tree: await treeOf(place, head), basis: opened.basis };
  }
  const own = await combine(place, change, onto, task);
  if (own.kind !== "candidate") return own;
  if (!head) return { ...own, basis: own.commit };
  const { tree, conflicts } = opened ? await withOthersWork(place, opened.basis, head, own.commit) : own as Merged;
  if (conflicts) {
    throw new Error(
      `Commits that somebody added to its pull request conflict with the new work in ${namesOf([...conflicts.keys()])}`,
    );
  }
  const hasBase = await isAncestor(place, onto, head);
  if (hasBase && tree === await treeOf(place, head)) {
    return { kind: "candidate", commit: head, tree, basis: own.commit };
  }
  const { message, author } = (await readCommits(place, [`${own.commit}^!`]))[0]!;
  const args = ["commit-tree", ...place.signs ? ["-S"] : [], "-p", head, ...hasBase ? [] : ["-p", onto], tree];
  const commit = await git(place, args, { input: message, variables: author, signs: place.signs, durable: true });
  return { kind: "candidate", commit, tree, basis: own.commit };
}

/**
 * Commits what others have added to the pull request on the task's own branch, as the user might by hand, so that the
 * next worker sees it. Returns false if it does not fit there.
 */
export async function takeOthersWork(place: Committer, branch: string, basis: string, head: string): Promise<boolean> {
  const { branch: tip, checkedOutIn } = await readTaskRefs(place, branch);
  if (!tip || checkedOutIn) return false;
  const { tree, conflicts } = await withOthersWork(place, basis, head, tip);
  if (conflicts) return false;
  if (tree === await treeOf(place, tip)) return true;
  const [last] = await readCommits(place, [`${head}^!`]);
  const options = { input: last!.message, variables: last!.author, durable: true };
  const commit = await git(place, ["commit-tree", "--no-gpg-sign", "-p", tip, tree], options);
  await git(place, ["update-ref", "-m", "roost: take commits from the pull request", refOf(branch), commit, tip]);
  return true;
}
