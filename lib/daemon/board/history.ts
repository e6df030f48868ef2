/** A task's history is its entries in the feed, chained from its row. Appending to a chain needs no index. */
import type { Why } from "../../protocol/feed_events.ts";
import type { HistoryEntry } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { Page } from "../store/page.ts";
import type { Store } from "../store/store.ts";
import type { TaskRow } from "./task_row.ts";

const ENTRIES_SINCE_CLAIM_MAX = 500;

/** One page of a task's history, oldest first, that ends `skip` entries before the newest. */
export function historyOf(store: Store, row: TaskRow, skip: number = 0): { history: HistoryEntry[]; earlier: number } {
  const page = new Page<HistoryEntry>();
  let id = row.lastHistory ?? 0;
  for (let skipped = 0; id > 0 && skipped < skip; skipped++) {
    id = store.value<number>("SELECT previous AS value FROM feed WHERE seq = ?", id)!;
  }
  while (id > 0 && page.room > 0) {
    const { previous, at, why, who, text } = store.get<HistoryEntry & { previous: number }>(
      "SELECT previous, at, why, who, text FROM feed WHERE seq = ?",
      id,
    )!;
    page.add({ at, why: oneLine(why) as Why<"task">, who: oneLine(who), text }, text?.length ?? 0);
    id = previous;
  }
  const earlier = id === 0 ? 0 : row.historyCount + 1 - skip - page.items.length;
  if (id === 0) page.add({ at: row.createdAt, why: "add", who: oneLine(row.createdBy), text: null }, 0);
  return { history: page.items.reverse(), earlier };
}

/** When a claimed task was claimed. Null if more has happened to it since than is worth reading. */
export function claimedAt(store: Store, task: number): number | null {
  const sql = `WITH RECURSIVE entries (at, why, previous) AS (
      SELECT 0, '', lastHistory FROM tasks WHERE id = ?
      UNION ALL SELECT feed.at, feed.why, feed.previous FROM entries JOIN feed ON seq = entries.previous
      WHERE entries.why != 'claim' LIMIT ${ENTRIES_SINCE_CLAIM_MAX}
    ) SELECT at AS value FROM entries WHERE why = 'claim'`;
  return store.value<number>(sql, task) ?? null;
}

/** What has happened to a task after the entry `since`, other than notes, newest first. */
export function happeningsOf(store: Store, row: TaskRow, since: number): Pick<HistoryEntry, "why" | "text">[] {
  const sql = "SELECT previous, why, iif(why = 'note', NULL, text) AS text FROM feed WHERE seq = ?";
  const entries: Pick<HistoryEntry, "why" | "text">[] = [];
  for (let id = row.lastHistory ?? 0; id > since;) {
    const { previous, why, text } = store.get<HistoryEntry & { previous: number }>(sql, id)!;
    if (why !== "note") entries.push({ why, text });
    id = previous;
  }
  return entries;
}

/** A task's newest notes after the entry `since` that fit in a page, oldest first. */
export function notesOf(store: Store, task: number, since: number = 0): { who: string; text: string }[] {
  const page = new Page<{ who: string; text: string }>();
  const sql = "SELECT seq AS value FROM feed WHERE task = ? AND why = 'note' AND seq > ? ORDER BY seq DESC";
  for (const id of store.column<number>(sql, task, since)) {
    if (page.room === 0) break;
    const note = store.get<{ who: string; text: string }>("SELECT who, text FROM feed WHERE seq = ?", id)!;
    page.add(note, note.text.length);
  }
  return page.items.reverse();
}
