/** A pull request's branch, which only ever moves forward, and to which other people may add. */
import type { Change, Checkout } from "../protocol/gate.ts";
import type { Opened } from "../protocol/pull.ts";
import { combine, type Combined } from "./combine.ts";
import { type Committer, isAncestor, refOf, tipOf } from "./repository.ts";
import { git, type GitPlace, tryGit } from "./run_git.ts";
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

/** The work that `commit` has beyond `base`, on top of the base's commit `onto` instead. */
async function movedOnto(place: GitPlace, commit: string, base: string, onto: string): Promise<Merged> {
  const fork = await git(place, ["merge-base", commit, base]);
  return fork === onto ? { tree: await treeOf(place, commit) } : await mergeTrees(place, { fork, tip: commit }, onto);
}

/**
 * The commit `own` with what other people have added to the branch since `basis`. What they have only merged in from the
 * base is not theirs, and the base may have undone it since.
 */
async function withOthersWork(
  place: GitPlace,
  { basis, head, base }: Record<"basis" | "head" | "base", string>,
  own: string,
): Promise<Merged> {
  const shared = await git(place, ["merge-base", head, base]);
  const fork = await scratchCommit(place, (await movedOnto(place, basis, base, shared)).tree, shared);
  return await mergeTrees(place, { fork, tip: await scratchCommit(place, head, fork) }, own);
}

/**
 * The commit that the branch is to have next: the change on top of `onto`, with all that others have added.
 *
 * @param branch The task's own branch.
 * @param head Where the pull request's branch is, if it exists.
 */
export async function nextHead(
  place: Committer,
  change: Change,
  onto: string,
  { task, branch, opened, head }: { task: number; branch: string; opened: Opened | null; head: string | undefined },
): Promise<Combined> {
  if (head && opened?.tip === change.tip) {
    return { kind: "candidate", commit: head, tree: await treeOf(place, head), basis: opened.basis };
  }
  const own = await combine(place, change, onto, task);
  if (own.kind !== "candidate") return own;
  if (!head) return { ...own, basis: own.commit };
  const basis = opened?.basis ?? await firstPushOf(place, branch, head);
  const { tree, conflicts } = basis && !await isAncestor(place, head, change.tip)
    ? await withOthersWork(place, { basis, head, base: onto }, own.commit)
    : own as Merged;
  if (conflicts) return { kind: "conflict", files: [...conflicts.keys()], theirs: head };
  const hasBase = await isAncestor(place, onto, head);
  if (hasBase && tree === await treeOf(place, head)) {
    return { kind: "candidate", commit: head, tree, basis: own.commit };
  }
  const { message, author } = (await readCommits(place, [`${own.commit}^!`]))[0]!;
  const args = ["commit-tree", ...place.signs ? ["-S"] : [], "-p", head, ...hasBase ? [] : ["-p", onto], tree];
  const commit = await git(place, args, { input: message, variables: author, signs: place.signs, durable: true });
  return { kind: "candidate", commit, tree, basis: own.commit };
}

/** What roost pushed to a branch whose pull request it has no record of, as when GitHub's answer was lost. */
async function firstPushOf(place: GitPlace, branch: string, head: string): Promise<string | undefined> {
  const { basis } = await readTaskRefs(place, branch);
  return basis && await isAncestor(place, basis, head) ? basis : undefined;
}

/**
 * Commits the pull request's work on the task's own branch, as the user might by hand, so that the next worker sees
 * what others have added. Returns false if it does not fit there, or if the user has commits of their own there.
 *
 * @param change What the pull request had before it was pushed to.
 */
export async function takeOthersWork(
  place: Committer,
  { branch, base }: Checkout,
  change: Change,
  head: string,
): Promise<boolean> {
  const { branch: tip, checkedOutIn } = await readTaskRefs(place, branch);
  if (!tip || checkedOutIn) return false;
  const shared = await git(place, ["merge-base", head, refOf(base)]);
  const fork = await isAncestor(place, change.fork, shared) ? shared : change.fork;
  const { tree, conflicts } = await movedOnto(place, head, refOf(base), fork);
  if (conflicts) return false;
  const hasFork = await isAncestor(place, fork, tip);
  if (hasFork && tree === await treeOf(place, tip)) return true;
  if (tip !== change.tip) return false;
  const [last] = await readCommits(place, [`${head}^!`]);
  const options = { input: last!.message, variables: last!.author, durable: true };
  const parents = ["-p", tip, ...hasFork ? [] : ["-p", fork]];
  const commit = await git(place, ["commit-tree", "--no-gpg-sign", ...parents, tree], options);
  await git(place, ["update-ref", "-m", "roost: take commits from the pull request", refOf(branch), commit, tip]);
  return true;
}

/** The trailers that credit all but the first author of a pull request, whose commits a squash makes into one. */
export async function coAuthorsOf(place: GitPlace, onto: string, head: string): Promise<string[]> {
  const commits = (await readCommits(place, [head, `^${onto}`])).filter(({ parents }) => parents.length === 1);
  const authors = commits.reverse().map(({ author }) => `${author.GIT_AUTHOR_NAME} <${author.GIT_AUTHOR_EMAIL}>`);
  return [...new Set(authors)].slice(1).map((author) => `Co-authored-by: ${author}`);
}

/** The base's commit before a merge that ended in `commit`. A merge by rebase puts a copy of each commit of `head` there. */
export async function baseBefore(place: GitPlace, commit: string, head: string): Promise<string> {
  const marksOf = async (...range: string[]): Promise<string[]> =>
    (await tryGit(place, ["rev-list", "--no-commit-header", "--format=%at %ae %s", ...range, "--"])).stdout.split("\n")
      .filter(Boolean);
  const own = await marksOf("--no-merges", head, `^${commit}`);
  const landed = await marksOf("--first-parent", `--max-count=${own.length + 1}`, commit);
  const copies = landed.findIndex((mark) => !own.includes(mark));
  return await git(place, ["rev-parse", `${commit}~${Math.max(1, copies)}`]);
}
