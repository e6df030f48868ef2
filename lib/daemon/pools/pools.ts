import { identify, isAlive } from "../../platform/processes.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import type { Launch } from "../../protocol/launch.ts";
import type { GateTerms } from "../../protocol/ops/pools.ts";
import { isBudgetSpent, resumeCommand } from "../../protocol/pool_resume.ts";
import type { PhaseCounts, Pool } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { countsOf } from "../board/lists.ts";
import type { TaskRow } from "../board/task_row.ts";
import { boardTopic, type Tasks } from "../board/tasks.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Runs } from "../fleet/runs.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import { Alarm } from "../store/alarm.ts";
import type { Store } from "../store/store.ts";
import { AgentLimits, backoffMs } from "./agent_limits.ts";
import { Crew } from "./crew.ts";
import type { Origins } from "./origins.ts";
import { agentsOf, describeTerms, gateTermsOf, launchTermsOf, type PoolRow, reviewsMaxOf } from "./schema.ts";
import { hasStuckTask } from "./stuck_task.ts";

/** Signalled when the pool changes state or one of its attempts ends. */
export const poolTopic = (id: number): string => `pool:${id}`;
/** Signalled when the pool's last worker has ended. */
export const poolEndTopic = (id: number): string => `pool-end:${id}`;

const OWNER_POLL_MS = 500;
const DEFAULT_UMASK = 0o022;
const ENDED_POOLS_KEPT = 1000;
const SHELVED_POOLS_SHOWN = 20;

/** What a pool forgets when it is brought back. */
const FRESH_START: Partial<PoolRow> = {
  state: "running",
  reason: null,
  endedAt: null,
  isShelved: 0,
  ownerPid: null,
  ownerStart: null,
  pausedUntil: null,
  pausedFor: null,
  pauses: 0,
  failurePattern: null,
  failingTasks: "",
  emptyAttempts: 0,
  awaitsReviews: 0,
  onlyReviewsRemain: 0,
  takesTurns: 0,
  redBase: null,
};

export interface NewPool {
  launch: Launch;
  workers: number;
  attempts: number;
  label?: string;
  timeoutMs?: number;
  watch?: boolean;
  budgetUsd?: number;
  ownerPid?: number;
  gate?: GateTerms;
}

/** A pool's life: its start, its pauses, its budget and its end. What its workers do is in `Attempts`. */
export class Pools {
  readonly alarm: Alarm;
  readonly crew: Crew;
  readonly #store: Store;
  readonly limits: AgentLimits;

  /** @param onGatedChange Told when a pool with a gate has started or ended. */
  constructor(
    private readonly tasks: Tasks,
    private readonly runs: Runs,
    readonly notices: Notices,
    private readonly origins: Origins,
    private readonly onGatedChange: (board: number) => void,
  ) {
    this.#store = tasks.store;
    this.crew = new Crew(tasks.store, runs);
    this.alarm = new Alarm(tasks.store, "look after the pools", () => this.#checkOwnersAndPauses());
    this.limits = new AgentLimits(tasks.store, this);
  }

  running(): PoolRow[] {
    return this.live().filter(({ state }) => state === "running");
  }

  /** Undefined for a pool that ended long ago. */
  find(id: number): PoolRow | undefined {
    return this.#store.get("SELECT * FROM pools WHERE id = ?", id);
  }

  load(id: number): PoolRow {
    const row = this.find(id);
    if (!row) throw new RoostError("not_found", `There is no pool ${id}. \`roost pool list\` shows those that run`);
    return row;
  }

  live(): PoolRow[] {
    return this.#store.all("SELECT * FROM pools WHERE endedAt IS NULL");
  }

  /** The latest pools that have ended and that no later one has replaced, on one board or on all, the oldest first. */
  shelved(board?: number): PoolRow[] {
    const sql = `SELECT * FROM pools INDEXED BY pools_shelved WHERE isShelved AND board = coalesce(?, board)
      ORDER BY endedAt DESC, id DESC LIMIT ${SHELVED_POOLS_SHOWN}`;
    return this.#store.all<PoolRow>(sql, board ?? null).reverse();
  }

  workersOf(pool: PoolRow): SessionRow[] {
    return this.crew.of(pool);
  }

  start(actor: Actor, terms: NewPool): PoolRow {
    const { launch, workers, attempts, label, timeoutMs, watch, budgetUsd, ownerPid, gate } = terms;
    const board = this.tasks.boards.of(launch.cwd);
    if (gate?.worktree && board === 0) {
      throw new RoostError("bad_request", `Checkouts need a git repository, and ${launch.cwd} is not in one`);
    }
    if (!gate?.worktree && (gate?.merge || gate?.setup)) {
      throw new RoostError("bad_request", 'A gate with "merge" or "setup" needs a "worktree"');
    }
    const owner = ownerPid === undefined ? undefined : identify(ownerPid);
    const id = this.#store.insert(
      `INSERT INTO pools (board, label, attemptsMax, timeoutMs, watch, budgetUsd, ownerPid, ownerStart, startedAt, gate, origin, sandbox)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[board, label ?? null, attempts, timeoutMs ?? null, Number(watch ?? false)],
      ...[
        budgetUsd ?? null,
        owner?.pid ?? null,
        owner?.start ?? null,
        this.#store.now(),
        gate ? JSON.stringify(gate) : null,
        this.#originFor(board, launch, gate),
        launch.sandbox ?? null,
      ],
    );
    this.#store.run("DELETE FROM pools WHERE id = ? AND endedAt IS NOT NULL", id - ENDED_POOLS_KEPT);
    const pool = this.load(id);
    this.#store.run("UPDATE pools SET isShelved = 0 WHERE isShelved AND board = ? AND label IS ?", board, pool.label);
    this.notices.dismissRestOfReplaced(board, pool.label);
    this.save(pool, { workers, launchTerms: JSON.stringify({ ...launch, env: undefined }) }, "start", actor);
    this.crew.adjust(actor, pool, launch);
    if (owner) this.alarm.setFor(this.#store.now() + OWNER_POLL_MS);
    if (gate) this.onGatedChange(board);
    return pool;
  }

  /** Stops the workers, which reopens their tasks. */
  stop(actor: Actor, pool: PoolRow, reason: string | null = null): void {
    if (pool.state === "running") this.save(pool, { state: "stopped", reason }, "stop", actor);
    if (actor.kind === "user") this.notices.dismissRestOf(pool.id);
    for (const worker of this.workersOf(pool)) this.runs.stop(actor, worker, reason);
  }

  /** Takes no more tasks and tells the user why. Attempts under way may finish. */
  halt(pool: PoolRow, reason: string): void {
    if (pool.state !== "running") return;
    this.save(pool, { state: "halted", reason }, "halt", ROOST);
    this.notices.tellOfRest(pool, `stopped: ${reason}`);
  }

  /** Takes no task for a while: as long as the provider asks, else longer each time. */
  pause(pool: PoolRow, cause: string, retryAfterMs?: number): void {
    if (pool.pausedFor !== null) return;
    const pauseMs = Math.ceil(retryAfterMs ?? backoffMs(pool.pauses));
    const pausedUntil = this.#store.now() + pauseMs;
    const text = `for ${formatDuration(pauseMs)}: ${cause}`;
    this.save(pool, { pausedUntil, pausedFor: cause, pauses: pool.pauses + 1 }, "pause", ROOST, text);
    this.alarm.setFor(pausedUntil);
  }

  /** Takes no task until the user has dealt with `cause`. A `roost work` that was to end by itself ends now. */
  pauseForUser(pool: PoolRow, cause: string): void {
    if (pool.state !== "running" || (pool.pausedFor !== null && pool.pausedUntil === null)) return;
    if (pool.ownerPid !== null && !pool.watch) return this.halt(pool, cause);
    this.pauseUntilResumed(ROOST, pool, cause);
    this.notices.tellOfRest(pool, `is paused: ${cause}`);
  }

  pauseUntilResumed(actor: Actor, pool: PoolRow, cause: string): void {
    this.#requireRunning(pool);
    this.save(
      pool,
      { pausedUntil: null, pausedFor: cause },
      "pause",
      actor,
      `until \`${resumeCommand(pool)}\`: ${cause}`,
    );
  }

  /** Ends the pause of a running pool, and replaces the workers that it has lost. */
  resume(actor: Actor, pool: PoolRow): void {
    this.restaff(actor, pool);
    // Resuming a pool that the user paused says nothing of the provider.
    if (pool.pausedFor === null) return this.limits.liftFor(actor, pool);
    this.save(pool, { pausedUntil: null, pausedFor: null, emptyAttempts: 0 }, "resume", actor);
    this.notices.dismissAboutPool(pool.id);
  }

  /**
   * Has a pool that is no longer running run again, detached, with its tally and its spend. Any workers that it still
   * has finish their attempts and leave, since their environment may be what had stopped it.
   */
  revive(actor: Actor, pool: PoolRow, launch: Launch): void {
    const { origin: earlierOrigin, board } = pool;
    const gate = gateTermsOf(pool);
    this.crew.dismissAll(pool);
    this.save(pool, { ...FRESH_START, origin: this.#originFor(board, launch, gate) }, "resume", actor);
    this.origins.forgetIfUnused(earlierOrigin);
    this.restaff(actor, pool, launch);
    this.notices.dismissAboutPool(pool.id);
    if (gate) this.onGatedChange(board);
  }

  /** Brings a pool that has started earlier to its size. The feed names each new worker, for whoever follows the pool. */
  restaff(actor: Actor, pool: PoolRow, launch?: Launch): void {
    for (const { name } of this.crew.adjust(actor, pool, launch)) this.save(pool, {}, "hire", actor, name);
  }

  /** Points the pools of a repository that has moved at its new place. */
  repositoryMoved(board: number, from: string, to: string): void {
    for (const pool of this.#store.all<PoolRow>("SELECT * FROM pools WHERE board = ?", board)) {
      const terms = launchTermsOf(pool);
      if (!terms || !`${terms.cwd}/`.startsWith(`${from}/`)) continue;
      this.#store.update("pools", pool, {
        launchTerms: JSON.stringify({ ...terms, cwd: to + terms.cwd.slice(from.length) }),
      });
    }
  }

  /** The id of the pool's origin. A pool without a gate records one when it first meets a task that has its own. */
  originOf(pool: PoolRow): number {
    if (pool.origin !== null) return pool.origin;
    const { cwd, env } = this.runs.launchOf(this.workersOf(pool).at(-1)!.id);
    this.#store.update("pools", pool, { origin: this.origins.add(pool.board, { cwd, env, umask: DEFAULT_UMASK }) });
    return pool.origin!;
  }

  /** The live pools of a board that have a gate, the newest first. */
  gated(board: number): PoolRow[] {
    return this.#store.all(
      "SELECT * FROM pools WHERE endedAt IS NULL AND board = ? AND gate IS NOT NULL ORDER BY id DESC",
      board,
    );
  }

  /** Why the pool takes no task just now, if it is paused. */
  pauseOf(pool: PoolRow): string | null {
    if (pool.pausedFor === null) return pool.awaitsReviews ? this.#reviewPause(pool) : null;
    if (pool.pausedUntil === null) return `${oneLine(pool.pausedFor)}; \`roost pool resume ${pool.id}\` lets it go on`;
    return `${oneLine(pool.pausedFor)}; resumes in ${formatDuration(pool.pausedUntil - this.#store.now())}`;
  }

  /** Pauses the pool while it has tasks to take and too many await review, and resumes it after. */
  heedReviews(pool: PoolRow): void {
    if (pool.gate === null) return;
    const { review, ready } = this.countsOf(pool);
    const awaitsReviews = Number(ready > 0 && review >= reviewsMaxOf(pool));
    if (awaitsReviews === pool.awaitsReviews) return;
    if (awaitsReviews) this.save(pool, { awaitsReviews }, "pause", ROOST, `while ${this.#reviewPause(pool)}`);
    else this.save(pool, { awaitsReviews }, "resume", ROOST);
  }

  /** Ends a pool that has nothing more to run. */
  finish(pool: PoolRow): void {
    const { review, failed, claimed } = this.countsOf(pool);
    const onlyReviewsRemain = Number(review > 0 && failed + claimed === 0 && !hasStuckTask(this.#store, pool));
    this.save(pool, { state: "finished", onlyReviewsRemain }, "finish", ROOST);
  }

  /** Adds a task to the pool's tally, if it has come to be done or failed. */
  count(id: number, { state }: TaskRow, step: number = 1): void {
    if (state !== "done" && state !== "failed") return;
    // A task that is taken off the tally may have failed under another pool.
    this.#store.run(`UPDATE pools SET ${state} = max(0, ${state} + ?) WHERE id = ? AND endedAt IS NULL`, step, id);
  }

  countsOf(pool: PoolRow): PhaseCounts {
    return countsOf(this.#store, [pool.board], pool.label);
  }

  toPool(row: PoolRow): Pool {
    const { id, state, reason, done, failed, costUsd, startedAt, endedAt } = row;
    const [board, label, watch] = [
      this.tasks.boards.pathOf(row.board),
      row.label && oneLine(row.label),
      row.watch === 1,
    ];
    const paused = state === "running" ? this.pauseOf(row) ?? this.limits.pauseOf(row) : null;
    const awaitsResume = state !== "running" || (row.pausedFor !== null && row.pausedUntil === null);
    const terms = {
      watch,
      ...describeTerms(row),
      size: row.workers,
      hosts: launchTermsOf(row)?.far?.hosts.map(oneLine) ?? [],
      budgetUsd: row.budgetUsd,
    };
    return {
      id,
      board,
      label,
      state,
      paused,
      awaitsResume,
      reason,
      ...terms,
      done,
      failed,
      costUsd,
      startedAt,
      endedAt,
    };
  }

  /** Applies `changes` to the store and to `pool`, and puts them in the feed. */
  save(pool: PoolRow, changes: Partial<PoolRow>, why: Why<"pool">, actor: Actor, text?: string): void {
    if (Object.keys(changes).length > 0) this.#store.update("pools", pool, changes);
    const about = { subject: `pool ${pool.id}`, board: this.tasks.boards.pathOf(pool.board) };
    this.tasks.feed.append({ kind: "pool", why, who: actor.name, text: text ?? changes.reason, ...about });
    this.#store.signal(poolTopic(pool.id));
    if (changes.state) this.crew.tellHosts(pool);
  }

  #originFor(board: number, { cwd, env }: Launch, gate: GateTerms | undefined): number | null {
    return gate ? this.origins.add(board, { cwd, env, umask: gate.umask ?? DEFAULT_UMASK }) : null;
  }

  #requireRunning(pool: PoolRow): void {
    if (pool.state === "running") return;
    throw new RoostError("conflict", `Pool ${pool.id} is ${pool.state}. \`${resumeCommand(pool)}\` brings it back`);
  }

  #reviewPause(pool: PoolRow): string {
    const { review } = this.countsOf(pool);
    return `${review === 1 ? "1 task awaits" : `${review} tasks await`} review; \`roost inbox\` lists them`;
  }

  spend(pool: PoolRow, costUsd: number): void {
    this.#store.update("pools", pool, { costUsd: pool.costUsd + costUsd });
    if (!isBudgetSpent(pool)) return;
    const reason = `its budget of ${pool.budgetUsd} USD is spent`;
    this.halt(pool, reason);
    this.stop(ROOST, pool, reason);
  }

  workerEnded(worker: SessionRow): void {
    const pool = this.load(worker.pool!);
    this.crew.forget(worker);
    if (pool.endedAt !== null || this.workersOf(pool).length > 0) return;
    if (worker.state === "failed") this.halt(pool, `its last worker failed: ${worker.reason}`);
    const reason = this.runs.isClosing ? "roost was shut down" : null;
    if (pool.state === "running") this.save(pool, { state: "stopped", reason }, "stop", ROOST);
    this.save(
      pool,
      { endedAt: this.#store.now(), isShelved: 1 },
      "end",
      ROOST,
      `${pool.done} done, ${pool.failed} failed`,
    );
    this.#store.signal(poolEndTopic(pool.id));
    this.runs.forgetEnvironmentsOfPool(pool.id);
    // Another pool may have been waiting for a task that only this one's agent could take.
    if (agentsOf(pool).length > 0) this.#store.signal(boardTopic(pool.board));
    if (pool.origin === null) return;
    this.origins.forgetIfUnused(pool.origin);
    this.onGatedChange(pool.board);
  }

  #checkOwnersAndPauses(): number {
    const now = this.#store.now();
    let dueAt = this.limits.expire();
    for (const pool of this.running()) {
      if (pool.pausedUntil !== null && pool.pausedUntil <= now) {
        this.save(pool, { pausedUntil: null, pausedFor: null }, "resume", ROOST);
      }
      if (pool.ownerPid !== null && !isAlive({ pid: pool.ownerPid, start: pool.ownerStart! })) {
        this.stop(ROOST, pool, "its `roost work` is gone");
      }
      dueAt = Math.min(dueAt, pool.pausedUntil ?? Infinity, pool.ownerPid === null ? Infinity : now + OWNER_POLL_MS);
    }
    return dueAt;
  }
}
