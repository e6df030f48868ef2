/** The moves that the rules of the life cycle are made of. */
import type { Why } from "../../protocol/feed_events.ts";
import type { Collected, Submission } from "../../protocol/gate.ts";
import { type Review, REVIEW_ROUNDS_MAX, withComments } from "../../protocol/review.ts";
import { type Actor, ROOST, USER } from "../feed/actor.ts";
import { requireReady } from "./refusals.ts";
import { holds, type Status, type StatusIn } from "./status.ts";
import type { Effect, GateFacts, Move, Passage, Standing, Tally } from "./task_events.ts";

export const OPEN: Status = { stage: "open", offeredTo: null };
export const TAKEN: Status = { stage: "taken", holder: USER };
const NO_CHANGE = "needs no change, so there is nothing to merge";

export function claimed(task: Standing, status: Status): Move {
  requireReady(task);
  return { status, why: "claim", tally: { attempts: task.attempts + 1 } };
}

/** The workers have all their attempts again for what the user hands back. */
export function taken(): Move {
  return { status: TAKEN, why: "take", who: USER.name, tally: { failures: 0 } };
}

export function finished(task: Standing, by: Actor, tally: Partial<Tally>, text?: string): Move {
  const isTakenFromWorker = hasWorker(task.status) && !holds(by, task.status);
  const effects: Effect[] = isTakenFromWorker ? ["stopWorker", "retireCheckout"] : ["retireCheckout"];
  return { status: { stage: "done" }, why: "done", text, tally: { reason: null, ...tally }, effects };
}

/** The count of failures is cleared so that a refund reopens only a task that has run out of attempts. */
export function failed(reason: string | null): Move {
  return { status: { stage: "failed" }, why: "fail", text: reason, tally: { reason, failures: 0 } };
}

export function reopened(task: Standing, why: Why<"task">, text: string | null): Move {
  return { status: OPEN, why, text, tally: { reason: text ?? task.reason, result: null } };
}

/** Uses up `count` of the task's attempts. */
export function failedAttempt(task: Standing, reason: string, attemptsMax: number, count: number = 1): Move {
  const failures = task.failures + count;
  const move: Move = failures >= attemptsMax ? failed(reason) : reopened(task, "retry", reason);
  return { ...move, tally: { failures, reason, result: null } };
}

export function queued(task: Standing, tally: Partial<Tally>): Move {
  return { status: { stage: "queued", turn: task.nextTurn() }, why: "queue", tally: { reason: null, ...tally } };
}

export function inReview(reason: string | null, tally: Partial<Tally>): Move {
  return { status: { stage: "review" }, why: "review", text: reason, tally: { reason, ...tally } };
}

/** Work that was done in a folder has nothing to land, so it is done once the commands pass there. */
export function checkedInPlace(task: Standing, by: Actor, { gate, folder }: Passage, result: string | null): Move {
  if (!gate.hasCommands) return finished(task, by, { result });
  const status: Status = { stage: "checking", turn: task.nextTurn(), folder, then: "done", concern: null };
  return checked(task, status, result);
}

/** Where a change goes from its holder: to the commands, to the user or to the queue. */
export function handedIn(
  task: Standing,
  by: Actor,
  gate: GateFacts,
  { isEmpty, concern }: Collected,
  submission: Submission | null,
  result: string | null,
): Move {
  const isDeclaredEmpty = isEmpty && submission?.noChange === true;
  // A check that passes says nothing of a worker that did nothing.
  if (isEmpty && !isDeclaredEmpty) return inReview(concern, { result });
  const then = concern !== null ? "review" : isEmpty ? "done" : gate.hasReview ? "review" : "queue";
  // The queue runs the commands too, so only a reviewer needs them to have passed before it.
  const isChecked = gate.roundsLeft !== undefined || (gate.hasCommands && then !== "queue");
  if (!isChecked) return onward(task, by, { then, concern }, { result });
  const status: Status = { stage: "checking", turn: task.nextTurn(), folder: null, then, concern };
  return checked(task, status, result);
}

/** A holder that has said `done` has submitted its work already. */
function checked({ status: before }: Standing, status: Status, result: string | null): Move {
  const tally = { result, reason: null };
  const wasSubmitted = "submission" in before && before.submission !== null;
  return wasSubmitted ? { status, why: "check", who: ROOST.name, tally } : { status, why: "submit", tally };
}

export function onward(
  task: Standing,
  by: Actor,
  { then, concern }: Pick<StatusIn<"checking">, "then" | "concern">,
  tally: Partial<Tally>,
): Move {
  if (then === "done") return finished(task, by, tally, NO_CHANGE);
  return then === "queue" ? queued(task, tally) : inReview(concern, tally);
}

/** Where a change goes that the gate's reviewer has not approved. A rejection uses up a round, and no attempt. */
export function unapproved(
  { roundsLeft, isUsers }: GateFacts,
  review: Review | undefined,
  concern: string | null,
): Move | undefined {
  if (roundsLeft === undefined || review?.outcome === "approved") return undefined;
  const toUser = (text: string): Move => inReview(concern === null ? text : `${concern}\n${text}`, {});
  if (review?.outcome !== "rejected") return toUser(`The reviewer gave no verdict: ${review?.reason ?? "none ran"}`);
  const words = withComments(review.reason, review.comments);
  if (isUsers) return toUser(`The reviewer has rejected your work, so you decide: ${words}`);
  if (roundsLeft <= 1) {
    return toUser(`The reviewer has rejected it ${REVIEW_ROUNDS_MAX} times, so you decide: ${words}`);
  }
  const reason = `The reviewer sent it back: ${words}`;
  return { status: OPEN, why: "retry", text: reason, tally: { reason, result: null } };
}

export function hasWorker(status: Status): status is StatusIn<"working" | "recalled"> {
  return status.stage === "working" || status.stage === "recalled";
}
