import { PHASE_CODE } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";
import type { PoolRow } from "./schema.ts";

const { blocked, review, done } = PHASE_CODE;

/** Whether any of the pool's blocked tasks would stay blocked even if every review were merged. */
export function hasStuckTask(store: Store, { board, label }: PoolRow): boolean {
  const sql = `SELECT 1 FROM tasks WHERE board = ? AND phase = ${blocked}
    AND (? IS NULL OR EXISTS (SELECT 1 FROM task_labels WHERE task = tasks.id AND label = ?))
    AND (hold IS NOT NULL OR EXISTS (
      SELECT 1 FROM prerequisites JOIN tasks AS earlier ON earlier.id = prerequisite
      WHERE task = tasks.id AND earlier.phase NOT IN (${done}, ${review}, ${blocked})
    )) LIMIT 1`;
  return store.get(sql, board, label, label) !== undefined;
}
