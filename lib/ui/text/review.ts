import type { TaskDiff } from "../../protocol/ops/gate.ts";
import { isReviewCurrent, type Review, withComments } from "../../protocol/review.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import { whyItWaits } from "./patch_text.ts";
import { bold, dim, green, red, yellow } from "./style.ts";
import { indented } from "./text.ts";

const SUMMARY_MAX_CHARS = 2000;
const PAINTS = { approved: green, rejected: red, undecided: yellow };

/** What stands beside a diff: why it waits, its criteria, the worker's summary and what the gate has found. */
export function reviewSections(diff: TaskDiff): string[] {
  const { task, commit, passed, review } = diff;
  const section = (title: string, body: string): string => body.trim() && `${bold(title)}\n${body}`;
  const summary = task.result ?? "";
  const reason = whyItWaits({ task, review });
  return [
    reason ? yellow(indented(reason)) : "",
    section("Acceptance criteria", (task.accept ?? []).map((line) => `  - ${oneLine(line)}`).join("\n")),
    section("Summary", indented(summary.length > SUMMARY_MAX_CHARS ? excerpt(summary, SUMMARY_MAX_CHARS) : summary)),
    commit
      ? section("Checks", passed.map((command) => `  ${green("passed")} ${excerpt(command, 200)}`).join("\n"))
      : "",
    review ? verdictSection(review, isReviewCurrent(diff)) : "",
  ].filter(Boolean);
}

function verdictSection({ by, outcome, commit, reason, comments }: Review, isCurrent: boolean): string {
  const age = isCurrent ? "" : dim(`, on the earlier commit ${commit.slice(0, 10)}`);
  return `${bold(`Review by ${oneLine(by)}`)} ${PAINTS[outcome](outcome)}${age}\n${
    indented(withComments(reason, comments))
  }`;
}
