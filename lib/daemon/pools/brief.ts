import { oneLine, plainText, quoted } from "../../protocol/text.ts";
import { notesOf } from "../board/history.ts";
import { idsOf, type TaskRow, termsOf } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";

/** Characters of prerequisites' results in one brief. A task that waits on thousands must still fit a prompt. */
const RESULTS_MAX_CHARS = 256 * 1024;
const RESULTS_MAX = 200;

/** All that a worker needs to know of a task, as Markdown. Others' words are quoted, so they cannot open a section. */
export function briefOf(store: Store, row: TaskRow): string {
  const parts = [`# Task ${row.id}: ${oneLine(row.title)}`];
  if (row.detail.trim()) parts.push(plainText(row.detail).trim());
  const { accept = [] } = termsOf(row);
  if (accept.length > 0) parts.push("## Acceptance criteria", accept.map((line) => `- ${oneLine(line)}`).join("\n"));
  const notes = notesOf(store, row.id);
  if (notes.length > 0) parts.push("## Notes", ...notes.map(({ who, text }) => `${oneLine(who)}:\n${quoted(text)}`));
  if (row.after) parts.push("## Results of the tasks before it", ...resultsOf(store, idsOf(row.after)));
  if (row.reason) parts.push("## Why the last attempt failed", quoted(row.reason));
  return `${parts.join("\n\n")}\n`;
}

function resultsOf(store: Store, ids: number[]): string[] {
  const parts: string[] = [];
  let chars = 0;
  for (const id of ids) {
    if (chars >= RESULTS_MAX_CHARS || parts.length >= RESULTS_MAX) {
      return [...parts, `${ids.length - parts.length} more are left out. \`roost task show ID\` gives each.`];
    }
    const { title, result } = store.get<TaskRow>("SELECT title, result FROM tasks WHERE id = ?", id)!;
    parts.push(`Task ${id}: ${oneLine(title)}${result?.trim() ? `\n${quoted(result)}` : ""}`);
    chars += parts.at(-1)!.length;
  }
  return parts;
}
