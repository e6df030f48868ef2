/** Why the life cycle refuses an event, in words that tell the caller what to do instead. */
import { RoostError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Actor } from "../feed/actor.ts";
import { GATE, holds, isAtGate, STATE_OF } from "./status.ts";
import type { Standing } from "./task_events.ts";

export function requireReady(task: Standing, advice: string = ""): void {
  if (STATE_OF[task.status.stage] !== "open") throw conflict(task, "is");
  requireUnblocked(task, advice);
}

export function requireUnblocked(task: Standing, advice: string): void {
  const blockers = task.blockers();
  if (blockers) throw new RoostError("blocked", `Task ${task.id} is blocked: it waits on ${blockers}${advice}`);
}

export function requireHolder(task: Standing, actor: Actor, advice: string = ""): void {
  const { id, status } = task;
  const state = STATE_OF[status.stage];
  if (state === "open") throw new RoostError("conflict", `Nobody holds task ${id}. Claim it first`);
  if (state === "review") throw conflict(task, "is in", `. Use \`roost task merge ${id}\`, or \`back\`${advice}`);
  if (state !== "claimed") throw conflict(task, "is already", state === "done" ? "" : advice);
  if (!holds(actor, status)) throw conflict(task, "is", advice);
  if (status.stage === "recalled") {
    throw new RoostError("conflict", `Task ${id} was taken back by ${oneLine(status.by)}`);
  }
}

export function requireNoAttempt(task: Standing): void {
  if (task.isAttemptRunning()) throw endingRefusal(task.id);
}

export function endingRefusal(id: number): RoostError {
  return new RoostError("conflict", `Task ${id}'s last attempt is still ending. Try again shortly`);
}

export function requireReview({ id, status }: Standing, what: string): void {
  if (status.stage === "review") return;
  throw new RoostError("conflict", `Task ${id} is ${STATE_OF[status.stage]}, and only a task in review can be ${what}`);
}

/** The base may have moved already, so a task that is landing cannot be taken from the gate. */
export function requireMovable({ id, status }: Standing): void {
  if (status.stage === "landing") throw landingRefusal(id);
}

export function landingRefusal(id: number): RoostError {
  return new RoostError("conflict", `Task ${id} is being merged at this moment. Try again shortly`);
}

export function conflict({ id, status }: Standing, verb: string, advice: string = ""): RoostError {
  const holder = "holder" in status ? status.holder : isAtGate(status) ? GATE : undefined;
  const standing = holder ? `held by ${oneLine(holder.name)}` : STATE_OF[status.stage];
  if (standing === "review" && verb === "is") verb = "is in";
  return new RoostError("conflict", `Task ${id} ${verb} ${standing}${advice}`);
}
