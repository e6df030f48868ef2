import type { Why } from "../../protocol/feed_events.ts";
import { oneLine, plainText, quoted } from "../../protocol/text.ts";
import { happeningsOf, notesOf } from "../board/history.ts";
import { idsOf, type TaskRow, termsOf } from "../board/task_row.ts";
import { forAgents } from "../board/unapproved.ts";
import type { Store } from "../store/store.ts";

/** Characters of prerequisites' results in one brief. A task that waits on thousands must still fit a prompt. */
const RESULTS_MAX_CHARS = 256 * 1024;
const RESULTS_MAX = 200;
/** What the history calls the fields that {@link headOf} shows. */
const HEAD_FIELDS = ["title", "detail", "accept"];

/** All that a worker needs to know of a task, as Markdown. Others' words are quoted, so they cannot open a section. */
export function briefOf(store: Store, row: TaskRow): string {
  const parts = [requestOf(store, row)];
  if (row.reason) parts.push("## Why the last attempt failed", quoted(row.reason));
  return `${parts.join("\n\n")}\n`;
}

/** The part of a brief that its reviewer needs too. */
export function requestOf(store: Store, row: TaskRow): string {
  return [headOf(row), ...notesPart(store, row, "## Notes", 0), ...resultsPart(store, row)].join("\n\n");
}

/** What the task asks for. */
export function headOf(row: TaskRow): string {
  const parts = [`# Task ${row.id}: ${oneLine(row.title)}`];
  if (row.detail.trim()) parts.push(plainText(row.detail).trim());
  const { accept = [] } = termsOf(row);
  if (accept.length > 0) parts.push("## Acceptance criteria", accept.map((line) => `- ${oneLine(line)}`).join("\n"));
  return parts.join("\n\n");
}

/** What an agent has yet to hear that knows the task's history up to the entry `heard`. */
export function newsOf(store: Store, row: TaskRow, heard: number): string {
  const happenings = happeningsOf(store, row, heard);
  const edited = happenings.flatMap(({ why, text }) => why === "edit" ? text!.split(", ") : []);
  const parts = [...returnPart(happenings)];
  if (edited.some((field) => HEAD_FIELDS.includes(field))) parts.push("## The task now reads", quoted(headOf(row)));
  parts.push(...notesPart(store, row, "## New notes", heard));
  if (edited.includes("after")) parts.push(...resultsPart(store, row));
  return parts.join("\n\n");
}

/** Why the task is not done. A failure matters more than an interruption of the attempt that was to mend it. */
function returnPart(happenings: ReturnType<typeof happeningsOf>): string[] {
  const latest = (...whys: Why<"task">[]): typeof happenings[number] | undefined =>
    happenings.find(({ why, text }) => whys.includes(why) && (text || why === "back"));
  const [setback, stop] = [latest("retry", "fail", "back"), latest("release", "revoke", "drop")];
  const parts: string[] = [];
  if (setback?.why === "back") parts.push("The user has reviewed the work, and sent it back with a note.");
  else if (setback) parts.push("## Why the last attempt failed", quoted(setback.text!));
  const wasTaken = happenings.some(({ why }) => why === "take");
  if (wasTaken) {
    parts.push("The user took the task over meanwhile, and has handed it back. Look for their changes first.");
  }
  if (stop) parts.push(wasTaken ? "## Why it was handed back" : "## Why the work was interrupted", quoted(stop.text!));
  return parts;
}

function notesPart(store: Store, row: TaskRow, heading: string, since: number): string[] {
  const notes = notesOf(store, row.id, since);
  return notes.length > 0 ? [heading, ...notes.map(({ who, text }) => `${oneLine(who)}:\n${quoted(text)}`)] : [];
}

function resultsPart(store: Store, row: TaskRow): string[] {
  return row.after ? ["## Results of the tasks before it", ...resultsOf(store, idsOf(row.after))] : [];
}

function resultsOf(store: Store, ids: number[]): string[] {
  const parts: string[] = [];
  const sql = "SELECT title, result, hold, stage, terms FROM tasks WHERE id = ?";
  let chars = 0;
  for (const id of ids) {
    if (chars >= RESULTS_MAX_CHARS || parts.length >= RESULTS_MAX) {
      return [...parts, `${ids.length - parts.length} more are left out. \`roost task show ID\` gives each.`];
    }
    const { title, result } = forAgents(store.get<TaskRow>(sql, id)!);
    parts.push(`Task ${id}: ${oneLine(title)}${result?.trim() ? `\n${quoted(result)}` : ""}`);
    chars += parts.at(-1)!.length;
  }
  return parts;
}
