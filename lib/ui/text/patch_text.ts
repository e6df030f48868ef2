/** What a terminal and a page both say of a patch. */
import type { TaskDiff } from "../../protocol/ops/gate.ts";
import { withComments } from "../../protocol/review.ts";
import { oneLine } from "../../protocol/text.ts";

/** Controls and marks that reorder text, but not a tab or the line ends LF and CRLF. */
// deno-lint-ignore no-control-regex
const HIDDEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/** Control characters are spelled out, not dropped: a reviewer should see them. */
export function spelledOut(text: string): string {
  return text.replace(HIDDEN, (char) => `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`);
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
