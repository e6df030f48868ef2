import { lineError, type PlanItem, type PlanState } from "../../../protocol/plan.ts";
import { folded } from "../../../protocol/plan_names.ts";
import { keyword, Notices, type Plan, quoted, tidyLine } from "../plan.ts";
import { asDetailLines, type JsonRecord, keptInDetail, keySet } from "./record.ts";

/** Fields that a file can set, then those that only the board can. */
const KNOWN = keySet(`
  id title detail state after priority labels touches accept agent model result reason rev createdAt
  phase blockedBy holder assigned attempts hold leaseUntil board updatedAt`);

const STATES = new Map<string, PlanState>([
  ["open", "open"],
  ["ready", "open"],
  ["blocked", "open"],
  ["done", "done"],
  ["failed", "failed"],
  ["dropped", "dropped"],
]);

/** Reads the tasks of a `tasks.json`, as `task export` wrote it or as a person has since edited it. */
export function readTasksJson(records: JsonRecord[], envelope?: JsonRecord): Plan {
  const notices = new Notices();
  const next = envelope?.integer("next") ?? Infinity;
  const positions = new Map<number, number>();
  records.forEach((record, position) => {
    const id = record.integer("id");
    if (id === undefined) return;
    const twin = records[positions.get(id) ?? -1];
    if (twin) throw lineError(record.line, `the id ${id} is also on line ${twin.line}. A new task needs no id`);
    positions.set(id, position);
  });
  const items = records.map((record) => {
    const item = readTask(record, next, notices);
    const after = record.list("after")?.map((value) => record.integer("after", value ?? "null")!);
    if (after) item.after = after.flatMap((id) => positions.get(id) ?? []);
    if (after?.length !== item.after?.length) item.afterTasks = after!.filter((id) => !positions.has(id));
    return item;
  });
  return {
    format: "roost",
    items,
    notices: notices.list(),
    store: tidyLine(envelope?.text("store") ?? "") || undefined,
  };
}

function readTask(record: JsonRecord, next: number, notices: Notices): PlanItem {
  const { line } = record;
  const [id, createdAt] = [record.integer("id"), record.integer("createdAt")];
  const title = tidyLine(record.text("title") ?? "");
  // An id from `next` on was never exported: the task was added by hand, perhaps as a copy of another.
  const origin = id !== undefined && id < next && createdAt !== undefined ? { id, createdAt } : undefined;
  const others = record.others(KNOWN);
  for (const [key] of others) notices.add(line, keptInDetail(key));
  const detail = record.text("detail");
  const textOrNull = (key: string): string | null | undefined => record.get(key) === null ? null : record.text(key);
  return {
    line,
    name: origin ? `${id}@${createdAt}` : folded(title),
    place: String(id ?? ""),
    title,
    detail: others.length > 0 ? [detail, asDetailLines(others).join("\n")].filter(Boolean).join("\n\n") : detail,
    state: readState(record, notices),
    priority: record.priority(),
    labels: record.labels(),
    touches: record.list("touches")?.map((glob) => tidyLine(String(glob))).filter(Boolean),
    accept: record.has("accept")
      ? [record.get("accept") ?? []].flat().map((line) => tidyLine(String(line))).filter(Boolean)
      : undefined,
    agent: record.has("agent") ? tidyLine(record.text("agent")!) : undefined,
    model: record.has("model") ? tidyLine(record.text("model")!) : undefined,
    result: textOrNull("result"),
    reason: textOrNull("reason"),
    version: origin && record.integer("rev"),
    origin,
  };
}

function readState(record: JsonRecord, notices: Notices): PlanState | undefined {
  const written = record.text("state");
  if (!written) return undefined;
  const word = keyword(written);
  if (STATES.has(word)) return STATES.get(word);
  if (word !== "claimed" && word !== "review") {
    throw lineError(record.line, `the state is ${quoted(written)}. Write open, done, failed or dropped`);
  }
  notices.add(
    record.line,
    `A file cannot set the state "${word}": a new task is open, and a known one keeps its state`,
  );
}
