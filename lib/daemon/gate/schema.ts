import type { Gate, MergeOutcome } from "../../protocol/launch.ts";

/** The stages in which the merge queue holds a task. */
export const IN_QUEUE = "stage IN ('submitted', 'queued', 'landing')";

export const WORKSPACES_SCHEMA = `
  CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY,
    board INTEGER NOT NULL,
    stage TEXT NOT NULL DEFAULT 'working',
    turn INTEGER NOT NULL DEFAULT 0,
    pool INTEGER NOT NULL DEFAULT 0,
    attemptsMax INTEGER NOT NULL DEFAULT 1,
    merges INTEGER NOT NULL DEFAULT 0,
    isSubmitted INTEGER NOT NULL DEFAULT 0,
    returns INTEGER NOT NULL DEFAULT 0,
    returnedAt TEXT,
    onto TEXT,
    candidate TEXT,
    settledTip TEXT,
    outcome TEXT,
    kept TEXT,
    gate TEXT NOT NULL DEFAULT '',
    origin TEXT
  );
  CREATE INDEX workspaces_in_queue ON workspaces (board, turn) WHERE ${IN_QUEUE};
  CREATE INDEX workspaces_to_tidy ON workspaces (board) WHERE stage = 'tidy';
  CREATE INDEX workspaces_working ON workspaces (board) WHERE stage = 'working';
  CREATE INDEX workspaces_kept ON workspaces (board) WHERE stage = 'kept';`;

export type Stage =
  /** With a worker, or waiting for one. */
  | "working"
  /** Finished by a holder that is no pool's worker, so the daemon runs the gate. */
  | "submitted"
  | "review"
  | "queued"
  /** The candidate has verified, and the base may or may not have moved to it. */
  | "landing"
  /** The task is over, and its worktree is to be removed. */
  | "tidy"
  | "kept"
  | "removed";

/** A task's gate, and how far through it the task is. */
export interface WorkspaceRow {
  /** The task's. */
  id: number;
  board: number;
  stage: Stage;
  /** Its place in the queue. */
  turn: number;
  /** The pool that last worked on it, with that pool's `--attempts` and `--merge`. */
  pool: number;
  attemptsMax: number;
  merges: number;
  isSubmitted: number;
  /** How often the queue has sent the task back, and the base's commit when it last did. */
  returns: number;
  returnedAt: string | null;
  /** The base moves, or has moved, from `onto` to `candidate`. */
  onto: string | null;
  candidate: string | null;
  /** A commit of the branch whose changes are in `candidate`, or that has none. */
  settledTip: string | null;
  /** How the last merge ended. */
  outcome: MergeOutcome | null;
  /** Why the worktree was not removed. */
  kept: string | null;
  /** A `Gate`, as JSON. */
  gate: string;
  /** An {@link Origin}, as JSON. Forgotten with the worktree, since an environment may hold secrets. */
  origin: string | null;
}

/** Where and how the user started the pool, which is how git and the gate's commands run later too. */
export interface Origin {
  cwd: string;
  env: Record<string, string>;
  umask: number;
}

export function gateOf(row: WorkspaceRow): Gate {
  return JSON.parse(row.gate);
}

export function originOf(row: WorkspaceRow): Origin {
  return JSON.parse(row.origin!);
}

export function isInQueue({ stage }: WorkspaceRow): boolean {
  return stage === "submitted" || stage === "queued" || stage === "landing";
}
