/** What roost writes in a pull request, and how it words the answers for a worker. */
import type { Review } from "../protocol/review.ts";
import type { Task } from "../protocol/shapes.ts";
import { oneLine, plainText, quoted } from "../protocol/text.ts";
import type { Remark } from "./feedback.ts";

/** GitHub takes 65,536 characters in a body. */
const PART_MAX_CHARS = 10_000;
const REMARK_MAX_CHARS = 65_536;
const WORD_JOINER = "\u2060";

/** Text that mentions nobody, closes no issue, loads no picture and hides nothing after it. */
function inert(text: string): string {
  return plainText(text).trim().slice(0, PART_MAX_CHARS).toWellFormed()
    .replace(
      /#(?=\d)|@(?=\w)|\bGH-(?=\d)|\/(?:issues|pull)\/(?=\d)|!(?=\[)|<(?=[!/?a-z])|&(?=#|\w+;)/gi,
      `$&${WORD_JOINER}`,
    );
}

export function pullBody(task: Task, passed: string[], review: Review | null): string {
  const section = (title: string, body: string): string => body.trim() && `## ${title}\n\n${quoted(inert(body))}`;
  const items = (lines: string[]): string => lines.map((line) => `- ${oneLine(line)}`).join("\n");
  const approval = review?.outcome === "approved" ? [`Approved by the reviewer ${review.by}: ${review.reason}`] : [];
  return [
    task.issue && `Closes ${task.issue.replace(/^https?:\/\/[^/]+\/(.+)\/issues\//, "$1#")}`,
    section("Task", `${task.title}\n\n${task.detail}`),
    section("Acceptance criteria", items(task.accept ?? [])),
    section("The worker's summary", task.result ?? ""),
    section("Checks", items([...passed.map((command) => `Passed: ${command}`), ...approval]) || "None were run"),
    `Opened by roost for its task ${task.id}.`,
  ].filter(Boolean).join("\n\n");
}

export function remarkText({ author, place, requestsChanges, body }: Remark): string {
  const deed = requestsChanges ? "requests changes" : place ? `comments on ${oneLine(place)}` : "comments";
  // A comment in HTML is not shown on GitHub, so its author may not know of it. In code, it is shown.
  const shown = body.slice(0, REMARK_MAX_CHARS).toWellFormed()
    .replace(/(```.*?```|`[^`\n]+`)|<!--.*?-->/gs, (_, code = "") => code);
  return `${author} ${deed}${shown.trim() ? `:\n${quoted(shown)}` : "."}`;
}

export function failureText(name: string, output: string): string {
  return `The check "${oneLine(name)}" has failed${
    output.trim() ? `:\n${quoted(output)}` : ", and its log cannot be read."
  }`;
}
