import { RoostError } from "../../protocol/errors.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import { type Claims, holds } from "../board/claims.ts";
import { bestReady, listTasks } from "../board/lists.ts";
import { PHASE_CODE, type TaskRow } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Questions } from "../fleet/questions.ts";
import { actorOf, type SessionRow } from "../fleet/session_row.ts";
import type { Store } from "../store/store.ts";
import { briefOf } from "./brief.ts";
import { shareOfBudget } from "./budget_share.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { type Pools, poolTopic } from "./pools.ts";
import type { AttemptRow, PoolRow } from "./schema.ts";

/** When this many tasks in a row fail in the same way, the fault is taken to be the command's and not theirs. */
const ALIKE_FAILURES_MAX = 5;
/** With this many ready tasks waiting their turn, a worker waits too instead of looking further. */
const PASSED_OVER_MAX = 32;

/** Hands tasks to a pool's workers, and turns the end of each attempt into the task's next state. */
export class Attempts {
  readonly #store: Store;

  constructor(
    private readonly pools: Pools,
    private readonly tasks: Tasks,
    private readonly claims: Claims,
    private readonly questions: Questions,
    private readonly gatekeeper: Gatekeeper,
  ) {
    this.#store = tasks.store;
  }

  /** Closes the attempt of a worker whose processes are gone. */
  runEnded(worker: SessionRow): void {
    const attempt = this.of(worker.id);
    if (!attempt) return;
    const row = this.tasks.load(attempt.task);
    this.#close(attempt, row);
    this.gatekeeper.attemptEnded(row);
  }

  spend(worker: SessionRow, costUsd: number): void {
    this.#store.run(
      "UPDATE running_attempts SET shareUsd = max(0, shareUsd - ?) WHERE session = ?",
      costUsd,
      worker.id,
    );
  }

  /** The attempt that the worker is on. */
  of(session: string): AttemptRow | undefined {
    return this.#store.get("SELECT * FROM running_attempts WHERE session = ?", session);
  }

  /**
   * The worker's next job; null if it is to end; undefined if it is to wait.
   *
   * @param needsShare The worker cannot tell its cost as it goes, so part of the pool's budget is set aside for it.
   */
  next(worker: SessionRow, pool: PoolRow, needsShare: boolean = false): Job | null | undefined {
    if (this.of(worker.id)) throw new RoostError("conflict", "This worker has not settled its last attempt");
    if (pool.state !== "running" || worker.stopping) return null;
    this.pools.heedReviews(pool);
    if (this.pools.pauseOf(pool)) return undefined;
    const best = bestReady(this.#store, pool.board, pool.label);
    if (best === undefined) {
      if (pool.watch || this.#mayGetMore(pool)) return undefined;
      this.pools.finish(pool);
      return null;
    }
    const task = this.gatekeeper.mustWait(best) ? this.#bestThatNeedNotWait(pool) : best;
    if (task === undefined) return undefined;
    const shareUsd = needsShare && pool.budgetUsd !== null ? this.#shareOfBudget(pool) : null;
    if (shareUsd === undefined) return undefined;
    const row = this.claims.claim(actorOf(worker), this.tasks.load(task), { asWorker: true });
    const attempt = row.attempts;
    const sql =
      "INSERT INTO running_attempts (session, pool, task, attempt, since, shareUsd) VALUES (?, ?, ?, ?, ?, ?)";
    this.#store.run(sql, worker.id, pool.id, task, attempt, this.#store.now(), shareUsd ?? 0);
    this.#store.update("sessions", worker, { state: "working", summary: row.title });
    const budgetLeftUsd = pool.budgetUsd === null ? null : shareUsd ?? pool.budgetUsd - pool.costUsd;
    const limits = { timeoutMs: pool.timeoutMs, budgetLeftUsd };
    const gate = this.gatekeeper.gateFor(row, pool) ?? null;
    const brief = briefOf(this.#store, row);
    return { task, attempt, title: oneLine(row.title), brief, ...limits, gate };
  }

  /** Whether the worker is to run the gate: it still holds the task, and its command succeeded or said `done`. */
  beginCheck(worker: SessionRow, task: number, succeeded: boolean): boolean {
    const row = this.tasks.loadBrief(task);
    if (!holds(actorOf(worker), row) || row.revokedBy !== null) return false;
    if (!succeeded && !this.gatekeeper.isSubmitted(task)) return false;
    this.#store.run("UPDATE running_attempts SET isChecking = 1 WHERE session = ?", worker.id);
    return true;
  }

  /** Call it only once the attempt's processes are gone. */
  settle(worker: SessionRow, task: number, end: AttemptEnd): void {
    const attempt = this.of(worker.id);
    if (attempt?.task !== task) throw new RoostError("conflict", `This worker is not on task ${task}`);
    const pool = this.pools.load(attempt.pool);
    const row = this.tasks.load(task);
    const { revokedBy } = row;
    this.#close(attempt, row);
    this.questions.withdraw(worker);
    this.#store.update("sessions", worker, { state: "idle", summary: null, restarts: 0 });

    if (holds(actorOf(worker), row)) {
      if (revokedBy === null) this.#apply(pool, worker, row, end);
      // A command that always gives its task back would otherwise be handed it for ever.
      else if (revokedBy === worker.name) this.#fail(pool, worker, row, row.reason ?? "The worker gave the task back");
      else this.claims.giveBack(row, { why: "release", who: revokedBy, text: row.reason });
    }
    this.gatekeeper.attemptEnded(row);
    if (revokedBy === null || row.state === "failed") this.pools.count(pool.id, row);
    if (revokedBy === null && (row.state === "done" || end.outcome === "done")) {
      this.#store.update("pools", pool, { pauses: 0, failurePattern: null, failingTasks: "" });
    }
  }

  #shareOfBudget(pool: PoolRow): number | undefined {
    const demand = { workers: this.pools.workersOf(pool).length, ready: this.pools.countsOf(pool).ready };
    return shareOfBudget(this.#store, pool, demand);
  }

  #bestThatNeedNotWait({ board, label }: PoolRow): number | undefined {
    const query = { boards: [board], label: label ?? undefined, brief: true, limit: PASSED_OVER_MAX };
    return listTasks(this.tasks, { ...query, phases: ["ready"] }).tasks.find(({ id }) => !this.gatekeeper.mustWait(id))
      ?.id;
  }

  #apply(pool: PoolRow, worker: SessionRow, row: TaskRow, { outcome, text, retryAfterMs, work }: AttemptEnd): void {
    const actor = actorOf(worker);
    if (outcome === "done") {
      if (!this.gatekeeper.accept(actor, row, text, work)) this.claims.finish(actor, row, text);
      return;
    }
    if (outcome === "failed" || outcome === "rejected") return this.#fail(pool, worker, row, text, outcome);
    // None of these is the task's fault, so the reason of its last true failure stays for the next brief.
    const uncounted = outcome === "interrupted" ? {} : { attempts: row.attempts - 1 };
    this.claims.giveBack(row, { why: "release", who: actor.name, text }, { reason: row.reason, ...uncounted });
    if (outcome === "unstartable") this.pools.halt(pool, excerpt(text, 1000));
    if (outcome === "limited") this.pools.pause(pool, excerpt(text, 200), retryAfterMs);
  }

  #fail(pool: PoolRow, worker: SessionRow, row: TaskRow, reason: string, outcome?: string): void {
    const failures = row.failures + 1;
    if (failures >= pool.attemptsMax) this.claims.fail(actorOf(worker), row, reason);
    else this.claims.giveBack(row, { why: "retry", who: worker.name, text: reason }, { failures, result: null });
    // Many first tries may fail one test suite alike and then be put right, which is what the gate is for.
    if (outcome === "rejected" && row.state !== "failed") return;

    const failurePattern = patternOf(reason, row);
    const earlier = failurePattern === pool.failurePattern ? pool.failingTasks.split(",") : [];
    const failing = new Set([...earlier, String(row.id)]);
    this.#store.update("pools", pool, { failurePattern, failingTasks: [...failing].join(",") });
    if (failing.size >= ALIKE_FAILURES_MAX) {
      this.pools.halt(pool, `${failing.size} tasks in a row failed alike: ${excerpt(reason, 300)}`);
    }
  }

  #close(attempt: AttemptRow, row: TaskRow): void {
    this.#store.run("DELETE FROM running_attempts WHERE session = ?", attempt.session);
    this.claims.endAttempt(row);
    this.#store.signal(poolTopic(attempt.pool));
  }

  /** Whether work under way may yet give the pool a task: its attempts, a merge, or a claim that others wait on. */
  #mayGetMore(pool: PoolRow): boolean {
    if (this.#store.get("SELECT 1 FROM running_attempts WHERE pool = ? LIMIT 1", pool.id)) return true;
    if (this.gatekeeper.isBusy(pool.board)) return true;
    return this.pools.countsOf(pool).blocked > 0 && this.#store.get(
          `SELECT 1 FROM tasks WHERE board = ? AND phase = ${PHASE_CODE.claimed} AND holderKind = 'session'
           AND EXISTS (SELECT 1 FROM prerequisites WHERE prerequisite = tasks.id) LIMIT 1`,
          pool.board,
        ) !== undefined;
  }
}

/** A failure's first and last line, less what differs from task to task. */
function patternOf(reason: string, row: TaskRow): string {
  const [first = "", ...rest] = reason.trim().split("\n");
  const last = (rest.at(-1) ?? "").replaceAll(row.title, "").replace(/\d+/g, "");
  return `${excerpt(first, 200)}\n${excerpt(last, 200)}`;
}
