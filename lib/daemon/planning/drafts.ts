/** A plan's tasks live on the board and nowhere else. This reads them as a draft, and writes a draft to them. */
import { RoostError } from "../../protocol/errors.ts";
import { fingerprint, type PlanItem } from "../../protocol/plan.ts";
import { type Draft, draftOf, type DraftTask, type ProposedPlan } from "../../protocol/planning.ts";
import { excerpt } from "../../protocol/text.ts";
import type { ImportParts } from "../board/import/decide.ts";
import { writeItems } from "../board/import/import_plan.ts";
import { findLoop } from "../board/import/loops.ts";
import { type TaskRow, toTask } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Actor } from "../feed/actor.ts";
import { atOnce } from "../store/slices.ts";
import { contextOf, type PlanRow } from "./plan_row.ts";

const FAULTS_SHOWN = 20;

/** The plan's tasks that are not dropped, by their keys and in their order. */
export function tasksOfPlan(tasks: Tasks, plan: number): Map<string, TaskRow> {
  const sql = `SELECT key, task FROM planned_tasks JOIN tasks ON id = task
    WHERE plan = ? AND state != 'dropped' ORDER BY position`;
  return new Map(
    tasks.store.all<{ key: string; task: number }>(sql, plan).map(({ key, task }) => [key, tasks.load(task)]),
  );
}

export function readDraft(tasks: Tasks, row: PlanRow): Pick<ProposedPlan, "summary" | "tasks" | "version"> {
  const shown = [...tasksOfPlan(tasks, row.id)].filter(([, { hold }]) => row.outcome !== null || hold !== null);
  const keys = new Map(shown.map(([key, { id }]) => [id, key]));
  const context = contextOf(row);
  const draft = {
    summary: row.summary ?? "",
    tasks: shown.map(([key, taskRow]) => {
      const { id, phase, title, detail: whole, accept = [], touches = [], after: afterIds } = toTask(taskRow);
      const detail = whole.endsWith(context) ? whole.slice(0, -context.length).trimEnd() : whole;
      const after = afterIds.map((other) => keys.get(other) ?? `#${other}`);
      return { id, phase, key, title, detail, accept, after, afterIds, touches };
    }),
  };
  return { ...draft, version: fingerprint(JSON.stringify(draftOf(draft))) };
}

/**
 * Makes the plan's proposed tasks those of `draft`. A task that the user has approved already stays as it is.
 *
 * @throws {RoostError} `bad_request`, with every fault of the draft.
 */
export function writeDraft(parts: ImportParts, actor: Actor, row: PlanRow, draft: Draft): void {
  const { tasks, moves, tasks: { store } } = parts;
  const earlier = tasksOfPlan(tasks, row.id);
  const approved = new Map([...earlier].filter(([, { hold }]) => hold === null));
  const wanted = draft.tasks.filter(({ key }) => !approved.has(key));
  const positions = new Map(wanted.map(({ key }, position) => [key, position]));
  const leftOut = [...earlier].filter(([key]) => !approved.has(key) && !positions.has(key)).map(([, task]) => task);
  const onBoard = (name: string): number | undefined => {
    const id = approved.get(name)?.id ?? Number(/^#(\d{1,15})$/.exec(name)?.[1] ?? 0);
    const sql = "SELECT id AS value FROM tasks WHERE id = ? AND board = ? AND state != 'dropped'";
    return leftOut.some((task) => task.id === id) ? undefined : store.value(sql, id, row.board);
  };
  refuseFaults(wanted, positions, onBoard);

  store.update("plannings", row, { summary: draft.summary });
  const items = wanted.map(({ key, after, ...fields }, position): PlanItem => {
    const known = earlier.get(key);
    return {
      ...fields,
      ...known && { origin: { id: known.id, createdAt: known.createdAt }, version: known.rev },
      line: position + 1,
      name: key,
      place: "",
      needsApproval: true,
      context: contextOf(row),
      after: after.flatMap((name) => positions.get(name) ?? []),
      afterTasks: after.filter((name) => !positions.has(name)).map((name) => onBoard(name)!),
    };
  });
  atOnce(writeItems(parts, actor, row.board, items)).forEach((id, position) => {
    store.run("INSERT OR REPLACE INTO planned_tasks VALUES (?, ?, ?, ?)", id, row.id, wanted[position]!.key, position);
  });
  for (const { id } of leftOut) {
    moves.apply(tasks.load(id), { type: "drop", by: actor, reason: "It was taken out of its plan" });
    // If the user reopens it, its key may be another task's by then.
    store.run("DELETE FROM planned_tasks WHERE task = ?", id);
  }
}

/** @throws {RoostError} `conflict`, if a proposed task could never start because its prerequisite has been dropped. */
export function refuseDeadEnds(tasks: Tasks, row: PlanRow): void {
  for (const { id, afterIds } of readDraft(tasks, row).tasks) {
    const dropped = afterIds.find((other) => tasks.loadBrief(other).state === "dropped");
    if (dropped === undefined) continue;
    throw new RoostError(
      "conflict",
      `Task ${id} waits on task ${dropped}, which is dropped. Take that out with \`roost plan edit ${row.id}\``,
    );
  }
}

function refuseFaults(
  drafts: DraftTask[],
  positions: Map<string, number>,
  onBoard: (name: string) => number | undefined,
): void {
  const faults = drafts.flatMap(({ key, after }, position) => [
    ...positions.get(key) === position ? [] : [`Two tasks are named "${key}"`],
    ...after.filter((name) => !positions.has(name) && onBoard(name) === undefined).map((name) =>
      `"${key}" waits on "${excerpt(name, 60)}", which is neither in the plan nor an undropped #ID of this board`
    ),
  ]);
  const loop = atOnce(findLoop(drafts.keys(), (at) => drafts[at]!.after.flatMap((name) => positions.get(name) ?? [])));
  if (loop) {
    faults.unshift(`There is a loop, each waiting on the next: ${loop.map((at) => drafts[at]!.key).join(" → ")}`);
  }
  if (faults.length > 0) throw new RoostError("bad_request", faults.slice(0, FAULTS_SHOWN).join("\n"));
}
