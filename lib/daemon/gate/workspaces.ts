import type { Home } from "../../platform/home.ts";
import { RoostError } from "../../protocol/errors.ts";
import { type Gate, MERGE_QUEUE, type Work } from "../../protocol/launch.ts";
import { type ClaimGate, type Claims, holds, UNHELD } from "../board/claims.ts";
import type { TaskRow } from "../board/task_row.ts";
import { boardTopic, type Tasks, taskTopic } from "../board/tasks.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Runs } from "../fleet/runs.ts";
import type { Gatekeeper } from "../pools/gatekeeper.ts";
import { gateTermsOf, type PoolRow } from "../pools/schema.ts";
import type { Store } from "../store/store.ts";
import { nameWorktree } from "./name_worktree.ts";
import { gateOf, IN_QUEUE, isInQueue, type Origin, type WorkspaceRow } from "./schema.ts";

/** Holds a task from the moment that it is queued until it is merged or sent back. */
export const QUEUE: Actor = { kind: "roost", id: "merge", name: MERGE_QUEUE };

const CHECK_TIMEOUT_MS = 15 * 60_000;
/**
 * Tasks that the queue has sent back this often are redone one at a time. Redone together, all but one would collide
 * again, and the attempts would grow with the square of their number.
 */
const RETURNS_BEFORE_TURNS = 2;
const DEFAULT_UMASK = 0o022;

/** The rules by which a task gets its gate and passes through it. What takes time is the `MergeQueue`'s. */
export class Workspaces implements Gatekeeper, ClaimGate {
  readonly store: Store;
  /** Spares every claim and `done` a query in a home where no task has ever had a gate. */
  #isUsed: boolean;

  constructor(
    readonly tasks: Tasks,
    private readonly claims: Claims,
    private readonly runs: Runs,
    private readonly home: Home,
    private readonly onDue: (board: number) => void,
  ) {
    this.store = tasks.store;
    this.#isUsed = this.store.get("SELECT 1 FROM workspaces LIMIT 1") !== undefined;
  }

  find(task: number): WorkspaceRow | undefined {
    return this.#isUsed ? this.store.get("SELECT * FROM workspaces WHERE id = ?", task) : undefined;
  }

  update(row: WorkspaceRow, changes: Partial<WorkspaceRow>): void {
    this.store.update("workspaces", row, changes);
    if (!changes.stage) return;
    this.store.signal(boardTopic(row.board));
    this.store.signal(taskTopic(row.id));
    this.store.afterCommit(() => this.onDue(row.board));
  }

  /** What the pool does not give is kept from the task's earlier attempts, so a gate cannot be lost by a forgotten flag. */
  gateFor(task: TaskRow, pool: PoolRow): Gate | null {
    const terms = gateTermsOf(pool);
    const row = this.find(task.id);
    if (!row && !terms) return null;
    const earlier = row && gateOf(row);
    const from = terms?.worktree ?? earlier?.worktree;
    const existing = row?.stage === "removed" ? undefined : earlier?.worktree;
    const worktree = existing ?? (from ? nameWorktree(this.home, task, from) : null);
    const gate: Gate = {
      worktree,
      setup: terms?.setup ?? earlier?.setup ?? null,
      verify: terms?.verify ?? earlier?.verify ?? null,
      timeoutMs: terms?.verifyTimeoutMs ?? pool.timeoutMs ?? earlier?.timeoutMs ?? CHECK_TIMEOUT_MS,
    };
    const { cwd, env } = this.runs.launchOf(task.worker!);
    const umask = terms?.umask ?? (row?.origin ? JSON.parse(row.origin).umask : DEFAULT_UMASK);
    this.#isUsed = true;
    if (!row) this.store.run("INSERT INTO workspaces (id, board) VALUES (?, ?)", task.id, task.board);
    this.store.update("workspaces", this.find(task.id)!, {
      stage: "working",
      pool: pool.id,
      attemptsMax: pool.attemptsMax,
      merges: Number(terms?.merge ?? false),
      candidate: null,
      settledTip: null,
      kept: null,
      gate: JSON.stringify(gate),
      origin: JSON.stringify({ cwd, env, umask } satisfies Origin),
    });
    if (worktree && !existing) {
      this.tasks.save(task, {}, { why: "worktree", who: ROOST.name, text: `${worktree.path} on ${worktree.branch}` });
    }
    return gate;
  }

  submit(actor: Actor, task: TaskRow, result: string | null): boolean {
    const row = this.find(task.id);
    if (!row || row.stage === "removed") return false;
    if (row.stage === "tidy") {
      throw new RoostError("conflict", `Task ${task.id}'s worktree is being removed. Try again shortly`);
    }
    if (task.worker === null) this.enqueue(actor, row, task, "submitted", { result });
    else {
      this.update(row, { isSubmitted: 1 });
      this.tasks.save(task, { result }, { why: "submit", who: actor.name });
    }
    return true;
  }

  requireMovable(task: TaskRow): void {
    if (holds(QUEUE, task) && this.find(task.id)?.stage === "landing") {
      throw new RoostError("conflict", `Task ${task.id} is being merged at this moment. Try again shortly`);
    }
  }

  moved(task: TaskRow): void {
    const row = this.find(task.id);
    if (row) this.#follow(row, task);
  }

  isSubmitted(task: number): boolean {
    return this.find(task)?.isSubmitted === 1;
  }

  accept(actor: Actor, task: TaskRow, output: string, work: Work | undefined): boolean {
    const row = this.find(task.id);
    if (!row) return false;
    const result = ((row.isSubmitted || actor === QUEUE) && task.result) || output;
    if (work?.changed && row.merges) this.enqueue(actor, row, task, "queued", { result });
    else if (work?.changed) this.toReview(actor, row, task, { result, reason: null });
    else {
      this.update(row, { settledTip: work?.commit ?? null });
      const text = work && "changed nothing, so there is nothing to merge";
      this.claims.finish(actor, task, result || (work ? "Changed nothing" : ""), text);
    }
    return true;
  }

  attemptEnded(task: TaskRow): void {
    const row = this.find(task.id);
    if (!row) return;
    this.update(row, { isSubmitted: 0 });
    this.#follow(row, task);
  }

  mustWait(task: number): boolean {
    const row = this.find(task);
    if (!row || row.stage === "tidy") return row !== undefined;
    if (row.returns < RETURNS_BEFORE_TURNS) return false;
    const contended = `board = ? AND returns >= ${RETURNS_BEFORE_TURNS}`;
    const sql = `SELECT 1 FROM running_attempts CROSS JOIN workspaces ON id = task WHERE ${contended}
      UNION ALL SELECT 1 FROM workspaces WHERE ${contended} AND ${IN_QUEUE} LIMIT 1`;
    return this.store.get(sql, row.board, row.board) !== undefined;
  }

  isBusy(board: number): boolean {
    return Boolean(this.nextInQueue(board) ?? this.nextToTidy(board));
  }

  queueLength(board: number): number {
    return this.store.value(`SELECT count(*) AS value FROM workspaces WHERE board = ? AND ${IN_QUEUE}`, board)!;
  }

  nextInQueue(board: number): WorkspaceRow | undefined {
    return this.store.get(`SELECT * FROM workspaces WHERE board = ? AND ${IN_QUEUE} ORDER BY turn LIMIT 1`, board);
  }

  nextToTidy(board: number): WorkspaceRow | undefined {
    return this.store.get("SELECT * FROM workspaces WHERE board = ? AND stage = 'tidy' LIMIT 1", board);
  }

  enqueue(
    actor: Actor,
    row: WorkspaceRow,
    task: TaskRow,
    stage: "submitted" | "queued",
    changes: Partial<TaskRow> = {},
  ): void {
    const last = `SELECT max(turn) AS value FROM workspaces WHERE board = ? AND ${IN_QUEUE}`;
    this.update(row, { stage, turn: (this.store.value<number>(last, row.board) ?? 0) + 1, outcome: null });
    const held = {
      state: "claimed",
      ...UNHELD,
      holderKind: QUEUE.kind,
      holderId: QUEUE.id,
      holder: QUEUE.name,
    } as const;
    const why = stage === "queued" ? "queue" : "submit";
    this.tasks.save(task, { ...held, reason: null, ...changes }, { why, who: actor.name });
  }

  toReview(actor: Actor, row: WorkspaceRow, task: TaskRow, changes: Partial<TaskRow>): void {
    this.update(row, { stage: "review", candidate: null, settledTip: null });
    const happening = { why: "review", who: actor.name, text: changes.reason };
    this.tasks.save(task, { state: "review", ...UNHELD, ...changes }, happening);
  }

  /** Has every worktree that a done or dropped task still has removed, and tells how many there are. */
  tidyAgain(board: number): number {
    // A task that an import finished never passed through the claims, and so is still in the stage `working`.
    const ids = ["kept", "working"].flatMap((stage) =>
      this.store.column<number>(
        `SELECT id AS value FROM workspaces CROSS JOIN tasks USING (id) WHERE workspaces.board = ? AND stage = '${stage}'
         AND state IN ('done', 'dropped') AND worker IS NULL`,
        board,
      )
    );
    const rows = ids.map((id) => this.find(id)!).filter((row) => gateOf(row).worktree);
    for (const row of rows) this.update(row, { stage: "tidy" });
    return rows.length;
  }

  /** Has the next attempt begin by merging the base into the worktree. */
  markBehind(row: WorkspaceRow): void {
    const gate = gateOf(row);
    if (!gate.worktree) return;
    this.update(row, { gate: JSON.stringify({ ...gate, worktree: { ...gate.worktree, isBehind: true } }) });
  }

  /** Keeps a workspace in step with its task, whoever changed that, as by a drop or a release. */
  #follow(row: WorkspaceRow, task: TaskRow): void {
    if (row.stage === "tidy" || row.stage === "kept" || row.stage === "removed") return;
    if (task.state === "done" || task.state === "dropped") {
      if (task.worker !== null) return;
      this.update(row, gateOf(row).worktree ? { stage: "tidy" } : { stage: "removed", origin: null });
    } else if (isInQueue(row) ? !holds(QUEUE, task) : row.stage === "review" && task.state !== "review") {
      this.update(row, { stage: "working" });
    }
  }
}
