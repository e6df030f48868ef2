import { join, relative } from "node:path";
import { lacksBranch, repositoryOf, topOf } from "../../git/repository_of.ts";
import { type Home, realPathOf } from "../../platform/home.ts";
import {
  type Change,
  type Check,
  CHECK_TIMEOUT_MS,
  type Collected,
  type Gate,
  type Landing,
  reviewersOf,
} from "../../protocol/gate.ts";
import type { Job } from "../../protocol/launch.ts";
import type { GateTerms } from "../../protocol/ops/pools.ts";
import { AT_GATE, statusOf } from "../board/status.ts";
import type { Passage } from "../board/task_events.ts";
import { labelsOf, type TaskRow } from "../board/task_row.ts";
import { ROOST } from "../feed/actor.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import type { PoolGate } from "../pools/attempts.ts";
import type { Pools } from "../pools/pools.ts";
import { gateTermsOf, launchTermsOf, type PoolRow, reviewsMaxOf, sizeOf } from "../pools/schema.ts";
import { hostOfTask } from "../pools/task_host.ts";
import { branchOf, columnsFor, landingOf, mergesUnasked, nextLanding } from "./landing.ts";
import { nameCheckout } from "./name_checkout.ts";
import { gateOfProject, ownCommandsOf } from "./project_gate.ts";
import type { Projects } from "./projects.ts";
import type { WorkRecords } from "./work_records.ts";
import { gateFactsOf, gateOf, pullOf, workOf, type WorkRow } from "./work_row.ts";

const PROJECT_ATTEMPTS = 3;
/**
 * Tasks that the queue has sent back this often are redone one at a time. Redone together, all but one would collide
 * again, and the attempts would grow with the square of their number.
 */
const RETURNS_BEFORE_TURNS = 2;

/** The way into the gate: which gate a task meets, whoever holds it, and when a pool must hold back. */
export class Entrance implements PoolGate {
  constructor(
    private readonly records: WorkRecords,
    private readonly pools: Pools,
    private readonly home: Home,
    private readonly projects: Projects,
  ) {}

  enter(task: TaskRow, pool: PoolRow): Pick<Job, "gate" | "work" | "resubmission" | "needs"> {
    const { records } = this;
    const terms = this.#termsFor(task, pool);
    if (!terms && !records.find(task.id)) return { gate: null, work: null };
    if (terms?.worktree) this.changeBase(task, pool, (earlier) => lacksBranch(task.boardPath, branchOf(earlier)));
    const row = this.#adopt(task, pool, terms);
    const gate = gateOf(row);
    records.update(row, { worker: task.holderId, outcome: null, isUsers: 0 });
    if (!gate.landing) return { gate, work: null };
    this.giveCheckout(task, row);
    const { rev, ...resubmission } = JSON.parse(row.resubmission ?? "{}");
    records.update(row, { resubmission: null });
    const needs = records.landedPrerequisites(task.id);
    // Anything that has happened to the task besides this claim, such as a note, is for a worker to hear.
    return { gate, work: workOf(row, task.boardPath), needs, ...rev === task.rev - 1 && { resubmission } };
  }

  /** Names a checkout for a task whose gate lands work, unless it has one. Whoever works the task makes it. */
  giveCheckout(task: TaskRow, row: WorkRow): void {
    const { records } = this;
    if (row.presence === "none") {
      const checkout = nameCheckout(this.home, task, gateOf(row).landing!.base);
      const forgotten = {
        change: null,
        hasLanded: 0,
        landed: null,
        pass: null,
        review: null,
        sentBack: null,
        pull: null,
      };
      records.update(row, { checkout: JSON.stringify(checkout), ...forgotten });
      records.tasks.save(task, {}, {
        why: "worktree",
        who: ROOST.name,
        text: `${
          statusOf(task).stage === "working" && hostOfTask(records.store, task.id) || checkout.path
        } on ${checkout.branch}`,
      });
    }
    records.update(row, { presence: "live", kept: null });
    records.update(row, columnsFor(gateOf(row).landing!, row));
  }

  /** Gives a task that the user has taken the gate of the newest live pool that would take it, else the project file's. */
  meetGate(task: TaskRow): WorkRow | undefined {
    const labels = labelsOf(task);
    const pool = this.pools.gated(task.board).find(({ label }) => label === null || labels.includes(label));
    return pool ? this.#adopt(task, pool, this.#termsFor(task, pool)) : this.#adoptProject(task, false, false);
  }

  passageOfAttempt(task: TaskRow): Passage | undefined {
    const row = this.records.find(task.id);
    if (!row) return undefined;
    return { gate: gateFactsOf(row), folder: gateOf(row).landing ? null : this.#folderOfPool(row, task) };
  }

  /**
   * The gate that a holder's `done` meets: that of a live pool that would have taken the task, else the task's own, else
   * the project file's.
   *
   * @param cwd Where the holder is. Its work is in the task's checkout only if it is there, or has taken the task.
   */
  passageOfHolder(task: TaskRow, cwd: string | undefined, isConfined: boolean = false): Passage | undefined {
    const { records } = this;
    if (statusOf(task).stage === "working") return this.passageOfAttempt(task);
    const pool = this.#coveringPool(task);
    const row = pool ? this.#adopt(task, pool, gateTermsOf(pool)) : this.#adoptProject(task, isConfined);
    if (!row) return undefined;
    const gate = gateFactsOf(row);
    const top = cwd !== undefined && repositoryOf(cwd) === task.boardPath ? topOf(cwd) : undefined;
    const isTaken = statusOf(task).stage === "taken";
    records.update(row, { worker: null, isUsers: Number(isTaken), outcome: null });
    if (row.presence !== "none" && (isTaken || top === workOf(row, task.boardPath)!.checkout.path)) {
      if (hasChore(row)) return { gate, folder: null, isCheckoutBusy: true };
      records.update(row, { presence: "live", kept: null });
      return { gate, folder: null };
    }
    const isOutsideGit = task.boardPath === "";
    if (isOutsideGit) return { gate, folder: cwd ?? this.#folderOfPool(row, task) };
    return { gate, folder: join(top ?? task.boardPath, gateOf(row).subfolder) };
  }

  attemptEnded(task: TaskRow, collected?: Collected): void {
    const row = this.records.find(task.id);
    if (!row) return;
    if (collected) this.records.update(row, handedInColumns(collected));
    if (collected?.saved) this.records.tasks.save(task, {}, { why: "keep", who: ROOST.name, text: collected.saved });
    // A chore for the checkout has waited for the attempt's end, and so may another pool's task that is to take its turn.
    if (hasChore(row) || row.returns >= RETURNS_BEFORE_TURNS) this.records.announce(row.board);
  }

  mustWait(task: number): boolean {
    const { store } = this.records;
    const row = this.records.find(task);
    if (!row) return false;
    if (hasChore(row)) return true;
    if (row.returns < RETURNS_BEFORE_TURNS) return false;
    const contended = `work.board = ? AND returns >= ${RETURNS_BEFORE_TURNS}`;
    const sql = `SELECT 1 FROM running_attempts CROSS JOIN work ON id = task WHERE ${contended}
      UNION ALL SELECT 1 FROM tasks INDEXED BY tasks_at_gate CROSS JOIN work USING (id)
      WHERE tasks.board = ? AND ${AT_GATE} AND ${contended} LIMIT 1`;
    return store.get(sql, row.board, row.board, row.board) !== undefined;
  }

  mustWorkerWait(worker: SessionRow, pool: PoolRow): boolean {
    if (!this.records.isUsed) return false;
    const sql = `SELECT count(*) AS total, total(stage ->> '$.then' = 'review') AS toReview,
        total(work.worker = ? AND stage ->> '$.folder' IS NOT NULL) AS inOwnFolder
      FROM tasks INDEXED BY tasks_at_gate CROSS JOIN work USING (id) WHERE tasks.board = ? AND ${AT_GATE}`;
    const atGate = this.records.store.get<Record<"total" | "toReview" | "inOwnFolder", number>>(
      sql,
      worker.id,
      pool.board,
    )!;
    // The worker's next task would change the very folder that its last one is being checked in.
    if (atGate.inOwnFolder > 0) return true;
    if (pool.gate === null) return false;
    // Work that waits for a check only grows stale, and in review it holds a checkout.
    const workers = this.pools.workersOf(pool).length;
    if (atGate.total >= workers + (pool.takesTurns ? 1 : gateTermsOf(pool)!.checks ?? sizeOf(pool))) return true;
    return atGate.toReview > 0 && this.pools.countsOf(pool).review + atGate.toReview >= reviewsMaxOf(pool);
  }

  isBusy(board: number): boolean {
    return this.records.isBusy(board) || this.records.awaitsMerge(board);
  }

  /** A task with a checkout keeps its base, unless the daemon or a worker finds that unfit. It then takes the pool's. */
  changeBase(task: TaskRow, pool: PoolRow, isUnfit: (earlier: Landing) => boolean = () => true): boolean {
    const { records } = this;
    const [row, terms] = [records.find(task.id), gateTermsOf(pool)];
    if (!row?.checkout || row.presence === "none" || !terms?.worktree) return false;
    const [earlier, landing] = [gateOf(row).landing, landingOf(terms.worktree, terms.merge)];
    // GitHub says where an open pull request goes, and work that was bound for a remote stays bound for one.
    if (!earlier || pullOf(row)?.opened || (earlier.kind !== "branch" && earlier.kind !== landing.kind)) return false;
    const { base } = JSON.parse(row.checkout);
    if (base === landing.base || !isUnfit(earlier)) return false;
    records.update(row, { ...columnsFor(landing, row), gate: JSON.stringify({ ...gateOf(row), landing }) });
    const text = `The work can no longer go to ${base}, so it goes to ${landing.base}`;
    records.tasks.save(task, {}, { why: "worktree", who: ROOST.name, text });
    return true;
  }

  sharesBase(task: TaskRow, pool: PoolRow): boolean {
    const row = this.records.find(task.id);
    const base = row && workOf(row, task.boardPath)?.checkout.base;
    return base !== undefined && base === gateTermsOf(pool)?.worktree?.base;
  }

  /** The newest live pool that has a verify command and would take the task. */
  #coveringPool(task: TaskRow): PoolRow | undefined {
    if (!this.records.isUsed) return undefined;
    const labels = labelsOf(task);
    return this.pools.gated(task.board).find((pool) =>
      gateTermsOf(pool)!.verify !== undefined && (pool.label === null || labels.includes(pool.label))
    );
  }

  /**
   * A pool without a verify command borrows a covering pool's, or the race for a task would decide if it is checked.
   * Failing that, it borrows the project file's.
   */
  #termsFor(task: TaskRow, pool: PoolRow): GateTerms | undefined {
    const own = gateTermsOf(pool);
    if (own?.verify !== undefined) return own;
    const covering = this.#coveringPool(task);
    const { verify, verifyTimeoutMs, setup } = (covering ? gateTermsOf(covering) : this.projects.termsOf(task.board)) ??
      {};
    return verify === undefined ? own : { verify, verifyTimeoutMs, setup, ...own };
  }

  /** The row of a task that no pool covers, if it has a gate once it has met the project file's. */
  #adoptProject(task: TaskRow, isHolderConfined: boolean, isHandingIn: boolean = true): WorkRow | undefined {
    const { records, projects } = this;
    const found = records.find(task.id);
    if (task.state !== "open" && task.state !== "claimed") return found;
    const earlier = found && gateOf(found);
    if (isHandingIn && ownCommandsOf(earlier).length === 0) projects.requireTrustedVerify(task);
    const project = projects.termsOf(task.board);
    const gate = gateOfProject(earlier, project, isHolderConfined);
    if (!gate) return found;
    const row = records.findOrAdd(task);
    const { env, umask = 0o022, attempts = PROJECT_ATTEMPTS } = project ?? {};
    const needsOrigin = env && !records.origins.findWithEnvironment(row.origin ?? 0, task.board)?.env;
    const origin = needsOrigin ? records.origins.add(task.board, { cwd: task.boardPath, env, umask }) : row.origin;
    records.update(row, { gate: JSON.stringify(gate), origin, ...row.pool === 0 && { attemptsMax: attempts } });
    return row;
  }

  /** Gives the task the pool's gate. What the terms do not give is kept, so a forgotten flag cannot lose a gate. */
  #adopt(task: TaskRow, pool: PoolRow, terms: GateTerms | undefined): WorkRow {
    const row = this.records.findOrAdd(task);
    const earlier = row.gate === "" ? undefined : gateOf(row);
    const keepsCheckout = row.presence !== "none";
    const landing = nextLanding(earlier?.landing ?? null, terms, keepsCheckout);
    const commands = terms?.verify === undefined ? ownCommandsOf(earlier) : [terms.verify];
    const project = this.projects.termsOf(task.board);
    const checks: Check[] = commands.map((command) => ({ kind: "command", command }));
    const reviewers = landing ? terms?.reviewers ?? reviewersOf(earlier) : [];
    checks.push(...reviewers.map((reviewer): Check => ({ kind: "reviewer", reviewer })));
    const hadLeave = earlier?.checks.every(({ kind }) => kind !== "user") ?? false;
    // A pull request is reviewed on GitHub.
    if (landing && landing.kind !== "pull" && !mergesUnasked(landing, terms, hadLeave)) checks.push({ kind: "user" });
    const origin = this.records.origins.find(pool.origin, pool.board);
    const gate: Gate = {
      setup: terms?.setup ?? earlier?.setup ?? null,
      checks,
      landing,
      subfolder: terms?.worktree?.subfolder ?? (origin ? subfolderOf(origin.cwd) : earlier?.subfolder ?? ""),
      cache: terms?.cache ?? earlier?.cache ?? [],
      protect: project?.protect,
      followsProject: terms?.verify !== undefined && terms.verify === project?.verify,
      far: launchTermsOf(pool)?.far,
      isConfined: pool.sandbox === null ? earlier?.isConfined : pool.sandbox === "on",
      timeoutMs: terms?.verifyTimeoutMs ?? pool.timeoutMs ?? earlier?.timeoutMs ?? CHECK_TIMEOUT_MS,
    };
    this.records.update(row, {
      pool: pool.id,
      attemptsMax: pool.attemptsMax,
      checksMax: terms?.checks ?? sizeOf(pool),
      origin: this.pools.originOf(pool),
      gate: JSON.stringify(gate),
      ...keepsCheckout && landing && columnsFor(landing, row),
    });
    return row;
  }

  #folderOfPool(row: WorkRow, task: TaskRow): string {
    return this.records.origins.find(row.origin, row.board)?.cwd ?? (task.boardPath || "/");
  }
}

export function handedInColumns({ change, files }: { change: Change; files?: string[] }): Partial<WorkRow> {
  return { change: JSON.stringify(change), hasLanded: 0, landed: null, ...files && { files: JSON.stringify(files) } };
}

/** Whether the clerk is to remove or convert the checkout. */
function hasChore({ presence }: WorkRow): boolean {
  return presence === "due" || presence === "linked";
}

function subfolderOf(cwd: string): string {
  const top = topOf(cwd);
  return top === undefined ? "" : relative(top, realPathOf(cwd));
}
