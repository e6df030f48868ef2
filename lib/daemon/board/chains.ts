/**
 * A task's `chain` is the length of the longest line of tasks that wait on it, one behind another. Pools start the
 * longest first. A change of prerequisites only marks a task as stale, so a board that no pool works pays next to nothing.
 */
import type { Store } from "../store/store.ts";
import { PHASE_CODE } from "./task_row.ts";

/** Longer chains count as this long, which bounds how far one new link reaches back. */
const CHAIN_MAX = 256;
/** Stale tasks that one claim puts right. The rest wait for the next claim. */
const MENDED_MAX = 2000;

const { ready, done, dropped } = PHASE_CODE;

interface Rank {
  id: number;
  priority: number;
  chain: number;
}

/**
 * Call it before a task loses its prerequisites, after it gains some, and when it stops waiting on them or starts again.
 *
 * @param lastTask Does so for all the tasks from `task` to this one.
 */
export function markPrerequisitesStale(store: Store, task: number, lastTask: number = task): void {
  const sql = `INSERT OR IGNORE INTO stale_chains SELECT board, id FROM prerequisites JOIN tasks ON id = prerequisite
    WHERE task BETWEEN ? AND ?`;
  store.run(sql, task, lastTask);
}

/** Call it when a done task opens again. Its chain was not kept up while it was done, to spare every `done` the work. */
export function markStale(store: Store, { board, id }: { board: number; id: number }): void {
  store.run("INSERT OR IGNORE INTO stale_chains VALUES (?, ?)", board, id);
}

/**
 * The first ready tasks in a pool's order: by priority, then by the longest chain, then by id.
 *
 * @param agents Only tasks that name one of these count. Null stands for those that name none.
 */
export function readyByChain(
  store: Store,
  board: number,
  label: string | null,
  agents: (string | null)[],
  limit: number,
): number[] {
  mendChains(store, board);
  return agents.flatMap((agent) => readyFor(store, board, label, agent, limit))
    .sort((a, b) => a.priority - b.priority || b.chain - a.chain || a.id - b.id).slice(0, limit).map(({ id }) => id);
}

/** The first ready tasks that name `agent`, in a pool's order. */
export function readyFor(
  store: Store,
  board: number,
  label: string | null,
  agent: string | null,
  limit: number,
): Rank[] {
  const [id, table, where, values] = label === null
    ? ["id", "tasks", "board = ?", [board]]
    : ["task", "task_labels", "board = ? AND label = ?", [board, label]];
  const select = `SELECT ${id} AS id, priority, chain FROM ${table} WHERE ${where} AND phase = ${ready}`;
  const byChain = `ORDER BY priority, chain DESC, ${id} LIMIT ?`;
  if (agent !== null) return store.all(`${select} AND forAgent = ? ${byChain}`, ...values, agent, limit);
  // Only tasks that have a chain are in the index by chain, so that a plain claim does not pay for it.
  const sql = `SELECT * FROM (${select} AND namesAgent = 0 AND chain > 0 ${byChain})
    UNION SELECT * FROM (${select} AND namesAgent = 0 ORDER BY priority, ${id} LIMIT ?)
    ORDER BY priority, chain DESC, id LIMIT ?`;
  return store.all(sql, ...values, limit, ...values, limit, limit);
}

function mendChains(store: Store, board: number): void {
  for (let mended = 0; mended < MENDED_MAX; mended++) {
    // A task mostly waits on earlier ones, so starting from the last mends each task once.
    const task = store.value<number | null>("SELECT max(task) AS value FROM stale_chains WHERE board = ?", board);
    if (!task) return;
    store.run("DELETE FROM stale_chains WHERE board = ? AND task = ?", board, task);
    const longest = `SELECT min(coalesce(max(chain) + 1, 0), ${CHAIN_MAX}) AS value
      FROM prerequisites JOIN tasks ON id = task WHERE prerequisite = ? AND phase NOT IN (${done}, ${dropped})`;
    const chain = store.value<number>(longest, task)!;
    if (store.run("UPDATE tasks SET chain = ? WHERE id = ? AND chain != ?", chain, task, chain) === 0) continue;
    store.run("UPDATE task_labels SET chain = ? WHERE task = ?", chain, task);
    markPrerequisitesStale(store, task);
  }
}
