import { readyByChain } from "../board/chains.ts";
import { AT_GATE } from "../board/status.ts";
import { termsOf } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";
import { hasReadyTask } from "./agent_tasks.ts";
import { Footprint } from "./footprint.ts";
import { agentNamesOf, type PoolRow } from "./schema.ts";

/** How many ready tasks a worker looks at, so that a claim costs the same on any board. */
const CANDIDATES_MAX = 32;

const SELECT_FOOTPRINT = "SELECT terms, files FROM tasks LEFT JOIN work USING (id)";
const NAMES_ONLY_MODEL = "SELECT 1 FROM tasks WHERE id = ? AND forAgent IS NULL AND terms ->> '$.model' IS NOT NULL";

interface FootprintRow {
  terms: string | null;
  files: string | null;
}

/**
 * The task that a pool should start: the first in its order that keeps clear of the files of the work under way, or
 * else the first. Null if none is ready, and undefined if all that are must wait.
 *
 * @param usable Those of the pool's agents that are not at a limit.
 */
export function pickTask(
  store: Store,
  pool: PoolRow,
  usable: string[],
  mustWaitAtGate: (task: number) => boolean,
): number | null | undefined {
  const { board, label } = pool;
  const [preferred] = agentNamesOf(pool);
  const agents = preferred && usable.length === 0 ? [] : [null, ...usable];
  // A model's name means something to one agent only, so a task that names just a model waits for the pool's first.
  const mustWait = (task: number): boolean =>
    mustWaitAtGate(task) || (usable[0] !== preferred && store.get(NAMES_ONLY_MODEL, task) !== undefined);
  let underWay: Footprint | undefined;
  const keepsClear = (task: number): boolean => {
    const own = store.get<FootprintRow>(`${SELECT_FOOTPRINT} WHERE id = ?`, task)!;
    if (own.terms === null && own.files === null) return true;
    underWay ??= footprintOf(store.all(
      `${SELECT_FOOTPRINT} WHERE id IN (SELECT task FROM running_attempts
        UNION ALL SELECT id FROM tasks INDEXED BY tasks_at_gate WHERE board = ? AND ${AT_GATE}) AND +tasks.board = ?`,
      board,
      board,
    ));
    return !footprintOf([own]).overlaps(underWay);
  };
  const [first] = readyByChain(store, board, label, agents, 1);
  if (first === undefined) return preferred && hasReadyTask(store, pool) ? undefined : null;
  if (!mustWait(first) && keepsClear(first)) return first;
  const candidates = readyByChain(store, board, label, agents, CANDIDATES_MAX).filter((task) => !mustWait(task));
  return candidates.find(keepsClear) ?? candidates[0];
}

function footprintOf(rows: FootprintRow[]): Footprint {
  const footprint = new Footprint();
  for (const row of rows) footprint.add({ globs: termsOf(row).touches ?? [], paths: JSON.parse(row.files ?? "[]") });
  return footprint;
}
