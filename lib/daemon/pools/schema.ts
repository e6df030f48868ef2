import { REVIEWS_MAX } from "../../protocol/gate.ts";
import { LOCAL } from "../../protocol/hosts.ts";
import { type AgentChoice, choicesOf, type Launch } from "../../protocol/launch.ts";
import type { GateTerms } from "../../protocol/ops/pools.ts";
import type { Pool, SandboxChoice } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { describeLaunch } from "../fleet/session_row.ts";

export const POOLS_SCHEMA = `
  CREATE TABLE pools (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    board INTEGER NOT NULL,
    label TEXT,
    attemptsMax INTEGER NOT NULL,
    timeoutMs INTEGER,
    watch INTEGER NOT NULL,
    budgetUsd REAL,
    ownerPid INTEGER,
    ownerStart TEXT,
    state TEXT NOT NULL DEFAULT 'running',
    reason TEXT,
    pausedUntil INTEGER,
    pausedFor TEXT,
    pauses INTEGER NOT NULL DEFAULT 0,
    failurePattern TEXT,
    failingTasks TEXT NOT NULL DEFAULT '',
    done INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    costUsd REAL NOT NULL DEFAULT 0,
    startedAt INTEGER NOT NULL,
    endedAt INTEGER,
    awaitsReviews INTEGER NOT NULL DEFAULT 0,
    onlyReviewsRemain INTEGER NOT NULL DEFAULT 0,
    gate TEXT
  );
  CREATE INDEX pools_live ON pools (id) WHERE endedAt IS NULL;

  CREATE TABLE running_attempts (
    session TEXT PRIMARY KEY,
    pool INTEGER NOT NULL,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    since INTEGER NOT NULL,
    isChecking INTEGER NOT NULL DEFAULT 0,
    shareUsd REAL NOT NULL DEFAULT 0
  ) WITHOUT ROWID;`;

export interface PoolRow {
  id: number;
  board: number;
  label: string | null;
  attemptsMax: number;
  timeoutMs: number | null;
  watch: number;
  budgetUsd: number | null;
  /** The foreground `roost work`, without which the pool stops. */
  ownerPid: number | null;
  ownerStart: string | null;
  state: Pool["state"];
  reason: string | null;
  /** When a pause ends by itself. Null for one that lasts until the pool is resumed. */
  pausedUntil: number | null;
  /** Why the pool is paused, if it is. */
  pausedFor: string | null;
  /** Pauses since the last success, for the back-off. */
  pauses: number;
  /** How the latest attempts failed, and the task of each, since the last one that ended otherwise. */
  failurePattern: string | null;
  failingTasks: string;
  done: number;
  failed: number;
  costUsd: number;
  startedAt: number;
  /** Set when the last worker has ended. */
  endedAt: number | null;
  /** Set while it is paused because too many tasks are in review. */
  awaitsReviews: number;
  onlyReviewsRemain: number;
  /** `GateTerms`, as JSON. */
  gate: string | null;
  /** The id of its `Origin`, once it needs one. */
  origin: number | null;
  /** How many attempts in a row have changed nothing. */
  emptyAttempts: number;
  /** Set once its checks are known to need a port that only one can have. */
  takesTurns: number;
  /** The last commit of the base that the user was told fails its checks. */
  redBase: string | null;
  sandbox: SandboxChoice | null;
  /** `LaunchTerms`, as JSON. Null for a pool that ended under store format 1. */
  launchTerms: string | null;
  /** How many workers it is to have on each of its hosts. */
  workers: number;
  /** Set while it may have more live workers than that. */
  hasSurplus: number;
  /** Set from its end until it is resumed, or a later pool starts on the same tasks. */
  isShelved: number;
  /** The names of the gate's commands that are the project file's, as JSON. */
  filedCommands: string;
}

/** What a pool keeps of its launch after it has ended: all but the environment, which may hold secrets. */
export type LaunchTerms = Omit<Launch, "env">;

export function launchTermsOf(pool: PoolRow): LaunchTerms | undefined {
  return pool.launchTerms === null ? undefined : JSON.parse(pool.launchTerms);
}

/** Where the pool's workers run. Null is this machine. */
export function hostsOf(pool: PoolRow): (string | null)[] {
  return launchTermsOf(pool)?.far?.hosts.map((host) => host === LOCAL ? null : host) ?? [null];
}

/** How many workers it is to have on all its hosts together. */
export function sizeOf(pool: PoolRow): number {
  return pool.workers * hostsOf(pool).length;
}

export function describeTerms(pool: PoolRow): Pick<Pool, "runs" | "agents"> {
  const { agent, command } = launchTermsOf(pool) ?? {};
  if (!agent) return { runs: describeLaunch({ command }), agents: [] };
  const each = choicesOf(agent).map(({ name, model }) => model ? `${name} (${model})` : name);
  return { runs: oneLine(each.join(", then ")), agents: agentNamesOf(pool) };
}

export function gateTermsOf(pool: PoolRow): GateTerms | undefined {
  return pool.gate === null ? undefined : JSON.parse(pool.gate);
}

/** The preferred one comes first. None if the pool runs a command. */
export function agentsOf(pool: PoolRow): AgentChoice[] {
  const agent = launchTermsOf(pool)?.agent;
  return agent ? choicesOf(agent) : [];
}

export function agentNamesOf(pool: PoolRow): string[] {
  return agentsOf(pool).map(({ name }) => name);
}

export function reviewsMaxOf(pool: PoolRow): number {
  return gateTermsOf(pool)?.reviewsMax ?? REVIEWS_MAX;
}

export interface AttemptRow {
  session: string;
  pool: number;
  task: number;
  attempt: number;
  since: number;
  /** The agent that runs it. Null for a command. */
  agent: string | null;
  /** The model that the agent says it uses, or until then the one that was asked for. Null if neither is known. */
  model: string | null;
  /** Set once the work is being handed in. */
  isChecking: number;
  /** Set once the task has been taken from the worker, which must then end its processes. */
  isRevoked: number;
  /** Set once its worker has told which files it is changing. */
  isChanging: number;
  /** What is set aside for it from the pool's budget, and not yet reported as spent. */
  shareUsd: number;
  /** How much the pool's budget has been raised since it began. Null if it has a share, which stays as it is. */
  raisedUsd: number | null;
}
