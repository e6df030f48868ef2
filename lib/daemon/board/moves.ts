import { oneLine } from "../../protocol/text.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import { Alarm } from "../store/alarm.ts";
import type { Store } from "../store/store.ts";
import { transition } from "./life_cycle.ts";
import { bestReady } from "./lists.ts";
import { blockersOf } from "./prerequisites.ts";
import { columnsOf, type Status, type StatusColumns, statusOf } from "./status.ts";
import type { Move, Standing, TaskEvent } from "./task_events.ts";
import type { TaskRow } from "./task_row.ts";
import type { Tasks } from "./tasks.ts";
import { isUnapprovedIssue, NEVER_APPROVED } from "./unapproved.ts";

/** How soon a lease that ran out during an import is looked at again. */
const LEASE_RECHECK_MS = 50;

/** What other subjects tell the life cycle, and are told by it. Each call runs inside the change. */
export interface MoveHooks {
  isAttemptRunning(task: number): boolean;
  /** The task has moved from `before`. */
  moved(row: TaskRow, before: Status, move: Move, by: Actor): void;
}

/** Applies events to tasks. This is the only writer of a task's status. */
export class Moves {
  readonly leases: Alarm;
  readonly #store: Store;

  constructor(private readonly tasks: Tasks, private readonly hooks: MoveHooks) {
    this.#store = tasks.store;
    this.leases = new Alarm(tasks.store, "end lapsed leases", () => this.#endLapsedLeases());
  }

  /** Moves the task in the store and in `row`. Returns whether the event changed anything. */
  apply(row: TaskRow, event: TaskEvent): boolean {
    const before = statusOf(row);
    const move = transition(this.#standingOf(row, before), event);
    if (!move) return false;
    const { status, why, who = event.by.name, text } = move;
    const columns = columnsOf(status);
    if (OVER.includes(status.stage) && isUnapprovedIssue(row)) columns.stage = NEVER_APPROVED;
    const changes: Record<string, unknown> = { ...move.tally };
    // SQLite updates every index on a column that a statement names, even if its value stays.
    for (const name of COLUMN_NAMES) if (columns[name] !== row[name]) changes[name] = columns[name];
    if (why) this.tasks.saveMove(row, changes, { why, who, text });
    else if (Object.keys(changes).length > 0) this.tasks.saveSilently(row, changes);
    if (status.stage === "held" && status.lease) this.leases.setFor(status.lease.until);
    this.hooks.moved(row, before, move, event.by);
    return true;
  }

  /** After the clock went back, leaves no lease more than its whole length. None lapses early, whenever it was given. */
  limitLeases(): void {
    const now = this.#store.now();
    const sql = "SELECT id AS value FROM tasks WHERE leaseUntil > ? AND leaseUntil > ? + leaseMs";
    for (const id of this.#store.column<number>(sql, now, now)) {
      const row = this.tasks.load(id);
      this.tasks.saveSilently(row, { leaseUntil: now + row.leaseMs! });
    }
  }

  /** Appends what was learnt after a task had failed. */
  addToReason(row: TaskRow, text: string): void {
    this.tasks.saveSilently(row, { reason: `${row.reason ?? ""}${text}`.trim() });
  }

  /** Refuses the event as {@link apply} would, and changes nothing. */
  requireAllowed(row: TaskRow, event: TaskEvent): void {
    transition(this.#standingOf(row, statusOf(row)), event);
  }

  /** Moves the best ready task, if there is one. A task that names an agent is only for a session that runs `agent`. */
  claimNext(
    by: Actor,
    board: number,
    { label, leaseMs }: { label?: string; leaseMs?: number },
    agent?: string | null,
  ): TaskRow | undefined {
    const id = bestReady(this.#store, board, label, agent);
    if (id === undefined) return undefined;
    const row = this.tasks.load(id);
    this.apply(row, { type: "claim", by, leaseMs });
    return row;
  }

  /** The tasks that a session holds, the latest claim first. */
  heldBy(session: string): number[] {
    const sql = "SELECT id AS value FROM tasks WHERE holderKind = 'session' AND holderId = ? ORDER BY lastHistory DESC";
    return this.#store.column(sql, session);
  }

  /** Reopens what a session held and withdraws what it was offered, once its processes are gone. */
  forgetSession(session: string, cause: string): void {
    for (const id of this.heldBy(session)) this.apply(this.tasks.load(id), { type: "abandon", by: ROOST, cause });
    for (const id of this.#store.column<number>("SELECT id AS value FROM tasks WHERE assigned = ?", session)) {
      this.apply(this.tasks.load(id), { type: "withdrawOffer", by: ROOST });
    }
  }

  renameHolder(holder: Actor): void {
    for (const id of this.heldBy(holder.id)) this.apply(this.tasks.load(id), { type: "rename", by: holder });
  }

  #standingOf(row: TaskRow, status: Status): Standing {
    const { id, attempts, failures, result, reason } = row;
    return {
      id,
      status,
      attempts,
      failures,
      result,
      reason,
      now: this.#store.now(),
      blockers: () => row.unmet > 0 || row.hold !== null ? this.#blockersOf(row) : undefined,
      isAttemptRunning: () => this.hooks.isAttemptRunning(id),
      // Every move that takes a turn adds an entry to the feed, so no two get the same.
      nextTurn: () => this.tasks.feed.head() + 1,
    };
  }

  #blockersOf(row: TaskRow): string {
    const blockers = blockersOf(this.#store, row.id).map(({ id, phase }) => `task ${id} (${phase})`);
    if (row.unmet > blockers.length) blockers.push(`${row.unmet - blockers.length} more`);
    if (row.hold) blockers.push(oneLine(row.hold));
    return blockers.join(", ");
  }

  #endLapsedLeases(): number | undefined {
    const lapsed = "SELECT id AS value FROM tasks WHERE leaseUntil <= ? LIMIT 1000";
    // A renewal that came in time may have waited for an import.
    const [now, heardUpTo] = [this.#store.now(), this.#store.heardUpTo()];
    for (const id of this.#store.column<number>(lapsed, heardUpTo)) {
      const row = this.tasks.load(id);
      this.apply(row, { type: "abandon", by: ROOST, cause: `The lease of ${row.holder} lapsed` });
    }
    const next = this.#store.value<number>("SELECT min(leaseUntil) AS value FROM tasks WHERE leaseUntil IS NOT NULL");
    return next && heardUpTo < now ? Math.max(next, now + LEASE_RECHECK_MS) : next;
  }
}

const OVER: Status["stage"][] = ["done", "failed", "dropped"];
const COLUMN_NAMES = Object.keys(columnsOf({ stage: "done" })) as (keyof StatusColumns)[];
