/** Merging what a file says of a task with what the board says. */
import { fingerprint, type PlanItem, type PlanState } from "../../../protocol/plan.ts";
import { DEFAULT_PRIORITY, type TaskState, type TaskTerms } from "../../../protocol/shapes.ts";
import { idsOf, labelsOf, type TaskRow, termsOf } from "../task_row.ts";

/** What a plan can say of a task, with its prerequisites as ids. */
export type Fields =
  & Partial<Pick<PlanItem, "title" | "detail" | "priority" | "result" | "reason" | "labels" | "after">>
  & TaskTerms
  & {
    state?: PlanState | TaskState;
  };

const SCALARS = ["title", "detail", "state", "priority", "result", "reason"] as const;
const SETS = ["labels", "after", "touches"] as const;
const SHORT_TEXT_MAX = 16;

export function fieldsOfItem(item: PlanItem, after: number[] | undefined): Fields {
  const { title, detail, state, priority, result, reason, labels, touches } = item;
  return { title, detail, state, priority, result, reason, labels, after, touches };
}

export function fieldsOfRow(row: TaskRow): Fields {
  const { title, detail, state, priority, result, reason } = row;
  return {
    title,
    detail,
    state,
    priority,
    result,
    reason,
    labels: labelsOf(row),
    after: idsOf(row.after),
    ...termsOf(row),
  };
}

/** A text as it is remembered: enough to tell later whether it changed. */
export function remembered<Value>(value: Value): Value | string {
  return typeof value === "string" && value.length > SHORT_TEXT_MAX ? fingerprint(value) : value;
}

export function rememberedFields(fields: Fields): Fields {
  const { title, detail, result, reason } = fields;
  return {
    ...fields,
    title: remembered(title),
    detail: remembered(detail),
    result: remembered(result),
    reason: remembered(reason),
  };
}

/**
 * What the file has changed since `seen`, which holds remembered fields. A field that the board has changed too is a
 * clash, except that labels and prerequisites merge.
 */
export function mergeFields(seen: Fields, file: Fields, board: Fields): { changes: Fields; clashes: (keyof Fields)[] } {
  const changes: Record<string, unknown> = {};
  const clashes: (keyof Fields)[] = [];
  for (const name of SCALARS) {
    const value = file[name];
    if (value === undefined || value === board[name] || remembered(value) === seen[name]) continue;
    const isUntouched = seen[name] === undefined ? isDefault(name, board) : remembered(board[name]) === seen[name];
    if (isUntouched) changes[name] = value;
    else clashes.push(name);
  }
  for (const name of SETS) {
    if (!file[name]) continue;
    const [before, now, current] = [seen, file, board].map((fields) => new Set<unknown>(fields[name]));
    const merged = current!.difference(before!.difference(now!)).union(now!.difference(before!));
    if (merged.symmetricDifference(current!).size > 0) changes[name] = [...merged];
  }
  return { changes, clashes };
}

function isDefault(name: typeof SCALARS[number], board: Fields): boolean {
  return board[name] ===
    { detail: "", state: "open", priority: DEFAULT_PRIORITY, result: null, reason: null, title: "" }[name];
}
