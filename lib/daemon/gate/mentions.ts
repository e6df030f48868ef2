import { PHASE_CODE } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";

const TASKS_READ_MAX = 2000;

/** Whether one of the board's first unfinished tasks has `word` in its title or its detail. */
export function isMentioned(store: Store, board: number, word: string): boolean {
  const { review, claimed, ready, blocked } = PHASE_CODE;
  const sql = `SELECT 1 FROM (
      SELECT title, detail FROM tasks WHERE board = ? AND phase IN (${review}, ${claimed}, ${ready}, ${blocked})
      LIMIT ${TASKS_READ_MAX}
    ) WHERE instr(lower(title || ' ' || detail), lower(?)) LIMIT 1`;
  return store.get(sql, board, word) !== undefined;
}
