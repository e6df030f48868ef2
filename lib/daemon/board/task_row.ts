import type { Phase, Task, TaskTerms } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { type StatusColumns, TAKEN_STAGE } from "./status.ts";
import type { Tally } from "./task_events.ts";

/**
 * Phases as stored. Done, claimed and ready are neighbours in the index, so that finishing one task and claiming the
 * next rewrites a single page of it.
 */
export const PHASE_CODE = { dropped: 0, failed: 1, review: 2, done: 3, claimed: 4, ready: 5, blocked: 6 } as const;
export const PHASE_OF_CODE = Object.keys(PHASE_CODE) as Phase[];

export interface TaskRow extends StatusColumns, Tally {
  id: number;
  board: number;
  priority: number;
  /** Prerequisites that are not done. Kept for tasks in every state. */
  unmet: number;
  rev: number;
  lastHistory: number | null;
  historyCount: number;
  createdBy: string;
  createdAt: number;
  updatedAt: number;
  title: string;
  detail: string;
  /** `TaskTerms` as JSON, or null if none is set. */
  terms: string | null;
  /** The rest is read from other tables. */
  boardPath: string;
  labels: string | null;
  after: string | null;
  blockedBy: string | null;
}

const LABEL_SEPARATOR = "\x1f";

const COLUMNS = `id, board, state, priority, unmet, hold, holderKind, holderId, holder, leaseMs, leaseUntil, assigned,
  stage, terms, attempts, failures, rev, lastHistory, historyCount, createdBy, createdAt, updatedAt, title,
  (SELECT path FROM boards WHERE boards.id = tasks.board) AS boardPath,
  (SELECT group_concat(label, char(31)) FROM task_labels WHERE task = tasks.id) AS labels,
  (SELECT group_concat(prerequisite) FROM prerequisites WHERE task = tasks.id) AS after,
  CASE WHEN unmet > 0 THEN (
    SELECT group_concat(prerequisite) FROM prerequisites JOIN tasks AS earlier ON earlier.id = prerequisite
    WHERE task = tasks.id AND earlier.state != 'done'
  ) END AS blockedBy`;

export const SELECT_TASK = `SELECT ${COLUMNS}, reason, result, detail FROM tasks WHERE id = ?`;
/** Leaves the long texts on disk. */
export const SELECT_BRIEF_TASK =
  `SELECT ${COLUMNS}, substr(reason, 1, 500) AS reason, NULL AS result, '' AS detail FROM tasks WHERE id = ?`;

export function phaseOf({ state, unmet, hold }: Pick<TaskRow, "state" | "unmet" | "hold">): Phase {
  return state !== "open" ? state : unmet > 0 || hold !== null ? "blocked" : "ready";
}

export function idsOf(joined: string | null): number[] {
  return joined ? joined.split(",").map(Number) : [];
}

export function labelsOf(row: TaskRow): string[] {
  return row.labels ? row.labels.split(LABEL_SEPARATOR).map(oneLine) : [];
}

export function termsOf({ terms }: Pick<TaskRow, "terms">): TaskTerms {
  return terms === null ? {} : JSON.parse(terms);
}

export const TERM_NAMES = ["touches", "accept", "agent", "model", "issue"] as const satisfies (keyof TaskTerms)[];

/** The column `terms` after the fields that `edit` gives have replaced those of `earlier`. An empty one is cleared. */
export function editedTerms(earlier: TaskTerms, edit: TaskTerms): string | null {
  const entries = TERM_NAMES.map((name) => [name, edit[name] ?? earlier[name]] as const).filter(([, value]) =>
    value?.length
  );
  return entries.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : null;
}

/** One-line fields are folded again here, since the store may have been edited by hand. */
export function toTask(row: TaskRow): Task {
  return {
    id: row.id,
    title: oneLine(row.title),
    detail: row.detail,
    state: row.state,
    phase: phaseOf(row),
    after: idsOf(row.after),
    blockedBy: idsOf(row.blockedBy),
    priority: row.priority,
    labels: labelsOf(row),
    holder: row.holder && oneLine(row.holder),
    assigned: row.assigned,
    attempts: row.attempts,
    result: row.result,
    reason: row.reason,
    hold: row.hold && oneLine(row.hold),
    leaseUntil: row.leaseUntil,
    board: row.boardPath,
    rev: row.rev,
    createdAt: row.createdAt,
    updatedAt: row.updatedAt,
    ...row.stage === TAKEN_STAGE && { taken: true },
    ...row.terms !== null && termsOf(row),
  };
}

/** The size of a row's variable parts, for paging. */
export function charsOf({ title, detail, result, reason, labels, after, terms }: TaskRow): number {
  return [title, detail, result, reason, labels, after, after, terms].reduce(
    (sum, text) => sum + (text?.length ?? 0),
    0,
  );
}
