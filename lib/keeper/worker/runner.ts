import type { Environment } from "../../platform/environment.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

export interface Attempt {
  job: Job;
  cwd: string;
  /** The session's environment, with the task's variables. */
  env: Environment;
  sandbox?: Sandbox;
  /** The paragraphs of the brief that tell how the work is checked, and those on what has happened in the checkout. */
  terms?: string[];
  news?: string[];
  /** Writes to the attempt's log and to the worker's. */
  log(data: string | Uint8Array): void;
  /** Aborted on a timeout, when the task is taken away, and when the worker is to stop. */
  cancelled: AbortSignal;
  /** How much the user has added to the job's budget so far. */
  raisedUsd(): number;
}

/** What a pool's worker does with each task: run a command, or prompt an agent. */
export interface Runner {
  /** Its cost may be known only when an attempt ends, too late for the daemon to stop it at the pool's budget. */
  needsShare?: boolean;
  /**
   * Resolves only once the attempt's processes are gone or at rest. After a cancellation, any outcome but `done` is
   * replaced by the cancellation's own.
   *
   * @throws {StartError} If no task could be run with it.
   */
  run(attempt: Attempt): Promise<AttemptEnd>;
}
