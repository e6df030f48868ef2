import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import type { Actor } from "../feed/actor.ts";
import type { Feed, NewEntry } from "../feed/feed.ts";
import type { Store } from "../store/store.ts";
import type { Boards } from "./boards.ts";
import { markPrerequisitesStale, markStale } from "./chains.ts";
import { SELECT_BRIEF_TASK, SELECT_TASK, type TaskRow } from "./task_row.ts";
import { forAgents, isAgent } from "./unapproved.ts";

/** Signalled by every change to a task of the board. */
export const boardTopic = (board: number): string => `board:${board}`;
/** Signalled by every change to the task. */
export const taskTopic = (id: number): string => `task:${id}`;
/** Signalled when a task may have become unable to finish: it failed or was dropped, or it is blocked anew. */
export const TASK_LOST_TOPIC = "task-lost";

const DEPENDENTS = "SELECT task FROM prerequisites WHERE prerequisite = ?";

/** What a change is called in the task's history and in the feed. */
export interface Happening {
  why: Why<"task">;
  who: string;
  text?: string | null;
}

/** The fields of a task that are no part of its status. */
export type TaskContent = Partial<
  Pick<TaskRow, "title" | "detail" | "priority" | "unmet" | "result" | "reason" | "terms">
>;

/** Finds and saves tasks. Every change goes through here, which keeps history, feed and dependents in step. */
export class Tasks {
  constructor(readonly store: Store, readonly feed: Feed, readonly boards: Boards) {}

  /** The task as `actor` may read it. One on another board is refused exactly as one that does not exist. */
  load(id: number, actor?: Actor): TaskRow {
    return reachable(id, this.store.get(SELECT_TASK, id), actor);
  }

  /** Like {@link load}, without the detail and the result. */
  loadBrief(id: number, actor?: Actor): TaskRow {
    return reachable(id, this.store.get(SELECT_BRIEF_TASK, id), actor);
  }

  /** Applies `changes`, which cannot touch the task's status, to the store and to `row`, and records what happened. */
  save(row: TaskRow, changes: TaskContent, happening: Happening): TaskRow {
    return this.saveMove(row, changes, happening);
  }

  /** Like {@link saveMove}, for a move that is no part of the task's history. */
  saveSilently(row: TaskRow, changes: Partial<TaskRow>): void {
    this.store.update("tasks", row, changes);
    this.store.signal(taskTopic(row.id));
  }

  /** Like {@link save}, for `Moves` alone. */
  saveMove(row: TaskRow, changes: Partial<TaskRow>, happening: Happening): TaskRow {
    const { store } = this;
    const [wasDone, wasDropped] = [row.state === "done", row.state === "dropped"];
    const updatedAt = store.now();
    const entry = entryFor(row, happening, changes.title);
    const lastHistory = this.feed.record(entry, row.lastHistory ?? 0);
    const bookkeeping = { rev: row.rev + 1, updatedAt, lastHistory, historyCount: row.historyCount + 1 };
    store.update("tasks", row, { ...changes, ...bookkeeping });
    if (wasDone !== (row.state === "done")) this.#recountDependents(row.id, wasDone ? 1 : -1);
    if (wasDropped !== (row.state === "dropped") || (wasDone !== (row.state === "done") && row.unmet > 0)) {
      markPrerequisitesStale(store, row.id);
    }
    if (wasDone && row.state !== "done") markStale(store, row);
    if (row.state === "failed" || row.state === "dropped" || (row.state === "open" && row.unmet > 0)) {
      store.signal(TASK_LOST_TOPIC);
    }
    this.#wake(row);
    this.feed.publish(entry);
    return row;
  }

  /** Puts a change that is no part of the task's history in the feed, and wakes whoever waits on it. */
  announce(row: TaskRow, happening: Happening): void {
    this.#wake(row);
    this.feed.append(entryFor(row, happening));
  }

  #wake(row: TaskRow): void {
    this.store.signal(boardTopic(row.board));
    this.store.signal(taskTopic(row.id));
  }

  #recountDependents(id: number, step: number): void {
    // Most tasks have none, and asking is cheaper than an update that finds none.
    if (!this.store.get(DEPENDENTS, id)) return;
    this.store.run(`UPDATE tasks SET unmet = unmet + ? WHERE id IN (${DEPENDENTS})`, step, id);
  }
}

function entryFor(row: TaskRow, { why, who, text }: Happening, subject: string = row.title): NewEntry {
  return { kind: "task", why, who, text, task: row.id, board: row.boardPath, subject };
}

function reachable(id: number, row: TaskRow | undefined, actor?: Actor): TaskRow {
  if (row && (actor?.board === undefined || actor.board === row.boardPath)) {
    return isAgent(actor) ? forAgents(row) : row;
  }
  throw new RoostError("not_found", `There is no task ${id}. \`roost task list\` shows the board`);
}
