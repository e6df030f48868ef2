export type StallKind =
  /** The daemon fails to give a worker its next task or to record its last, as on a full disk. */
  | "fault"
  /** The user has paused the pool, or it has paused itself until they deal with the cause. */
  | "paused"
  /** A provider's limit or outage, which ends by itself. */
  | "limit"
  | "budget"
  /** A full pile of reviews, or nothing left to do but reviews. */
  | "reviews"
  | "question"
  /** A host is out of reach, or has yet to start a worker. */
  | "host"
  | "silent"
  | "label"
  /** Ready tasks name an agent that no pool has. */
  | "agent"
  /** Tasks are ready, and no pool runs. With `pool`, that one can be resumed. */
  | "no-pool"
  | "failure"
  | "proposed"
  /** Tasks wait on work that is not the pool's. */
  | "blocked"
  /** A pool waits for tasks to be added. */
  | "empty";

/** One reason why work is not moving. */
export interface Stall {
  kind: StallKind;
  /** One line. */
  text: string;
  /** The command to run next. Words in capitals are for the user to fill in. */
  next: string;
  /** When it ends by itself. */
  until?: number;
  pool?: number;
  task?: number;
  session?: string;
}
