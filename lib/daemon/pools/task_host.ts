import { oneLine } from "../../protocol/text.ts";
import type { Store } from "../store/store.ts";

/** The other machine that the task's running attempt is on, or that its last change came from while that worker is listed. */
export function hostOfTask(store: Store, task: number): string | null {
  const sql = `SELECT host AS value FROM sessions WHERE id = coalesce(
    (SELECT session FROM running_attempts WHERE task = ?1), (SELECT worker FROM work WHERE id = ?1))`;
  const host = store.value<string | null>(sql, task);
  return host ? oneLine(host) : null;
}
