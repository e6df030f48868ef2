import {
  type Candidate,
  type Change,
  type Checkout,
  commandsOf,
  type Dossier,
  type Gate,
  type MergeOutcome,
  pullBranchStem,
  reviewersOf,
  type Work,
} from "../../protocol/gate.ts";
import type { Pull } from "../../protocol/pull.ts";
import { type Review, REVIEW_ROUNDS_MAX } from "../../protocol/review.ts";
import { oneLine } from "../../protocol/text.ts";
import type { GateFacts } from "../board/task_events.ts";
import type { TaskRow } from "../board/task_row.ts";

/** Whether a task's checkout is there. This is a fact about a folder, and no part of the task's status. */
export type Presence =
  | "none"
  | "live"
  /** The task is over, and the clerk is to remove the checkout. */
  | "due"
  | "kept"
  /** It is a linked worktree of store format 1, which the clerk is to convert. */
  | "linked";

/** A task's gate, and the facts about its work. Only a task that has met a gate has one. */
export interface WorkRow {
  /** The task's. */
  id: number;
  board: number;
  /** The pool whose gate it met last, with that pool's `--attempts` and `--checks`. */
  pool: number;
  attemptsMax: number;
  checksMax: number;
  /** The id of that pool's `Origin`. It is forgotten when the task is over and its checkout is gone. */
  origin: number | null;
  /** The session of its last attempt, unless another holder has handed work in since. */
  worker: string | null;
  /** Whether the work at the gate is what the user submitted after taking the task over. */
  isUsers: number;
  presence: Presence;
  /** How often the checkout has been due for removal. */
  chores: number;
  /** Why the checkout was not removed. */
  kept: string | null;
  /** How often the queue has sent the task back, and the base's commit when it last did. */
  returns: number;
  returnedAt: string | null;
  /** How the last merge ended. */
  outcome: MergeOutcome | null;
  /** Names the last tree that passed the gate's commands. */
  pass: string | null;
  /** The fork and the tip of the change that the user last said to merge. */
  accepted: string | null;
  /** Whether `change` has landed. */
  hasLanded: number;
  /** The rest is JSON: the `Candidate` that landed, the `Checkout` without its repository, the `Gate` and the `Change`. */
  landed: string | null;
  checkout: string | null;
  gate: string;
  change: string | null;
  /** Also JSON: the first files that its attempts changed, and its `Resubmission` with the task's `rev` at the time. */
  files: string | null;
  resubmission: string | null;
  /** Also JSON: the reviewer's last `Review`. */
  review: string | null;
  /** The `Change` that a person last read and sent back. A reviewer's rejection leaves it, or `--since` would hide unread work. */
  sentBack: string | null;
  /** How often the reviewer has rejected it since the user last had a say. */
  rejections: number;
  /** The last tip that passed the gate's commands, by itself or merged. */
  passedTip: string | null;
  /** Its `Pull` as JSON, if its gate opens one. */
  pull: string | null;
}

export function gateOf(row: WorkRow): Gate {
  return JSON.parse(row.gate);
}

export function changeOf(row: WorkRow): Change | null {
  return row.change === null ? null : JSON.parse(row.change);
}

/** Names the row's change, as `accepted` does. */
export function changeNameOf(row: WorkRow): string | null {
  const change = changeOf(row);
  return change && `${change.fork} ${change.tip}`;
}

export function pullOf(row: WorkRow): Pull | null {
  return row.pull === null ? null : JSON.parse(row.pull);
}

/** The column for a pull request that is yet to be opened. Its branch has a name that no other home would choose. */
export function newPull({ branch }: Pick<Checkout, "branch">): Pick<WorkRow, "pull"> {
  const facts = { opened: null, standing: "open" as const, heard: [], rounds: 0, isAccepted: false };
  const name = `${pullBranchStem(branch)}${crypto.randomUUID().slice(0, 6)}`;
  return { pull: JSON.stringify({ branch: name, ...facts } satisfies Pull) };
}

export function reviewOf(row: WorkRow): Review | null {
  return row.review === null ? null : JSON.parse(row.review);
}

/** The change that was last sent back, unless it is still the task's. */
export function sentBackOf(row: WorkRow): Change | undefined {
  return row.sentBack === null || row.sentBack === row.change ? undefined : JSON.parse(row.sentBack);
}

export function landedOf(row: WorkRow): Candidate | null {
  return row.landed === null ? null : JSON.parse(row.landed);
}

/** @param repository The path of the task's board, which may have moved since the checkout was made. */
export function workOf(row: WorkRow, repository: string): Work | null {
  if (row.checkout === null) return null;
  return {
    checkout: { ...JSON.parse(row.checkout), repository },
    change: changeOf(row),
    hasLanded: row.hasLanded === 1,
  };
}

export function gateFactsOf(row: WorkRow): GateFacts {
  const gate = gateOf(row);
  const hasReview = gate.checks.some(({ kind }) => kind === "user");
  const reviewer = reviewersOf(gate).length > 0 && { roundsLeft: REVIEW_ROUNDS_MAX - row.rejections };
  return {
    hasCommands: commandsOf(gate).length > 0,
    hasReview,
    attemptsMax: row.attemptsMax,
    isUsers: row.isUsers === 1,
    ...reviewer,
  };
}

export function dossierOf(row: WorkRow, task: TaskRow): Dossier {
  const { id, attempts: attempt, boardPath } = task;
  return {
    task: id,
    title: oneLine(task.title),
    attempt,
    gate: gateOf(row),
    origin: row.origin,
    work: workOf(row, boardPath),
  };
}
