/** Where a task stands, and how that is stored. `life_cycle.ts` has the rules by which it moves. */
import { type Candidate, MERGE_QUEUE, type Submission } from "../../protocol/gate.ts";
import { APPROVAL_HOLD, type TaskState } from "../../protocol/shapes.ts";
import type { Actor } from "../feed/actor.ts";

export type Holder = Pick<Actor, "kind" | "id" | "name">;

export interface Lease {
  ms: number;
  until: number;
}

/** Where a change goes once it has passed its checks. */
export type Destination = "done" | "review" | "queue";

export type Status =
  /** It awaits the user's approval. */
  | { stage: "proposed" }
  | { stage: "open"; offeredTo: string | null }
  /** The user, a script or a session has claimed it. */
  | { stage: "held"; holder: Holder; lease: Lease | null }
  /** A pool's worker is on it. `submission` is set once the worker has said `done` behind a gate. */
  | { stage: "working"; holder: Holder; submission: Submission | null }
  /** It was taken from a worker, and reopens, or is the user's if `isTaken`, once that worker's processes are gone. */
  | { stage: "recalled"; holder: Holder; by: string; isTaken?: true }
  /** The user has taken it over. */
  | { stage: "taken"; holder: Holder }
  /** The clerk commits what a holder left in the task's checkout. */
  | { stage: "collecting"; turn: number; submission: Submission }
  /** The gate's commands run in `folder`, or else they and its reviewer judge the tip. A `concern` is for the review that follows. */
  | { stage: "checking"; turn: number; folder: string | null; then: Destination; concern: string | null }
  | { stage: "review" }
  | { stage: "queued"; turn: number }
  /** The candidate has passed, and the base may or may not have moved to it. */
  | { stage: "landing"; turn: number; candidate: Candidate }
  | { stage: "done" }
  | { stage: "failed" }
  | { stage: "dropped" };

export type Stage = Status["stage"];
export type StatusIn<Some extends Stage> = Extract<Status, { stage: Some }>;

/** The state that users see for each stage. */
export const STATE_OF: Record<Stage, TaskState> = {
  proposed: "open",
  open: "open",
  held: "claimed",
  working: "claimed",
  recalled: "claimed",
  taken: "claimed",
  collecting: "claimed",
  checking: "claimed",
  review: "review",
  queued: "claimed",
  landing: "claimed",
  done: "done",
  failed: "failed",
  dropped: "dropped",
};

/** Holds a task in the stages that have a turn. */
export const GATE: Actor = { kind: "roost", id: "merge", name: MERGE_QUEUE };
/** As SQL: the tasks that the gate holds. A partial index serves only the queries that spell its condition the same. */
export const AT_GATE = "holderKind = 'roost'";

/** The column `stage` of a task that the user has taken over. */
export const TAKEN_STAGE = '{"stage":"taken"}';

export function isAtGate(status: Status): status is Extract<Status, { turn: number }> {
  return "turn" in status;
}

/** A status as the table holds it. The fields that are indexed or shown have columns, and the rest is JSON. */
export interface StatusColumns {
  state: TaskState;
  hold: string | null;
  holderKind: Actor["kind"] | null;
  holderId: string | null;
  holder: string | null;
  leaseMs: number | null;
  leaseUntil: number | null;
  assigned: string | null;
  /** Null in the stages that the other columns tell, which spares a plain claim all JSON. */
  stage: string | null;
}

export function statusOf(row: StatusColumns): Status {
  const { state, leaseMs: ms, leaseUntil: until } = row;
  if (state === "open") return row.hold === null ? { stage: "open", offeredTo: row.assigned } : { stage: "proposed" };
  if (state !== "claimed") return { stage: state };
  if (row.holderKind === GATE.kind) return JSON.parse(row.stage!);
  const holder = { kind: row.holderKind!, id: row.holderId!, name: row.holder! };
  if (row.stage !== null) return { ...JSON.parse(row.stage), holder };
  return { stage: "held", holder, lease: until === null ? null : { ms: ms!, until } };
}

export function columnsOf(status: Status): StatusColumns {
  const holder = "holder" in status ? status.holder : isAtGate(status) ? GATE : undefined;
  const lease = status.stage === "held" ? status.lease : null;
  return {
    state: STATE_OF[status.stage],
    hold: status.stage === "proposed" ? APPROVAL_HOLD : null,
    holderKind: holder?.kind ?? null,
    holderId: holder?.id ?? null,
    holder: holder?.name ?? null,
    leaseMs: lease?.ms ?? null,
    leaseUntil: lease?.until ?? null,
    assigned: status.stage === "open" ? status.offeredTo : null,
    stage: holder && status.stage !== "held" ? JSON.stringify({ ...status, holder: undefined }) : null,
  };
}

export function holds(actor: Pick<Actor, "kind" | "id">, status: Status): boolean {
  return "holder" in status && status.holder.kind === actor.kind && status.holder.id === actor.id;
}
