import { PHASE_CODE } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";

const TASKS_READ_MAX = 2000;

/** Whether one of the board's first unfinished tasks has `word` in its title or its detail, and not as part of another. */
export function isMentioned(store: Store, board: number, word: string): boolean {
  const { review, claimed, ready, blocked } = PHASE_CODE;
  const sql = `SELECT 1 FROM (
      SELECT title, detail FROM tasks WHERE board = ? AND phase IN (${review}, ${claimed}, ${ready}, ${blocked})
      LIMIT ${TASKS_READ_MAX}
    ) WHERE lower(' ' || title || ' ' || detail || ' ') GLOB lower(?) LIMIT 1`;
  return store.get(sql, board, `*[^a-z0-9]${word.replace(/[*?[]/g, "[$&]")}[^a-z0-9]*`) !== undefined;
}
