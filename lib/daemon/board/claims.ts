import { RoostError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import { Alarm } from "../store/alarm.ts";
import type { Store } from "../store/store.ts";
import { bestReady } from "./lists.ts";
import { blockersOf } from "./prerequisites.ts";
import { phaseOf, type TaskRow } from "./task_row.ts";
import { type Happening, type Tasks, taskTopic } from "./tasks.ts";

/** The changes that end a claim. */
export const UNHELD = {
  holderKind: null,
  holderId: null,
  holder: null,
  leaseMs: null,
  leaseUntil: null,
} as const satisfies Partial<TaskRow>;

export interface ClaimTerms {
  leaseMs?: number;
  /** The claimer is a pool's worker, which is about to start processes for the task. */
  asWorker?: boolean;
}

/** What the claims need of whoever keeps tasks' worktrees and verify commands. */
export interface ClaimGate {
  /** Takes an unforced `done` as a submission. False if the task has no gate. */
  submit(actor: Actor, row: TaskRow, result: string | null): boolean;
  /** Refuses to let a task be taken from its holder at a moment when that cannot be honoured. */
  requireMovable(row: TaskRow): void;
  /** The task has been settled or given back. */
  moved(row: TaskRow): void;
}

export function holds(actor: Pick<Actor, "kind" | "id">, row: TaskRow): boolean {
  return row.state === "claimed" && row.holderKind === actor.kind && row.holderId === actor.id;
}

/** The rules by which a task moves from state to state. */
export class Claims {
  readonly #store: Store;
  readonly leases: Alarm;

  constructor(private readonly tasks: Tasks, private readonly gate: ClaimGate) {
    this.#store = tasks.store;
    this.leases = new Alarm(tasks.store, "end lapsed leases", () => this.#endLapsedLeases());
  }

  claim(actor: Actor, row: TaskRow, { leaseMs, asWorker }: ClaimTerms = {}): TaskRow {
    // Two unnamed claims may come from two people's scripts, so the second cannot be taken for a repeat.
    if (holds(actor, row) && actor.kind !== "user" && !row.revokedBy) {
      this.#store.update("tasks", row, this.#lease(leaseMs ?? row.leaseMs ?? undefined));
      return row;
    }
    this.#requireReady(row);
    return this.tasks.save(row, {
      state: "claimed",
      holderKind: actor.kind,
      holderId: actor.id,
      holder: actor.name,
      worker: asWorker ? actor.id : null,
      attempts: row.attempts + 1,
      ...this.#lease(leaseMs),
    }, { why: "claim", who: actor.name });
  }

  /** Claims the best ready task, if there is one. */
  next(actor: Actor, board: number, label: string | null | undefined, terms?: ClaimTerms): TaskRow | undefined {
    const id = bestReady(this.#store, board, label);
    return id === undefined ? undefined : this.claim(actor, this.tasks.load(id), terms);
  }

  done(actor: Actor, row: TaskRow, { result, force }: { result?: string; force?: boolean }): TaskRow {
    const isUser = actor.kind === "user";
    if (isUser && row.state === "open") {
      if (!force) this.#requireReady(row, ". Add --force to finish it anyway");
    } else if (!(isUser && force && row.state === "claimed")) {
      this.#requireHolder(actor, row, isUser ? ". Add --force to finish it anyway" : "");
    }
    if (!force && this.gate.submit(actor, row, result ?? null)) return row;
    this.gate.requireMovable(row);
    return this.finish(actor, row, result ?? null);
  }

  /** Records a task as done, with no check of who says so. */
  finish(actor: Actor, row: TaskRow, result: string | null, text?: string): TaskRow {
    const changes = { state: "done", result, reason: null, hold: null } as const;
    return this.#settle(actor, row, changes, { why: "done", who: actor.name, text });
  }

  fail(actor: Actor, row: TaskRow, reason: string | null = null): TaskRow {
    this.#requireHolder(actor, row);
    return this.#settle(actor, row, { state: "failed", reason }, { why: "fail", who: actor.name, text: reason });
  }

  release(actor: Actor, row: TaskRow, reason: string | null = null): TaskRow {
    const mayReleaseAny = actor.kind === "user" || actor.kind === "concierge";
    if (!mayReleaseAny || row.state !== "claimed") this.#requireHolder(actor, row);
    this.gate.requireMovable(row);
    if (row.worker === null) return this.giveBack(row, { why: "release", who: actor.name, text: reason });
    // The worker sees this, ends its processes and settles, and only that reopens the task.
    if (row.revokedBy !== null) return row;
    return this.tasks.save(row, { revokedBy: actor.name, reason }, { why: "revoke", who: actor.name, text: reason });
  }

  drop(actor: Actor, row: TaskRow, reason: string | null = null): TaskRow {
    if (row.state === "done" || row.state === "dropped") throw conflict(row, "is already");
    this.gate.requireMovable(row);
    const happening = { why: "drop", who: actor.name, text: reason };
    return this.#settle(actor, row, { state: "dropped", reason, hold: null }, happening);
  }

  reopen(actor: Actor, row: TaskRow): TaskRow {
    if (row.state === "open") throw conflict(row, "is already");
    if (row.state === "claimed") throw conflict(row, "is", `. Use \`roost task release ${row.id}\``);
    if (row.state === "review") throw conflict(row, "is in", `. Use \`roost task back ${row.id} NOTE\``);
    if (row.worker) {
      throw new RoostError("conflict", `Task ${row.id}'s last attempt is still ending. Try again shortly`);
    }
    const changes = { state: "open", failures: 0, result: null, assigned: null } as const;
    return this.tasks.save(row, changes, { why: "reopen", who: actor.name });
  }

  /** Opens a claimed task again, whoever holds it. Its processes must be gone. */
  giveBack(row: TaskRow, happening: Happening, changes: Partial<TaskRow> = {}): TaskRow {
    const reason = happening.text ?? row.reason;
    const reopened = { state: "open", ...UNHELD, worker: null, revokedBy: null, assigned: null, reason } as const;
    this.tasks.save(row, { ...reopened, ...changes }, happening);
    this.gate.moved(row);
    return row;
  }

  /** Records that a worker's processes for the task are gone. */
  endAttempt(row: TaskRow): void {
    this.#store.update("tasks", row, { worker: null, revokedBy: null });
    this.#store.signal(taskTopic(row.id));
  }

  /** The tasks that a session holds, the latest claim first. */
  heldBy(session: string): number[] {
    const sql = "SELECT id AS value FROM tasks WHERE holderKind = 'session' AND holderId = ? ORDER BY lastHistory DESC";
    return this.#store.column(sql, session);
  }

  /** Reopens what a session held and withdraws what it was offered, once its processes are gone. */
  forgetSession(session: string, cause: string): void {
    for (const id of this.heldBy(session)) {
      this.giveBack(this.tasks.load(id), { why: "release", who: ROOST.name, text: cause });
    }
    this.#store.run("UPDATE tasks SET assigned = NULL WHERE assigned = ? AND state = 'open'", session);
  }

  renameHolder(session: string, name: string): void {
    this.#store.run("UPDATE tasks SET holder = ? WHERE holderKind = 'session' AND holderId = ?", name, session);
  }

  /** Ends a claim. If that takes the task from a worker, the worker is told to stop. */
  #settle(actor: Actor, row: TaskRow, changes: Partial<TaskRow>, happening: Happening): TaskRow {
    const revoked = row.worker !== null && !holds(actor, row) ? { revokedBy: actor.name } : undefined;
    this.tasks.save(row, { ...changes, ...UNHELD, ...revoked }, happening);
    this.gate.moved(row);
    return row;
  }

  #requireHolder(actor: Actor, row: TaskRow, advice: string = ""): void {
    if (row.state === "open") throw new RoostError("conflict", `Nobody holds task ${row.id}. Claim it first`);
    if (row.state === "review") throw conflict(row, "is in", `. Use \`roost task merge ${row.id}\`, or \`back\``);
    if (row.state !== "claimed") throw conflict(row, "is already");
    if (!holds(actor, row)) throw conflict(row, "is", advice);
    if (row.revokedBy) throw new RoostError("conflict", `Task ${row.id} was taken back by ${oneLine(row.revokedBy)}`);
  }

  #requireReady(row: TaskRow, advice: string = ""): void {
    if (row.state !== "open") throw conflict(row, "is");
    if (phaseOf(row) === "ready") return;
    const blockers = blockersOf(this.#store, row.id).map(({ id, phase }) => `task ${id} (${phase})`);
    if (row.unmet > blockers.length) blockers.push(`${row.unmet - blockers.length} more`);
    if (row.hold) blockers.push(oneLine(row.hold));
    throw new RoostError("blocked", `Task ${row.id} is blocked: it waits on ${blockers.join(", ")}${advice}`);
  }

  #lease(leaseMs: number | undefined): Pick<TaskRow, "leaseMs" | "leaseUntil"> {
    if (leaseMs === undefined) return { leaseMs: null, leaseUntil: null };
    const leaseUntil = this.#store.now() + Math.ceil(leaseMs);
    this.leases.setFor(leaseUntil);
    return { leaseMs: Math.ceil(leaseMs), leaseUntil };
  }

  #endLapsedLeases(): number | undefined {
    const lapsed = "SELECT id AS value FROM tasks WHERE leaseUntil <= ? LIMIT 1000";
    for (const id of this.#store.column<number>(lapsed, this.#store.now())) {
      const row = this.tasks.load(id);
      this.giveBack(row, { why: "release", who: ROOST.name, text: `The lease of ${row.holder} lapsed` });
    }
    return this.#store.value("SELECT min(leaseUntil) AS value FROM tasks WHERE leaseUntil IS NOT NULL");
  }
}

function conflict(row: TaskRow, verb: string, advice: string = ""): RoostError {
  const state = row.state === "claimed" ? `held by ${oneLine(row.holder ?? "")}` : row.state;
  return new RoostError("conflict", `Task ${row.id} ${verb} ${state}${advice}`);
}
