/** What can happen to a task, what the rules may ask about it, and what they answer. */
import type { Why } from "../../protocol/feed_events.ts";
import type { Verdict } from "../../protocol/gate.ts";
import type { AttemptEnd } from "../../protocol/launch.ts";
import type { PlanState } from "../../protocol/plan.ts";
import type { VerbArgs, VerbName } from "../../protocol/task_verbs.ts";
import type { Actor } from "../feed/actor.ts";
import type { Holder, Status } from "./status.ts";

/** What the rules need to know of a task's gate. */
export interface GateFacts {
  hasCommands: boolean;
  hasReview: boolean;
  /** Set if it has a reviewer: how many more of its rejections there can be. The last leaves the task to the user. */
  roundsLeft?: number;
  /** Failed attempts after which the task has failed. */
  attemptsMax: number;
  /** The user has submitted the work, and so gets it back if it does not pass. */
  isUsers?: boolean;
}

/** The gate that a holder's `done` meets, and where that holder's work is: in a folder, or in the task's checkout. */
export interface Passage {
  gate: GateFacts;
  folder: string | null;
  /** The clerk is to remove or convert the checkout, so nothing can be collected from it until that is over. */
  isCheckoutBusy?: boolean;
}

/** The arguments of events that are no verbs, and what the daemon adds to those of some verbs. */
interface OtherArgs {
  done: { passage?: Passage };
  submit: { passage?: Passage };
  assign: { to: Holder };
  /** A pool hands the task to its worker. */
  start: unknown;
  /** The holder's processes are gone, or its lease has lapsed. */
  abandon: { cause: string };
  /** The session that the task was offered to has ended. */
  withdrawOffer: unknown;
  /** The holder has a new name. */
  rename: unknown;
  /** The processes of a worker's attempt are gone. Without a gate, `passage` is undefined. */
  settle: { end: AttemptEnd; attemptsMax: number; isUncounted: boolean; passage?: Passage };
  /** `isOvertaken`: the base has moved since the queue last sent the task back. */
  verdict: { verdict: Verdict; gate: GateFacts; isOvertaken: boolean };
  /** Something has happened to the task's pull request. Only a merge can move a task that is not in review. */
  pull: { to: "done" | "open" | "queue" | "review"; text: string };
  /** Failures that turned out to be the command's, and not the task's, are given back. */
  refund: { count: number };
  import: { state: PlanState; result: string | null; needsApproval?: boolean };
}

export type EventType = VerbName | keyof OtherArgs;

export type EventOf<Type extends EventType> =
  & { type: Type; by: Actor }
  & (Type extends VerbName ? VerbArgs<Type> : unknown)
  & (Type extends keyof OtherArgs ? OtherArgs[Type] : unknown);

export type TaskEvent = { [Type in EventType]: EventOf<Type> }[EventType];

/** The fields that move with a task's status. */
export interface Tally {
  attempts: number;
  /** Failed attempts since the task was last reopened, sent back, or failed on somebody's word. */
  failures: number;
  result: string | null;
  reason: string | null;
}

/** A task as the rules see it. Facts that cost a query are functions. */
export interface Standing extends Tally {
  id: number;
  status: Status;
  now: number;
  /** What keeps a task from being ready, in words. Undefined if nothing does. */
  blockers(): string | undefined;
  /** Whether a worker's processes may still be running for the task. */
  isAttemptRunning(): boolean;
  /** A number that is greater than every turn so far. */
  nextTurn(): number;
}

/** What other subjects must do about a move. */
export type Effect =
  /** End the processes of the worker that had the task. */
  | "stopWorker"
  /** The task is over, so its checkout may go. */
  | "retireCheckout";

/** What a rule decides. */
export interface Move {
  status: Status;
  /** The entry for the task's history. A move without one is silent. */
  why?: Why<"task">;
  /** The default is whoever caused the event. */
  who?: string;
  text?: string | null;
  tally?: Partial<Tally>;
  effects?: Effect[];
}
