/** Merging what a file says of a task with what the board says. */
import { fingerprint, type PlanItem, type PlanState, wholeDetail } from "../../../protocol/plan.ts";
import { DEFAULT_PRIORITY, type TaskState, type TaskTerms } from "../../../protocol/shapes.ts";
import { idsOf, labelsOf, type TaskRow, termsOf } from "../task_row.ts";

/** What a plan can say of a task, with its prerequisites as ids. */
export type Fields =
  & Partial<Pick<PlanItem, "title" | "detail" | "priority" | "result" | "reason" | "labels" | "after">>
  & TaskTerms
  & {
    state?: PlanState | TaskState;
  };

const SCALARS = [
  "title",
  "detail",
  "state",
  "priority",
  "result",
  "reason",
  "accept",
  "agent",
  "model",
  "issue",
] as const;
const DEFAULTS = {
  title: "",
  detail: "",
  state: "open",
  priority: DEFAULT_PRIORITY,
  result: null,
  reason: null,
  accept: [],
  agent: "",
  model: "",
  issue: "",
};
const SETS = ["labels", "after", "touches"] as const;
const SHORT_TEXT_MAX = 16;

export function fieldsOfItem(item: PlanItem, after: number[] | undefined): Fields {
  const { title, state, priority, result, reason, labels, touches, accept, agent, model, issue } = item;
  return {
    title,
    detail: wholeDetail(item),
    state,
    priority,
    result,
    reason,
    labels,
    after,
    touches,
    accept,
    agent,
    model,
    issue,
  };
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
  const { title, detail, result, reason, accept } = fields;
  return {
    ...fields,
    accept: accept?.map(remembered),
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
  const sides = [seen, rememberedFields(file), rememberedFields(board)];
  for (const name of SCALARS) {
    if (file[name] === undefined) continue;
    const [before, now, current] = sides.map((fields) => JSON.stringify(fields[name] ?? DEFAULTS[name]));
    if (now === current || now === before) continue;
    if (current === before) changes[name] = file[name];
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
