/** What is particular to importing GitHub's issues. */
import type { PlanItem } from "../../../protocol/plan.ts";
import type { Store } from "../../store/store.ts";
import { statusOf } from "../status.ts";
import type { TaskRow } from "../task_row.ts";
import type { ImportParts, Step } from "./decide.ts";
import { type Fields, remembered } from "./fields.ts";
import type { KnownItem } from "./known.ts";

const CLOSED_REASON = "Its issue was closed on GitHub";
/** What an issue's author can rewrite, and an agent would read. */
const AUTHORS_FIELDS = ["title", "detail", "accept"] as const satisfies (keyof Fields)[];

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
 * - `stopped`: the task is dropped already.
 * - `wait`: the task is landing, or its own pull request closed the issue, so the gate finishes it.
 */
export type Closing = "stop" | "stopped" | "wait";

export function closingOf(parts: ImportParts, { closedBy }: PlanItem, task: number): Closing | undefined {
  if (!closedBy) return undefined;
  const row = parts.tasks.loadBrief(task);
  if (row.state === "done") return undefined;
  if (row.state === "dropped") return "stopped";
  if (statusOf(row).stage === "landing" || closedBy.includes(parts.pullUrlOf(task) ?? "")) return "wait";
  return row.state !== "open" || parts.isAttemptRunning(task) || parts.hasUnmergedWork(task) ? "stop" : undefined;
}

/** An issue that somebody else has completed holds nothing back, though its task is dropped. */
export function stillBlocks(item: PlanItem | undefined, closing: Closing | undefined): boolean {
  return !closing || closing === "wait" || item?.state !== "done";
}

export function stepForClosing(item: PlanItem, known: KnownItem, closing: Closing): Step {
  const step = { item, id: known.task, outcome: "unchanged", changes: {} } as const;
  if (closing === "wait") return step;
  const seen = JSON.stringify({ ...JSON.parse(known.seen), state: "dropped", reason: remembered(CLOSED_REASON) });
  if (closing === "stopped") return { ...step, seen };
  return { ...step, outcome: "updated", changes: { state: "dropped", reason: CLOSED_REASON }, seen };
}

/**
 * Takes out of `changes` and `file` what an outsider wrote and an agent would read without the user's approval.
 * Returns the fields that stay as they were approved.
 */
export function guardFromOutsider(
  item: PlanItem,
  row: TaskRow,
  file: Fields,
  changes: Fields,
  tell: (text: string) => void,
): (keyof Fields)[] {
  // A done task's title is in the brief of each task that waited on it, and nobody has approved this one.
  if (row.hold !== null && changes.state === "done") file.title = changes.title = `Issue ${item.name}`;
  // A task that is opened again awaits approval anew, so its text may change with it.
  if (row.hold !== null || changes.state === "open") return [];
  const rewritten = AUTHORS_FIELDS.filter((name) => name in changes);
  for (const name of rewritten) delete changes[name];
  if (rewritten.length > 0) {
    tell(
      `keeps the ${rewritten.join(", ")} that you approved, since the issue's author cannot write to the repository`,
    );
  }
  return rewritten;
}
