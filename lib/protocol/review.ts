/** Reviews of a task's change, by a reviewer in the gate or by the user. */
import type { AgentLaunch } from "./launch.ts";
import { oneLine } from "./text.ts";

/** The user decides once a reviewer has rejected a task this often. */
export const REVIEW_ROUNDS_MAX = 3;
export const COMMENTS_MAX = 200;

/** A shell line or an agent. An agent's sandbox does not depend on whether the worker has one. */
export type Reviewer = { command: string } | { agent: AgentLaunch; isConfined: boolean };

export interface LineComment {
  file: string;
  /** Counts from 1, in the file as the change leaves it. */
  line: number;
  text: string;
}

/** What a reviewer made of one commit. */
export interface Review {
  commit: string;
  /** The agent's name, or `command`. */
  by: string;
  /** `undecided`: it gave no verdict, and `reason` says how it ended. */
  outcome: "approved" | "rejected" | "undecided";
  reason: string;
  comments: LineComment[];
}

/** Whether the verdict beside a diff is on the change that it shows. A done task shows its tip as that landed. */
export function isReviewCurrent(
  { task, commit, tip, review }: {
    task: { state: string };
    commit: string | null;
    tip: string | null;
    review: Review | null;
  },
): boolean {
  return review?.commit === (task.state === "done" ? tip : commit);
}

/** `text`, followed by an item for each comment. */
export function withComments(text: string, comments: readonly LineComment[] = []): string {
  const items = comments.map(({ file, line, text }) =>
    `- ${oneLine(file)}:${line}: ${text.trim().replaceAll("\n", "\n  ")}`
  );
  return [text.trim(), items.join("\n")].filter(Boolean).join("\n\n");
}
