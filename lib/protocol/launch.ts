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
  run: number;
  state: "done" | "failed" | "stopped";
  exitCode: number | null;
  reason: string | null;
  /** The program could not be started, so a restart would be in vain. */
  unstartable?: boolean;
}

/** One attempt at a task, as a pool's worker receives it. */
export interface Job {
  task: number;
  title: string;
  attempt: number;
  /** The title, detail, notes, prerequisites' results and last failure, as one text. */
  brief: string;
  timeoutMs: number | null;
  /** What the pool may still spend, if it has a budget. */
  budgetLeftUsd: number | null;
}

export const ATTEMPT_OUTCOMES = [
  /** `text` is the result. */
  "done",
  /** `text` is the reason. Uses up an attempt. */
  "failed",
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
}
