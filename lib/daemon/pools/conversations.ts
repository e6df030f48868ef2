import { identify, isAlive, type ProcessId } from "../../platform/processes.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Bookmark, Job } from "../../protocol/launch.ts";
import type { Status } from "../board/status.ts";
import type { Move } from "../board/task_events.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Ledger } from "../costs/ledger.ts";
import type { Store } from "../store/store.ts";
import { newsOf } from "./brief.ts";

/** A conversation in which this many attempts in a row have failed is likely to repeat itself, so the next starts afresh. */
const FAILURES_MAX = 2;

interface ConversationRow {
  task: number;
  /** The worker of the task's latest attempt, if its agent has been in this conversation. */
  session: string | null;
  /** The last entry of the task's history that the agent knows. */
  heard: number;
  failures: number;
  /** The processes that last had it open in the agent's own terminal, as JSON. */
  terminal: string | null;
  /** A `Bookmark`, as JSON. */
  bookmark: string;
}

/** For each task, the conversation that an agent last had about it, and how much of the task's history that holds. */
export class Conversations {
  constructor(private readonly store: Store, private readonly ledger: Ledger) {}

  bookmarkOf(task: number): Bookmark | null {
    return JSON.parse(this.#find(task)?.bookmark ?? "null");
  }

  /** What the task's next attempt may go on with. */
  offer(task: TaskRow): Job["earlier"] {
    const row = this.#find(task.id);
    if (!row || row.failures >= FAILURES_MAX || terminalOf(row).length > 0) return undefined;
    const bookmark: Bookmark = JSON.parse(row.bookmark);
    return {
      ...bookmark,
      totalsUsd: this.ledger.totalsOf(task.id, bookmark.id),
      news: newsOf(this.store, task, row.heard),
    };
  }

  /** Records that these processes have the conversation open in the agent's own terminal. */
  attach(task: number, pids: number[]): void {
    const terminal = JSON.stringify(pids.flatMap((pid) => identify(pid) ?? []));
    this.store.run("UPDATE conversations SET terminal = ? WHERE task = ?", terminal, task);
  }

  /** Refuses while a process other than `own` has the conversation open in the agent's own terminal. */
  requireDetached(task: number, own: number[] = []): void {
    const other = terminalOf(this.#find(task)).findLast(({ pid }) => !own.includes(pid));
    if (!other) return;
    throw new RoostError(
      "conflict",
      `Task ${task}'s agent is open in a terminal, as process ${other.pid}. Quit it first`,
    );
  }

  /** An attempt's agent has its first prompt, which told the task's history up to `heard`. */
  began(task: TaskRow, worker: string, bookmark: Bookmark, heard: number, isResumed: boolean): void {
    if (task.state === "done") return;
    const { failures = 0 } = isResumed && this.#find(task.id) || {};
    this.store.run(
      "INSERT OR REPLACE INTO conversations (task, session, heard, failures, bookmark) VALUES (?, ?, ?, ?, ?)",
      ...[task.id, worker, heard, failures, JSON.stringify(bookmark)],
    );
  }

  /**
   * Follows a move of the life cycle.
   *
   * @param unread If the move took the task from its holder: the first entry of the history which that had not read.
   */
  moved({ id }: TaskRow, before: Status, { status, why, tally }: Move, unread: number | undefined): void {
    // A plain claim and its `done` are the board's busiest moves, and are spared the query.
    if (status.stage === "held" || (before.stage === "held" && status.stage !== "taken")) return;
    const row = this.#find(id);
    if (!row) return;
    if (status.stage === "done") return void this.store.run("DELETE FROM conversations WHERE task = ?", id);
    if (why === "claim") return void this.store.run("UPDATE conversations SET session = NULL WHERE task = ?", id);
    const heard = before.stage === "working" && unread !== undefined && row.session !== null ? unread - 1 : row.heard;
    const hasFailed = (why === "retry" || why === "fail") && (tally?.failures ?? 0) > 0;
    const failures = status.stage === "review" || status.stage === "taken" ? 0 : row.failures + Number(hasFailed);
    this.store.run("UPDATE conversations SET heard = ?, failures = ? WHERE task = ?", heard, failures, id);
  }

  #find(task: number): ConversationRow | undefined {
    return this.store.get("SELECT * FROM conversations WHERE task = ?", task);
  }
}

function terminalOf(row: ConversationRow | undefined): ProcessId[] {
  return (JSON.parse(row?.terminal ?? "[]") as ProcessId[]).filter(isAlive);
}
