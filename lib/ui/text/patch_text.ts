/** What a terminal and a page both say of a patch. */
import type { TaskDiff } from "../../protocol/ops/gate.ts";
import { withComments } from "../../protocol/review.ts";
import { oneLine } from "../../protocol/text.ts";

/** Controls and marks that reorder text or cannot be seen, but not a tab, LF, CRLF or the joiners that scripts need. */
const HIDDEN = /(?![\t\n\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}\u2028\u2029]/gu;

export function codePointOf(char: string): string {
  return `<U+${char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** Control characters are spelled out, not dropped: a reviewer should see them. */
export function spelledOut(text: string): string {
  return text.replace(HIDDEN, codePointOf);
}

/** Says how to read the rest of a patch that was cut. */
export function cutNote({ fork, commit, worktree }: TaskDiff): string {
  const way = commit
    ? `For all of it: git diff ${fork!.slice(0, 12)} ${commit.slice(0, 12)}`
    : `The rest is in ${worktree}`;
  return oneLine(`The patch is cut here. ${way}`);
}

/** Why a task in review needs the user, without the reviewer's words, which are shown beside it. */
export function whyItWaits({ task, review }: Pick<TaskDiff, "task" | "review">): string {
  const words = review ? `: ${withComments(review.reason, review.comments)}` : "";
  const reason = task.state === "review" && task.reason || "";
  return words && reason.endsWith(words) ? reason.slice(0, -words.length) : reason;
}
