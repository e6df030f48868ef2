/** Anybody can open an issue, so an outsider's words reach no session until the user has approved them. */
import type { FeedEntry, TaskLink } from "../../protocol/shapes.ts";
import type { Actor } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import { type TaskRow, termsOf } from "./task_row.ts";

export const WITHHELD_TITLE = "An outsider's issue that the user has not approved";

/** The column `stage` of such a task once it is over. Any move that opens it again is the user's word, and clears this. */
export const NEVER_APPROVED = '{"isUnapproved":true}';

type Standing = Pick<TaskRow, "hold" | "stage" | "terms">;

export function isUnapprovedIssue(row: Standing): boolean {
  return row.stage === NEVER_APPROVED || (row.hold !== null && termsOf(row).issue !== undefined);
}

export function isAgent(reader: Actor | undefined): boolean {
  return reader?.kind === "session" || reader?.kind === "concierge";
}

/**
 * The task as an agent may read it. The issue's address is blank, or the agent would fetch the words from there. It is not
 * left out, since a move of this row must still know it for an issue.
 */
export function forAgents<Row extends Standing & Pick<TaskRow, "title">>(row: Row): Row {
  if (!isUnapprovedIssue(row)) return row;
  return { ...row, title: WITHHELD_TITLE, detail: "", terms: '{"issue":""}' };
}

export function linkFor(store: Store, reader: Actor, link: TaskLink): TaskLink {
  return isAgent(reader) ? { ...link, title: issueTitleForAgents(store, link.id) ?? link.title } : link;
}

/** An entry keeps the title of its time, which for an issue need not be the one that was approved. */
export function entryForAgents(store: Store, entry: FeedEntry): FeedEntry {
  const subject = entry.kind === "task" && entry.task && issueTitleForAgents(store, entry.task);
  return subject ? { ...entry, subject } : entry;
}

/** Undefined for a task that came from no issue. */
function issueTitleForAgents(store: Store, task: number): string | undefined {
  const sql = "SELECT hold, stage, terms, title FROM tasks WHERE id = ? AND terms ->> '$.issue' IS NOT NULL";
  const row = store.get<Standing & Pick<TaskRow, "title">>(sql, task);
  return row && forAgents(row).title;
}
