import { RoostError } from "../../protocol/errors.ts";
import type { Phase, TaskLink } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Store } from "../store/store.ts";
import { markPrerequisitesStale } from "./chains.ts";
import { PHASE_CODE, PHASE_OF_CODE } from "./task_row.ts";

/** How many links `show` and messages name. */
const LINKS_SHOWN = 20;

/** How many of `ids` are not done. Refuses any that is not on `board`. */
export function countUnmet(store: Store, board: number, ids: Iterable<number>): number {
  let unmet = 0;
  for (const id of ids) {
    const state = store.value("SELECT state AS value FROM tasks WHERE id = ? AND board = ?", id, board);
    if (!state) throw new RoostError("not_found", `There is no task ${id} on this board to wait on`);
    if (state !== "done") unmet++;
  }
  return unmet;
}

export function insertPrerequisites(store: Store, task: number, ids: ReadonlySet<number>): void {
  for (const id of ids) store.run("INSERT INTO prerequisites VALUES (?, ?)", task, id);
  if (ids.size > 0) markPrerequisitesStale(store, task);
}

export function replacePrerequisites(store: Store, task: number, ids: ReadonlySet<number>): void {
  markPrerequisitesStale(store, task);
  store.run("DELETE FROM prerequisites WHERE task = ?", task);
  insertPrerequisites(store, task, ids);
}

/** Refuses new prerequisites for `task` that already wait on it, directly or not, and names the loop. */
export function refuseLoop(store: Store, task: number, prerequisites: ReadonlySet<number>): void {
  // The search visits all that waits on the task, which can be most of the board.
  if (prerequisites.size === 0) return;
  const waitsOn = new Map<number, number>([[task, task]]);
  for (const id of waitsOn.keys()) {
    if (prerequisites.has(id)) {
      const loop = [task, id];
      while (loop.at(-1) !== task) loop.push(waitsOn.get(loop.at(-1)!)!);
      const shown = loop.length > 2 * LINKS_SHOWN
        ? [...loop.slice(0, LINKS_SHOWN), "…", ...loop.slice(-LINKS_SHOWN)]
        : loop;
      throw new RoostError("bad_request", `That would close a loop, each waiting on the next: ${shown.join(" → ")}`);
    }
    for (
      const dependent of store.column<number>("SELECT task AS value FROM prerequisites WHERE prerequisite = ?", id)
    ) {
      if (!waitsOn.has(dependent)) waitsOn.set(dependent, id);
    }
  }
}

/** The first unmet prerequisites, with the failed and dropped ones, which need the user, before the rest. */
export function blockersOf(store: Store, task: number): TaskLink[] {
  return links(
    store,
    `SELECT id, title, phase FROM prerequisites JOIN tasks ON id = prerequisite
     WHERE task = ? AND phase != ${PHASE_CODE.done} ORDER BY phase, id LIMIT ${LINKS_SHOWN}`,
    task,
  );
}

/** A failed or dropped task that one of `ids` waits on, directly or through other open tasks. */
export function lostPrerequisite(store: Store, ids: number[]): TaskLink | undefined {
  const { blocked, failed, dropped } = PHASE_CODE;
  const sql = `WITH RECURSIVE awaited (id) AS (
      SELECT value FROM json_each(?)
      UNION SELECT prerequisite FROM awaited JOIN tasks USING (id) JOIN prerequisites ON task = id WHERE phase = ${blocked}
    ) SELECT id, title, phase FROM awaited JOIN tasks USING (id) WHERE phase IN (${failed}, ${dropped}) LIMIT 1`;
  return links(store, sql, JSON.stringify(ids))[0];
}

export function dependentsOf(store: Store, task: number): TaskLink[] {
  return links(
    store,
    `SELECT id, title, phase FROM prerequisites JOIN tasks ON id = task
     WHERE prerequisite = ? ORDER BY task LIMIT ${LINKS_SHOWN}`,
    task,
  );
}

function links(store: Store, sql: string, value: number | string): TaskLink[] {
  return store.all<{ id: number; title: string; phase: number }>(sql, value)
    .map(({ id, title, phase }) => ({ id, title: oneLine(title), phase: PHASE_OF_CODE[phase] as Phase }));
}
