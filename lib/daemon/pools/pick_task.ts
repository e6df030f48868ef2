import { readyByChain } from "../board/chains.ts";
import { AT_GATE } from "../board/status.ts";
import { termsOf } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";
import { Footprint } from "./footprint.ts";
import type { PoolRow } from "./schema.ts";

/** How many ready tasks a worker looks at, so that a claim costs the same on any board. */
const CANDIDATES_MAX = 32;

const SELECT_FOOTPRINT = "SELECT terms, files FROM tasks LEFT JOIN work USING (id)";

interface FootprintRow {
  terms: string | null;
  files: string | null;
}

/**
 * The task that a pool should start: the first in its order that keeps clear of the files of the work under way, or
 * else the first. Null if none is ready, and undefined if all that are must wait.
 */
export function pickTask(
  store: Store,
  { board, label }: PoolRow,
  mustWait: (task: number) => boolean,
): number | null | undefined {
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
  const [first] = readyByChain(store, board, label, 1);
  if (first === undefined) return null;
  if (!mustWait(first) && keepsClear(first)) return first;
  const candidates = readyByChain(store, board, label, CANDIDATES_MAX).filter((task) => !mustWait(task));
  return candidates.find(keepsClear) ?? candidates[0];
}

function footprintOf(rows: FootprintRow[]): Footprint {
  const footprint = new Footprint();
  for (const row of rows) footprint.add({ globs: termsOf(row).touches ?? [], paths: JSON.parse(row.files ?? "[]") });
  return footprint;
}
