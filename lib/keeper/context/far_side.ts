import type { Workshop } from "../../git/checkout_ops.ts";
import type { Lender } from "../../git/lender.ts";
import type { GitPlace } from "../../git/run_git.ts";
import type { TaskRefs } from "../../git/task_refs.ts";
import type { Checkout, Gate } from "../../protocol/gate.ts";
import type { Job, Launch } from "../../protocol/launch.ts";
import type { SandboxChoice } from "../../protocol/shapes.ts";

export interface Log {
  /** Never throws, and never waits. */
  write(data: string | Uint8Array): void;
  close(): void;
}

/** At the host's mirror of the user's repository. */
export interface MirrorSite extends GitPlace {
  signal: AbortSignal;
  scratch: string;
  log(data: string | Uint8Array): void;
}

/** The repository that a task's checkout borrows from, and the task's refs in the user's. */
export interface Borrowed {
  lender: Lender;
  refs: TaskRefs;
}

/** All in which a worker on another machine differs from one here. It is the same for every kind of host. */
export interface FarSide {
  readonly host: string;
  /** The place itself is the sandbox, and an agent's own cannot start in it. */
  readonly isEnclosed: boolean;
  /** What to show for its sandbox, once it is prepared. */
  readonly sandbox: SandboxChoice | undefined;
  /** A clock, in milliseconds, that stands still while the link is cut. */
  readonly linkedMs: number;
  launchHere(launch: Launch): Launch;
  /** @throws {StartError} If the host lacks what every task would need. */
  prepare(): Promise<void>;
  /** @throws {StartError} If the host's disk takes no more. */
  requireRoom(): void;
  jobHere(job: Job): Job;
  /** Writes to the attempt's log on the user's machine, or without `job` to the session's. */
  logOf(job?: Job): Log;
  /** Resolves once the logs have arrived, or never will. */
  flush(): Promise<void>;
  borrow(site: MirrorSite, names: Checkout): Promise<Borrowed>;
  /** Saves drafts while a worker runs, now and then and when the user asks. Gives the function that stops it. */
  keepDrafts(workshop: Workshop): () => Promise<void>;
  /** Sends home what an attempt has left in its checkout, since the next may run anywhere. */
  leave(site: MirrorSite, gate: Gate, task: number, names: Checkout): Promise<void>;
}
