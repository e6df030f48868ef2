/** What a keeper is given to run, and what it leaves behind. */

export interface AgentLaunch {
  name: string;
  model?: string;
  prompt?: string;
  /** Whatever else the keeper's drivers need. The daemon only stores it. */
  options?: Record<string, unknown>;
}

export interface Launch {
  cwd: string;
  env: Record<string, string>;
  /** Exactly one of `command` and `agent` is set. */
  command?: string[];
  agent?: AgentLaunch;
}

/** How one run of a session ended. The keeper writes it to a file, so that it needs no daemon to finish. */
export interface ExitRecord {
  /** The child's. It can start and end with no daemon there to be told. */
  pid?: number;
  run: number;
  state: "done" | "failed" | "stopped";
  exitCode: number | null;
  reason: string | null;
  /** The program could not be started, so a restart would be in vain. */
  unstartable?: boolean;
}

/** The holder of a task that is being merged. */
export const MERGE_QUEUE = "merge queue";
/** Tasks in review at which a pool pauses, unless it is told another number. */
export const REVIEWS_MAX = 20;

export interface TaskWorktree {
  /** The main folder of the repository. */
  repository: string;
  path: string;
  branch: string;
  /** The branch that it starts from and merges into. */
  base: string;
  /** Where, below the top, the user started the pool. */
  subfolder: string;
  /** Whether an attempt is to begin by merging the base in. */
  isBehind: boolean;
}

/** What stands between a worker's "done" and the board's. It comes from the user, and is stored with the task. */
export interface Gate {
  worktree: TaskWorktree | null;
  /** Shell lines. */
  setup: string | null;
  verify: string | null;
  /** For each run of either. */
  timeoutMs: number;
}

/** What is on a task's branch once it has passed the gate. */
export interface Work {
  commit: string;
  /** Whether any file differs from where the branch left the base. */
  changed: boolean;
}

/** `rejected`: it failed to verify. `held`: it is back in review, since only the user can clear its way. */
export type MergeOutcome = "merged" | "conflict" | "rejected" | "held";

/** One attempt at a task, as a pool's worker receives it. */
export interface Job {
  task: number;
  title: string;
  attempt: number;
  /** The title, detail, notes, prerequisites' results and last failure, as one text. */
  brief: string;
  timeoutMs: number | null;
  /** What the attempt may spend, if the pool has a budget: its share if it asked for one, else all that is left. */
  budgetLeftUsd: number | null;
  gate: Gate | null;
}

export const ATTEMPT_OUTCOMES = [
  /** `text` is the result. */
  "done",
  /** `text` is the reason. Uses up an attempt. */
  "failed",
  /** The worker finished, but the gate stayed shut. Uses up an attempt. */
  "rejected",
  /** Stopped from outside. The task reopens. */
  "interrupted",
  /** No task could work with this command or agent. The task reopens and the pool halts. */
  "unstartable",
  /** The provider's limit. The task reopens and the pool pauses. */
  "limited",
] as const;

export interface AttemptEnd {
  outcome: typeof ATTEMPT_OUTCOMES[number];
  text: string;
  /** For `limited`: how long the provider asked to wait. */
  retryAfterMs?: number;
  /** For `done` in a worktree. */
  work?: Work;
}
