/** Works out, without writing, what a plan would do to the board. */
import { IDS_MAX, LABELS_MAX } from "../../../protocol/limits.ts";
import { lineError, type PlanItem, type PlanNotice } from "../../../protocol/plan.ts";
import { idInName, unnumbered } from "../../../protocol/plan_names.ts";
import { excerpt } from "../../../protocol/text.ts";
import type { Actor } from "../../feed/actor.ts";
import { storeId } from "../../store/meta.ts";
import { eachOf, mapped, type Sliced } from "../../store/slices.ts";
import type { Store } from "../../store/store.ts";
import { asksOtherWork } from "../content.ts";
import { happeningsOf } from "../history.ts";
import { BY_IMPORT } from "../life_cycle.ts";
import type { Moves } from "../moves.ts";
import type { TaskRow } from "../task_row.ts";
import type { Tasks } from "../tasks.ts";
import { type Fields, fieldsOfItem, fieldsOfRow, mergeFields, remembered, rememberedFields } from "./fields.ts";
import { isDoneInSteps } from "./former.ts";
import { closingOf, guardFromOutsider, stepForClosing, stillBlocks, withUnseenClosing } from "./issues.ts";
import { type KnownItem, ownDetailOf } from "./known.ts";
import { findLoop } from "./loops.ts";
import type { Matching, PlanFile } from "./match.ts";
import { noticesOfRemoved } from "./removed.ts";

const LOOP_STEPS_SHOWN = 12;

export interface ImportParts {
  tasks: Tasks;
  moves: Moves;
  /** Whether a worker's processes are still running for the task. */
  isAttemptRunning(task: number): boolean;
  /** Whether the task still has a checkout, which may hold work that has not landed. */
  hasUnmergedWork(task: number): boolean;
  pullUrlOf(task: number): string | undefined;
  /** Why the task may be done before its worker reads an edit that is made now. */
  caveatOfEdit(row: TaskRow): string | undefined;
  /** Is told of each task whose fields have changed. */
  edited(by: Actor, before: TaskRow, after: TaskRow): void;
}

/** What becomes of one item. */
export interface Step {
  item: PlanItem;
  id: number;
  outcome: "added" | "updated" | "unchanged" | "kept";
  /** All that a new task starts with, or what changes in a known one. */
  changes: Fields;
  /** What to remember of the item. Undefined leaves the memory as it is. */
  seen?: string;
}

/** @throws {RoostError} For an unknown prerequisite or a loop, naming the line. */
export function* decide(
  parts: ImportParts,
  board: number,
  plan: PlanFile,
  matching: Matching,
): Sliced<{ steps: Step[]; notices: PlanNotice[] }> {
  const { tasks } = parts;
  const { store } = tasks;
  const { earlier, isOwn } = matching;
  const notices: PlanNotice[] = [];
  let lastId = store.value<number>("SELECT seq AS value FROM sqlite_sequence WHERE name = 'tasks'") ?? 0;
  const ids = plan.items.map(({ origin }, at) => isOwn[at] ? origin!.id : earlier[at]?.task ?? ++lastId);
  const mayNameTasks = !plan.store || plan.store === storeId(store);
  // One Backlog.md file, or a list of some issues, says nothing of the sub-tasks and blockers that it leaves out.
  const inFile = plan.format === "backlog" || plan.format === "github" ? new Set(ids) : undefined;
  let byName: Map<string, number> | undefined;
  const closings = yield* mapped(plan.items, (item, at) => earlier[at] && closingOf(parts, item, ids[at]!));

  function prerequisitesOf({ line, after, afterTasks = [], afterNames = [] }: PlanItem): number[] | undefined {
    if (!after) return undefined;
    const found = after.filter((at) => stillBlocks(plan.items[at], closings[at])).map((position) =>
      ids[position] ?? refuse(line, `there is no item ${position} in the plan`)
    );
    for (const id of afterTasks) {
      const exists = mayNameTasks && store.get("SELECT 1 FROM tasks WHERE id = ? AND board = ?", id, board);
      found.push(
        exists ? id : refuse(line, `there is no task ${id} in the file${mayNameTasks ? " or on this board" : ""}`),
      );
    }
    for (const name of afterNames) {
      const id = (byName ??= new Map(matching.known.map(({ name, task }) => [name, task]))).get(name);
      if (id !== undefined) found.push(id);
      else notices.push({ line, text: `"${excerpt(name, 60)}" is not in the file, so this task does not wait on it` });
    }
    return found.length > 1 ? [...new Set(found)].sort((a, b) => a - b) : found;
  }

  const steps = yield* mapped(plan.items, (item, position): Step => {
    const [id, known] = [ids[position]!, earlier[position] && withUnseenClosing(parts, item, earlier[position])];
    const file = fieldsOfItem(item, prerequisitesOf(item));
    if (known && file.after && inFile) {
      const absent = (JSON.parse(known.seen) as Fields).after?.filter((other) => !inFile.has(other)) ?? [];
      file.after = [...new Set([...file.after, ...absent])].sort((a, b) => a - b);
    }
    const closing = closings[position];
    if (closing) return stepForClosing(item, known!, closing);
    const seen = isOwn[position] ? undefined : JSON.stringify(rememberedFields(file));
    if (!known && !isOwn[position]) {
      if (isDoneInSteps(store, item, matching)) file.state = "done";
      return { item, id, outcome: "added", changes: file, seen };
    }
    if (known && known.seen === seen && known.place === item.place) {
      return { item, id, outcome: "unchanged", changes: {}, seen };
    }
    const tell = (text: string): unknown => notices.push({ line: item.line, text: `Task ${id} ${text}` });
    const row = tasks.load(id);
    const step = revise(parts, item, file, row, known, matching, tell);
    // The plan's text around an item is in its detail too, but asks for no other work.
    const own = known?.own === ownDetailOf(item) ? { ...step.changes, detail: undefined } : step.changes;
    const caveat = parts.caveatOfEdit(row);
    if (caveat && asksOtherWork(row, own)) notices.push({ line: item.line, text: caveat });
    return step;
  });
  notices.unshift(...yield* noticesOfRemoved(store, matching));
  yield* refuseLoops(store, steps);
  return { steps, notices };
}

function refuse(line: number, message: string): never {
  throw lineError(line, `${message} to wait on`, "not_found");
}

/** The step for an item whose task exists. Without `known`, the item is an export of that very task. */
function revise(
  parts: ImportParts,
  item: PlanItem,
  file: Fields,
  row: TaskRow,
  known: KnownItem | undefined,
  { isExcerpt, isCopy }: Matching,
  tell: (text: string) => void,
): Step {
  const board = fieldsOfRow(row);
  const before: Fields = known ? JSON.parse(known.seen) : rememberedFields(board);
  const isDone = row.state === "done";
  if (known && (item.context !== undefined || isCopy)) {
    // A change in the plan around a task is worth telling only a task that is yet to be worked on as it was imported.
    const isWanted = !isCopy && !isDone && row.state !== "claimed" && remembered(row.detail) === before.detail;
    if (item.detail === undefined || (ownDetailOf(item) === known.own && !isWanted)) delete file.detail;
  }
  if (known && isDone && item.version === undefined) {
    // A new number or tick mark, or this release's way to read the item, is no news for a finished task.
    if (known.isFormer) Object.assign(before, rememberedFields(file), { state: before.state, after: before.after });
    else if (unnumbered(known.name) === unnumbered(item.name) && !item.name.startsWith("id:")) delete file.title;
  }
  const { changes, clashes } = mergeFields(before, file, board);
  const differences = [...Object.keys(changes), ...clashes].join(", ");
  const step = { item, id: row.id, changes: {} };

  const isStale = known ? isExcerpt || (item.version ?? Infinity) < (known.version ?? 0) : item.version !== row.rev;
  // Nothing tells a file without versions from an old copy of itself, so it may not undo or rewrite finished work.
  const isFinal = known && item.version === undefined && isDone;
  // Its prerequisites follow the file even so, or steps that change places would wait on each other.
  const relinked = isFinal && !isStale && changes.after ? { after: changes.after } : undefined;
  if (differences && (isStale || isFinal) && !(relinked && differences === "after")) {
    const kept = relinked ? differences.replace(/, after|^after, /, "") : differences;
    const advice = known ? "" : ". Export again, and edit that";
    tell(`${isStale ? "is newer than this file" : "is done already"}, and keeps its ${kept}${advice}`);
    if (!relinked) return { ...step, outcome: "kept" };
    return { ...step, outcome: "updated", changes: relinked, seen: JSON.stringify({ ...before, after: file.after }) };
  }
  if (isStale) return { ...step, outcome: "unchanged" };
  if (
    known && !known.isFormer && known.place !== item.place && !idInName(item.name) && item.state === "open" &&
    row.state !== "open"
  ) {
    tell(`has this title and is ${row.state}, so no task is added. If this is new work, reword it`);
  }
  const isBusy = row.state === "claimed" || row.state === "review" || parts.isAttemptRunning(row.id);
  const wouldStrandWork = changes.state === "done" && parts.hasUnmergedWork(row.id);
  // The tick may be from the time that the task was done before, as when its worker ticked it.
  const isToBeRedone = known && changes.state === "done" && wasReopenedOnBoard(parts.tasks.store, row);
  if (changes.state && (isBusy || wouldStrandWork || isToBeRedone)) {
    delete changes.state;
    clashes.push("state");
  }
  if (clashes.includes("state")) delete changes.result;
  if (clashes.length > 0) {
    const cause = isBusy
      ? "is being worked on"
      : wouldStrandWork
      ? "has unmerged work"
      : isToBeRedone
      ? "was reopened after it was done"
      : "was changed on the board too";
    tell(`${cause}, and keeps its ${clashes.join(", ")}`);
  }
  if (item.needsApproval) clashes.push(...guardFromOutsider(item, row, file, changes, tell));
  if ((changes.labels?.length ?? 0) > LABELS_MAX || (changes.after?.length ?? 0) > IDS_MAX) {
    throw lineError(item.line, `task ${row.id} would have too many labels or prerequisites`, "limit");
  }
  // A clash is not remembered as applied, so it is told again until one side gives way.
  const applied = Object.entries(rememberedFields(file))
    .filter(([name, value]) => value !== undefined && !clashes.includes(name as keyof Fields));
  const seen = { ...before, ...Object.fromEntries(applied) };
  const outcome = Object.keys(changes).length > 0 ? "updated" : clashes.length > 0 ? "kept" : "unchanged";
  return { ...step, outcome, changes, seen: known && JSON.stringify(seen) };
}

/** Whether the task was done, and was last opened again by something other than an import. */
function wasReopenedOnBoard(store: Store, row: TaskRow): boolean {
  const happenings = happeningsOf(store, row, 0);
  const reopening = happenings.find(({ why }) => why === "reopen");
  return reopening !== undefined && reopening.text !== BY_IMPORT && happenings.some(({ why }) => why === "done");
}

function* refuseLoops(store: Store, steps: Step[]): Sliced {
  const linked = new Map<number, number[]>();
  yield* eachOf(steps, ({ id, changes: { after } }) => after && linked.set(id, after));
  // Old tasks can be part of a loop only if one of them gains a prerequisite.
  const touchesOld = steps.some(({ outcome, changes }) => outcome === "updated" && changes.after);
  const sql = "SELECT prerequisite AS value FROM prerequisites WHERE task = ?";
  const loop = yield* findLoop(
    linked.keys(),
    (id) => linked.get(id) ?? (touchesOld ? store.column<number>(sql, id) : []),
  );
  if (!loop) return;
  const items = new Map(steps.map(({ id, item }) => [id, item]));
  const named = (id: number): string => {
    const item = items.get(id);
    return item ? `"${excerpt(item.title, 40)}" (line ${item.line})` : `task ${id}`;
  };
  const shown = loop.length > LOOP_STEPS_SHOWN
    ? [...loop.slice(0, LOOP_STEPS_SHOWN - 2).map(named), "…", ...loop.slice(-2).map(named)]
    : loop.map(named);
  const { line } = items.get(loop.find((id) => linked.has(id))!)!;
  throw lineError(line, `this closes a loop, each waiting on the next: ${shown.join(" → ")}`);
}
