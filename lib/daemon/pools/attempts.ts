import { RoostError } from "../../protocol/errors.ts";
import type { Collected } from "../../protocol/gate.ts";
import type { AgentChoice, AttemptEnd, Job } from "../../protocol/launch.ts";
import type { ResultOf } from "../../protocol/ops/mod.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import type { Moves } from "../board/moves.ts";
import { holds, statusOf, TAKEN_STAGE } from "../board/status.ts";
import type { Passage } from "../board/task_events.ts";
import { PHASE_CODE, type TaskRow, termsOf } from "../board/task_row.ts";
import { type Tasks, taskTopic } from "../board/tasks.ts";
import type { Ledger } from "../costs/ledger.ts";
import type { Deliveries } from "../fleet/deliveries.ts";
import type { Questions } from "../fleet/questions.ts";
import { actorOf, type SessionRow, takesMessages } from "../fleet/session_row.ts";
import type { Store } from "../store/store.ts";
import { agentFor, isReadyForAnother } from "./agent_tasks.ts";
import { briefOf } from "./brief.ts";
import { shareOfBudget } from "./budget_share.ts";
import type { Conversations } from "./conversations.ts";
import { pickTask } from "./pick_task.ts";
import { type Pools, poolTopic } from "./pools.ts";
import type { AttemptRow, PoolRow } from "./schema.ts";
import type { Streaks } from "./streaks.ts";
import type { TaskMail } from "./task_mail.ts";

/** What the pools need of the gate. */
export interface PoolGate {
  /** Gives the task that a worker has just claimed its gate, if the task or the pool has one. */
  enter(row: TaskRow, pool: PoolRow): Pick<Job, "gate" | "work" | "resubmission" | "needs">;
  /** Moves the task to the pool's base, and tells whether that is another than it had. */
  changeBase(row: TaskRow, pool: PoolRow): boolean;
  /** Whether the task's work is bound for the pool's own base. */
  sharesBase(row: TaskRow, pool: PoolRow): boolean;
  /** The gate that the task's running attempt meets, if any. */
  passageOfAttempt(row: TaskRow): Passage | undefined;
  /** The attempt's processes are gone. */
  attemptEnded(row: TaskRow, collected?: Collected): void;
  /** Whether a ready task is to be passed over until work that is under way on its board has ended. */
  mustWait(task: number): boolean;
  /** Whether the worker is to take no task until the gate has got further. */
  mustWorkerWait(worker: SessionRow, pool: PoolRow): boolean;
  /** Whether any task of the board is being checked, merged or tidied away. */
  isBusy(board: number): boolean;
}

export interface AttemptParts {
  pools: Pools;
  tasks: Tasks;
  moves: Moves;
  questions: Questions;
  streaks: Streaks;
  ledger: Ledger;
  gate: PoolGate;
  deliveries: Deliveries;
  mail: TaskMail;
  conversations: Conversations;
}

/** Hands tasks to a pool's workers, and tells the life cycle how each attempt ended. */
export class Attempts {
  readonly #store: Store;

  constructor(private readonly parts: AttemptParts) {
    this.#store = parts.tasks.store;
  }

  /** The attempt that the worker is on. */
  of(session: string): AttemptRow | undefined {
    return this.#store.get("SELECT * FROM running_attempts WHERE session = ?", session);
  }

  /** Whether a worker's processes may still be running for the task, whatever its state. */
  isRunning(task: number): boolean {
    return this.#store.get("SELECT 1 FROM running_attempts WHERE task = ?", task) !== undefined;
  }

  /** Has the task's worker end its processes. */
  revoke(task: number): void {
    const sql = "UPDATE running_attempts SET isRevoked = 1 WHERE task = ? AND NOT isRevoked";
    if (this.#store.run(sql, task) > 0) this.#store.signal(taskTopic(task));
  }

  /** Closes the attempt of a worker whose processes are gone. */
  runEnded(worker: SessionRow): void {
    const attempt = this.of(worker.id);
    if (!attempt) return;
    this.#close(attempt);
    this.parts.gate.attemptEnded(this.parts.tasks.load(attempt.task));
  }

  spend(worker: SessionRow, costUsd: number): void {
    this.#store.run(
      "UPDATE running_attempts SET shareUsd = max(0, shareUsd - ?) WHERE session = ?",
      costUsd,
      worker.id,
    );
  }

  /**
   * The worker's next job; null if it is to end; undefined if it is to wait.
   *
   * @param needsShare The worker cannot tell its cost as it goes, so part of the pool's budget is set aside for it.
   */
  next(worker: SessionRow, pool: PoolRow, needsShare: boolean = false): Job | null | undefined {
    const { pools, tasks, moves, gate } = this.parts;
    if (this.of(worker.id)) throw new RoostError("conflict", "This worker has not settled its last attempt");
    if (pool.state !== "running" || worker.stopping) return null;
    const order = pools.crew.orderFor(worker, pool);
    if (order !== "work") return order === "leave" ? null : undefined;
    pools.heedReviews(pool);
    if (pools.pauseOf(pool) || gate.mustWorkerWait(worker, pool)) return undefined;
    const usable = pools.limits.usableBy(pool);
    const task = pickTask(this.#store, pool, usable, (task) => gate.mustWait(task));
    if (task === null) {
      if (pool.watch || this.#mayGetMore(pool)) return undefined;
      pools.finish(pool);
      return null;
    }
    if (task === undefined) return undefined;
    const shareUsd = needsShare && pool.budgetUsd !== null ? this.#shareOfBudget(pool) : null;
    if (shareUsd === undefined) return undefined;
    const row = tasks.load(task);
    moves.apply(row, { type: "start", by: actorOf(worker) });
    this.parts.ledger.attemptBegan(worker, row);
    const attempt = row.attempts;
    const sql =
      "INSERT INTO running_attempts (session, pool, task, attempt, since, shareUsd, raisedUsd) VALUES (?, ?, ?, ?, ?, ?, ?)";
    this.#store.run(
      sql,
      worker.id,
      pool.id,
      task,
      attempt,
      this.#store.now(),
      shareUsd ?? 0,
      shareUsd === null ? 0 : null,
    );
    this.#store.update("sessions", worker, { state: "working", summary: row.title });
    const agent = agentFor(pool, usable, termsOf(row));
    if (agent) this.#setAgent(worker, agent);
    const budgetLeftUsd = pool.budgetUsd === null ? null : shareUsd ?? pool.budgetUsd - pool.costUsd;
    const limits = { timeoutMs: pool.timeoutMs, budgetLeftUsd, agent };
    return {
      task,
      attempt,
      title: oneLine(row.title),
      ...this.#brief(worker, row),
      ...limits,
      ...gate.enter(row, pool),
    };
  }

  #brief(worker: SessionRow, row: TaskRow): Pick<Job, "brief" | "lastEntry" | "lastDelivery" | "earlier"> {
    const { deliveries, mail, conversations } = this.parts;
    mail.giveToTask(worker.id, row);
    const lastEntry = row.lastHistory!;
    // An agent's keeper tells when the brief has arrived.
    if (!takesMessages(worker)) mail.briefed(row.id, lastEntry);
    const brief = briefOf(this.#store, row);
    const offered = conversations.offer(row);
    const earlier = (offered?.host ?? null) === worker.host ? offered : undefined;
    return { brief, lastEntry, lastDelivery: deliveries.lastId(), earlier };
  }

  /** What to hand the work in with, if the worker still holds the task and its command succeeded or said `done`. */
  beginHandIn(worker: SessionRow, task: number, succeeded: boolean): ResultOf<"work-check">["submission"] {
    const row = this.parts.tasks.load(task);
    const status = statusOf(row);
    if (status.stage !== "working" || !holds(actorOf(worker), status) || !(succeeded || status.submission)) return null;
    this.#store.run("UPDATE running_attempts SET isChecking = 1 WHERE session = ?", worker.id);
    return { message: null, noChange: false, ...status.submission, result: status.submission && row.result };
  }

  /** Call it only once the attempt's processes are gone. */
  settle(worker: SessionRow, task: number, reported: AttemptEnd): void {
    const { pools, tasks, moves, questions, streaks, gate } = this.parts;
    const attempt = this.of(worker.id);
    if (attempt?.task !== task) throw new RoostError("conflict", `This worker is not on task ${task}`);
    const pool = pools.load(attempt.pool);
    const row = tasks.load(task);
    const [before, failuresBefore] = [statusOf(row), row.failures];
    this.#close(attempt);
    questions.withdraw(worker);
    this.#store.update("sessions", worker, { state: "idle", summary: null, restarts: 0 });

    const isOwn = before.stage === "working" && holds(actorOf(worker), before);
    // A pool whose own base is gone would fail every task, through no fault of theirs.
    const isBaseGone = reported.mayChangeBase && !reported.isFinal && gate.sharesBase(row, pool);
    const end: AttemptEnd = isBaseGone ? { ...reported, outcome: "unready" } : reported;
    gate.attemptEnded(row, isOwn ? end.collected : undefined);
    const attemptsMax = end.isFinal ? 1 : pool.attemptsMax;
    const hasNewBase = isOwn && end.mayChangeBase && gate.changeBase(row, pool);
    const isUncounted = hasNewBase || streaks.isKnownFault(pool, row, end.text);
    moves.apply(row, {
      type: "settle",
      by: actorOf(worker),
      end,
      attemptsMax,
      isUncounted,
      passage: gate.passageOfAttempt(row),
    });
    // A worker that gives up says why before its keeper can tell what the sandbox refused it.
    if (before.stage === "failed" && end.advice) moves.addToReason(row, end.advice);
    if (!attempt.isRevoked || row.state === "failed") pools.count(pool.id, row);

    if (row.failures > failuresBefore) {
      // Many first tries may meet one commit hook alike and then be put right, which is what attempts are for.
      if (end.outcome !== "rejected") streaks.failed(pool, row, row.reason!, 1);
      else if (row.state === "failed") streaks.failed(pool, row, row.reason!, row.failures);
    } else if (row.state === "done" && !attempt.isRevoked) streaks.succeeded(pool);
    if (attempt.agent && end.outcome === "done") pools.limits.succeeded(attempt.agent);
    if (attempt.agent && end.outcome === "limited") {
      pools.limits.impose(attempt.agent, excerpt(end.text, 200), end.retryAfterMs);
    }
    if (!isOwn) return;
    if (end.collected) streaks.handedIn(pool, end.collected.isEmpty && !before.submission?.noChange, row.result ?? "");
    if (row.state === "review") streaks.succeeded(pool);
    if (end.outcome === "unstartable") pools.halt(pool, excerpt(end.text, 1000));
    if (end.outcome === "unready") pools.pauseForUser(pool, end.text);
    if (end.outcome === "limited" && !attempt.agent) pools.pause(pool, excerpt(end.text, 200), end.retryAfterMs);
  }

  /** The agent has said which model it uses. */
  setModel(worker: SessionRow, task: number, model: string): void {
    this.#store.run("UPDATE running_attempts SET model = ? WHERE session = ? AND task = ?", model, worker.id, task);
  }

  #setAgent(worker: SessionRow, { name, model }: AgentChoice): void {
    this.#store.run(
      "UPDATE running_attempts SET agent = ?, model = ? WHERE session = ?",
      name,
      model ?? null,
      worker.id,
    );
    if (worker.agent !== name) this.#store.update("sessions", worker, { agent: name });
  }

  #shareOfBudget(pool: PoolRow): number | undefined {
    const { pools } = this.parts;
    return shareOfBudget(this.#store, pool, {
      workers: pools.workersOf(pool).length,
      ready: pools.countsOf(pool).ready,
    });
  }

  #close({ session, pool, task }: AttemptRow): void {
    this.#store.run("DELETE FROM running_attempts WHERE session = ?", session);
    this.parts.ledger.attemptEnded(session);
    this.#store.signal(taskTopic(task));
    this.#store.signal(poolTopic(pool));
  }

  /** Whether work under way may yet give the pool a task: its attempts, the gate's, or what blocked tasks may wait on. */
  #mayGetMore(pool: PoolRow): boolean {
    if (this.#store.get("SELECT 1 FROM running_attempts WHERE pool = ? LIMIT 1", pool.id)) return true;
    if (this.parts.gate.isBusy(pool.board)) return true;
    const awaitedClaim =
      `SELECT 1 FROM tasks WHERE board = ? AND phase = ${PHASE_CODE.claimed} AND (holderKind = 'session' OR stage = '${TAKEN_STAGE}')
      AND EXISTS (SELECT 1 FROM prerequisites WHERE prerequisite = tasks.id) LIMIT 1`;
    const { pools } = this.parts;
    return pools.countsOf(pool).blocked > 0 &&
      (this.#store.get(awaitedClaim, pool.board) !== undefined ||
        isReadyForAnother(this.#store, pool, pools.running()));
  }
}
