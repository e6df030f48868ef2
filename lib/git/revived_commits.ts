/**
 * If the user rewrites the base and a worker then pulls it, git keeps the removed commits that the task stood on: a
 * merge has them as they were, and a rebase makes copies. They would pass for the worker's own, and land again.
 */
import { excerpt } from "../protocol/text.ts";
import { recentTipsOf } from "./repository.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { type Commit, readCommits } from "./trees.ts";

/**
 * What the worker must do about commits that its pull has brought back, if there are any.
 *
 * @param pulled The commit of the base that the worker took in.
 * @param commits The checkout's commits since that one, the newest first.
 */
export async function findRevivedProblem(
  { place, lender, notes, base }: TaskCheckout,
  pulled: string,
  commits: Commit[],
): Promise<string | undefined> {
  const [baseTip = pulled, ...earlierTips] = await recentTipsOf(lender.place, base);
  const removed = await readCommits(place, [notes.fork, ...earlierTips, `^${baseTip}`, `^${pulled}`]);
  // A copy keeps the author, the date and the message.
  const originOf = ({ author, message }: Commit): string => JSON.stringify([author, message.trim()]);
  const origins = new Set(removed.map(originOf));
  const newest = commits.find((commit) => origins.has(originOf(commit)));
  if (!newest) return undefined;
  const subject = excerpt(newest.message.split("\n")[0]!, 80);
  return `The branch has brought back a commit that was removed from ${base}: "${subject}". Keep only your own ` +
    `commits, such as with: git rebase --onto ${pulled.slice(0, 10)} ${newest.id.slice(0, 10)}`;
}
