/** What is particular to importing GitHub's issues. */
import type { PlanItem } from "../../../protocol/plan.ts";
import type { Store } from "../../store/store.ts";
import { statusOf } from "../status.ts";
import type { TaskRow } from "../task_row.ts";
import type { ImportParts } from "./decide.ts";
import type { Fields } from "./fields.ts";
import type { KnownItem } from "./known.ts";

export const CLOSED_REASON = "Its issue was closed on GitHub";
/** What an issue's author can rewrite, and an agent would read. */
export const AUTHORS_FIELDS = ["title", "detail", "accept"] as const satisfies (keyof Fields)[];

/** The numbers of a repository's issues whose tasks are neither done nor dropped. */
export function unfinishedIssues(store: Store, board: number, repository: string): number[] {
  const sql = `SELECT CAST(substr(name, 2) AS INTEGER) AS value FROM plan_sources JOIN plan_items USING (plan)
    JOIN tasks ON tasks.id = task
    WHERE plan_sources.board = ? AND source = 'github' AND place = ? AND state NOT IN ('done', 'dropped')`;
  return store.column(sql, board, repository);
}

/** The issue of a done task is read only while it is open, so its closing is known only from a later reopening. */
export function withUnseenClosing({ tasks }: ImportParts, { reopenedAt }: PlanItem, known: KnownItem): KnownItem {
  const row = reopenedAt !== undefined && tasks.loadBrief(known.task);
  if (!row || row.state !== "done" || row.updatedAt >= reopenedAt) return known;
  return { ...known, seen: JSON.stringify({ ...JSON.parse(known.seen), state: "done" }) };
}

/**
 * What the closing of an issue does to its task, where the ordinary merge of states would leave the task going.
 *
 * - `stop`: its work has begun and has not landed, so the task is dropped and never called done.
 * - `wait`: the task is landing, or its own pull request closed the issue, so the gate finishes it.
 */
export function closingOf(parts: ImportParts, { closedBy }: PlanItem, row: TaskRow): "stop" | "wait" | undefined {
  if (!closedBy || row.state === "done") return undefined;
  if (row.state === "dropped") return "stop";
  if (statusOf(row).stage === "landing" || closedBy.includes(parts.pullUrlOf(row.id) ?? "")) return "wait";
  return row.state !== "open" || parts.isAttemptRunning(row.id) || parts.hasUnmergedWork(row.id) ? "stop" : undefined;
}
