import type { LandedChange } from "../protocol/gate.ts";
import { isInBase } from "./appraise.ts";
import { trailerOf } from "./commit_message.ts";
import { type Commit, mergeTrees, readCommits, treeOf } from "./trees.ts";
import type { GitPlace } from "./run_git.ts";

/** The base's latest commits, whose messages tell of a change that was rebased, amended or reverted. */
const COMMITS_READ = 500;
const NAMED_MAX = 5;

/** Why a task cannot go on from the commit `baseTip`, if that lacks what its prerequisites have landed. */
export async function lackingText(
  place: GitPlace,
  base: string,
  baseTip: string,
  { task, needs = [] }: { task: number; needs?: LandedChange[] },
): Promise<string | undefined> {
  const lacking = (await lackingChanges(place, baseTip, needs)).slice(0, NAMED_MAX);
  if (lacking.length === 0) return undefined;
  const names = lacking.map(({ task, tip }) => `task ${task} (${tip.slice(0, 10)})`).join(", ");
  return `${base} lacks the change of ${names}, which this task waits on. It landed on another branch, or has ` +
    `been removed since.\nMerge or cherry-pick it, or go without it by \`roost task edit ${task} --remove-after ID\``;
}

/** Those of the changes that have landed once, here or on another branch, and that the commit `baseTip` is without. */
async function lackingChanges(
  place: GitPlace,
  baseTip: string,
  changes: LandedChange[],
): Promise<LandedChange[]> {
  // Nothing can have reverted the newest commit.
  if (changes.every(({ tip }) => tip === baseTip)) return [];
  const recent = await readCommits(place, [baseTip], COMMITS_READ);
  const isReverted = (id: string): boolean =>
    recent.some((commit) => commit.message.includes(`This reverts commit ${id}`) && !isReverted(commit.id));
  const has = async ({ task, fork, tip }: LandedChange): Promise<boolean> => {
    if (recent.some(({ id }) => id === tip) && !isReverted(tip)) return true;
    // The user's `git gc` may have pruned a commit that no branch has, which leaves only the trailer to go by.
    const [landed] = await readCommits(place, [`${tip}^!`]).catch(() => []);
    // Another board's task may have the same id, but hardly the same date too.
    const isCopy = ({ message, author }: Commit): boolean =>
      message.split("\n").includes(trailerOf(task)) &&
      (!landed || author.GIT_AUTHOR_DATE === landed.author.GIT_AUTHOR_DATE);
    if (recent.some((commit) => isCopy(commit) && !isReverted(commit.id))) return true;
    if (!landed) return false;
    if (!isReverted(tip)) return await isInBase(place, baseTip, fork, tip);
    const merged = await mergeTrees(place, { fork, tip }, baseTip);
    return !merged.conflicts && merged.tree === await treeOf(place, baseTip);
  };
  const lacking: LandedChange[] = [];
  for (const change of changes) if (!await has(change)) lacking.push(change);
  return lacking;
}
