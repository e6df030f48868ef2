import type { Change } from "../protocol/gate.ts";
import { isRoostsCommit, trailerOf, withTrailer } from "./commit_message.ts";
import { hidesMore } from "./own_history.ts";
import type { RawPath } from "./raw_path.ts";
import { type Committer, isAncestor } from "./repository.ts";
import { fieldsOf, git, type GitPlace } from "./run_git.ts";
import { type Commit, commitsBetween, diffTrees, mergeTrees, treeOf } from "./trees.ts";

/** A change on top of another commit. */
export type Combined =
  | { kind: "candidate"; commit: string; tree: string; basis?: string }
  /** `onto` has all of the change already. */
  | { kind: "contained"; tree: string }
  /** `onto` has the change's commits and has altered their work since, which applying it again would undo. */
  | { kind: "altered" }
  /** With `theirs`, the conflict is with that commit of its pull request, and not with `onto`. */
  | { kind: "conflict"; files: RawPath[]; theirs?: string };

/**
 * Builds the one commit that puts a change on top of `onto`. It touches no branch and no file, so a crash costs nothing.
 *
 * Several commits of a worker's own are kept behind a merge commit, but only while `onto` descends from the fork.
 * Otherwise they would bring back the commits that the user has removed from the base. Where the user signs commits,
 * those of a confined worker, which has no key, are made again as one. So are commits that hold more than the change,
 * as when a later one removes a secret.
 *
 * @param task The commit gets this task's trailer, if one is given.
 */
export async function combine(place: Committer, change: Change, onto: string, task?: number): Promise<Combined> {
  const { fork, tip } = change;
  const needsMerge = onto !== fork && tip !== fork;
  const [commits, ontoTree, changes, merged, isMerged] = await Promise.all([
    commitsBetween(place, fork, tip),
    onto === fork ? undefined : treeOf(place, onto),
    // On its fork the change's difference tells as much as that tree would, and the queue asks for it next.
    onto === fork ? diffTrees(place, fork, tip) : undefined,
    needsMerge ? mergeTrees(place, change, onto) : undefined,
    needsMerge && isAncestor(place, tip, onto),
  ]);
  if (isMerged && (merged!.conflicts || merged!.tree !== ontoTree)) return { kind: "altered" };
  if (merged?.conflicts) return { kind: "conflict", files: [...merged.conflicts.keys()] };
  const tree = merged?.tree ?? commits[0]?.tree ?? ontoTree ?? await treeOf(place, onto);
  if (changes ? changes.length === 0 || commits.length === 0 : tree === ontoTree) return { kind: "contained", tree };

  const own = commits.filter(({ parents }) => parents.length === 1);
  const only = own.length === 1 || own.every(isRoostsCommit) ? own[0] : undefined;
  const draft = only?.message ?? change.message;
  const isMarked = task === undefined || draft.trimEnd().endsWith(trailerOf(task));
  const mayKeep = !place.signs || await areSigned(place, commits);
  if (mayKeep && commits.length === 1 && only?.parents[0] === onto && isMarked) {
    return { kind: "candidate", commit: tip, tree };
  }

  const keepsCommits = mayKeep && !only && await isAncestor(place, fork, onto) &&
    (task === undefined || !await hidesMore(place, commits, await diffTrees(place, fork, tip)));
  const args = ["commit-tree", ...place.signs ? ["-S"] : [], "-p", onto, ...keepsCommits ? ["-p", tip] : [], tree];
  const input = isMarked ? draft : withTrailer(draft, task);
  const commit = await git(place, args, { input, variables: only?.author, signs: place.signs, durable: true });
  return { kind: "candidate", commit, tree };
}

async function areSigned(place: GitPlace, commits: Commit[]): Promise<boolean> {
  const records = fieldsOf(
    await git(place, ["rev-list", "--no-walk", "--header", ...commits.map(({ id }) => id), "--"]),
  );
  return records.every((record) => /^gpgsig/m.test(record));
}
