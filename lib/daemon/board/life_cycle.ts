/**
 * The life cycle of a task. {@link transition} is the only thing that decides a task's status, and it reads and writes
 * nothing itself. The diagrams in docs/protocol.md and docs/life-cycle.md are tested against it.
 */
import { RoostError } from "../../protocol/errors.ts";
import { counted, excerpt } from "../../protocol/text.ts";
import { USER } from "../feed/actor.ts";
import {
  checkedInPlace,
  claimed,
  failed,
  failedAttempt,
  finished,
  handedIn,
  hasWorker,
  inReview,
  onward,
  OPEN,
  queued,
  reopened,
  TAKEN,
  taken,
  unapproved,
} from "./common_moves.ts";
import {
  conflict,
  requireHolder,
  requireMovable,
  requireNoAttempt,
  requireReady,
  requireReview,
  requireUnblocked,
} from "./refusals.ts";
import { holds, isAtGate, type Lease, STATE_OF, type Status } from "./status.ts";
import type { Effect, EventOf, EventType, Move, Standing, TaskEvent } from "./task_events.ts";

/** What the history says of a move that an import made. */
export const BY_IMPORT = "by import";
const FORCE_ADVICE = ". Add --force to finish it anyway";

type Rule<Type extends EventType> = (task: Standing, event: EventOf<Type>) => Move | undefined;

/**
 * The move that `event` makes of `task`, or undefined if it changes nothing.
 *
 * @throws {RoostError} If the event is not allowed in the task's stage, or not to its caller.
 */
export function transition(task: Standing, event: TaskEvent): Move | undefined {
  return (RULES[event.type] as (task: Standing, event: TaskEvent) => Move | undefined)(task, event);
}

const RULES: { [Type in EventType]: Rule<Type> } = {
  claim(task, { by, leaseMs }) {
    const { status } = task;
    const leaseOf = (ms: number | undefined): Lease | null =>
      ms === undefined ? null : { ms: Math.ceil(ms), until: task.now + Math.ceil(ms) };
    // Two unnamed claims may come from two people's scripts, so the second cannot be taken for a repeat.
    if (holds(by, status) && by.kind !== "user") {
      if (status.stage === "held") return { status: { ...status, lease: leaseOf(leaseMs ?? status.lease?.ms) } };
      if (status.stage === "working") return undefined;
    }
    return claimed(task, { stage: "held", holder: by, lease: leaseOf(leaseMs) });
  },

  start: (task, { by }) => claimed(task, { stage: "working", holder: by, submission: null }),

  done(task, { by, result = null, message = null, noChange = false, force, passage }) {
    const { status } = task;
    const advice = by.kind === "user" ? FORCE_ADVICE : "";
    if (force && by.kind === "user") {
      if (status.stage === "done") return undefined;
      requireMovable(task);
      return finished(task, by, { result: result ?? (status.stage === "open" ? null : task.result) });
    }
    if (by.kind === "user" && STATE_OF[status.stage] === "open") requireReady(task, advice);
    else requireHolder(task, by, advice);
    // Any task can be taken, but none lands ahead of those that it waits on.
    if (status.stage === "taken") requireUnblocked(task, ". Your work is kept: submit it once that is done");
    if (!passage) return finished(task, by, { result });
    if (passage.isCheckoutBusy) {
      throw new RoostError("conflict", `Task ${task.id}'s checkout is being tidied. Try again shortly`);
    }
    const submission = { message, noChange };
    // A worker's processes are still running, so its work is handed in when they have ended.
    if (status.stage === "working") return { status: { ...status, submission }, why: "submit", tally: { result } };
    if (passage.folder !== null) return checkedInPlace(task, by, passage, result);
    const collecting: Status = { stage: "collecting", turn: task.nextTurn(), submission };
    return { status: collecting, why: "submit", tally: { result, reason: null } };
  },

  take(task) {
    const { status } = task;
    if (status.stage === "done") throw conflict(task, "is already");
    if (status.stage === "dropped") throw conflict(task, "is", `. Run \`roost task reopen ${task.id}\` first`);
    requireMovable(task);
    if (status.stage === "taken" || (status.stage === "recalled" && status.isTaken)) return undefined;
    if (!hasWorker(status)) {
      requireNoAttempt(task);
      return taken();
    }
    const recalled: Status = { stage: "recalled", holder: status.holder, by: USER.name, isTaken: true };
    return { status: recalled, why: "revoke", effects: ["stopWorker"] };
  },

  submit(task, { by, result = task.result ?? undefined, message, noChange, passage }) {
    const { id, status } = task;
    if (status.stage === "taken") return RULES.done(task, { type: "done", by, result, message, noChange, passage });
    const isOver = status.stage === "done" || status.stage === "dropped";
    throw conflict(task, "is", isOver ? "" : `. Run \`roost task take ${id}\` first`);
  },

  fail(task, { by, reason = null }) {
    requireHolder(task, by);
    return failed(reason);
  },

  release(task, { by, reason = null }) {
    const { status } = task;
    const mayReleaseAny = by.kind === "user" || by.kind === "concierge";
    if (!mayReleaseAny || STATE_OF[status.stage] !== "claimed") requireHolder(task, by);
    requireMovable(task);
    if (status.stage === "recalled") return status.isTaken && { status: { ...status, isTaken: undefined } };
    if (status.stage !== "working") return reopened(task, "release", reason);
    const recalled: Status = { stage: "recalled", holder: status.holder, by: by.name };
    return { status: recalled, why: "revoke", text: reason, tally: { reason }, effects: ["stopWorker"] };
  },

  drop(task, { reason = null }) {
    if (task.status.stage === "done" || task.status.stage === "dropped") throw conflict(task, "is already");
    requireMovable(task);
    const effects: Effect[] = hasWorker(task.status) ? ["stopWorker", "retireCheckout"] : ["retireCheckout"];
    return { status: { stage: "dropped" }, why: "drop", text: reason, tally: { reason }, effects };
  },

  reopen(task) {
    const state = STATE_OF[task.status.stage];
    if (state === "open") throw conflict(task, "is already");
    if (state === "claimed") throw conflict(task, "is", `. Use \`roost task release ${task.id}\``);
    if (state === "review") throw conflict(task, "is in", `. Use \`roost task back ${task.id} NOTE\``);
    requireNoAttempt(task);
    return { status: OPEN, why: "reopen", tally: { failures: 0, result: null } };
  },

  approve(task) {
    if (task.status.stage !== "proposed") throw new RoostError("conflict", `Task ${task.id} does not await approval`);
    return { status: OPEN, why: "approve" };
  },

  assign(task, { by, to }) {
    const { id, status } = task;
    // An offer would put a proposal before an agent, which is what approval is there to decide.
    if (status.stage === "proposed") {
      throw by.kind === "concierge"
        ? new RoostError("policy", `Task ${id} awaits the user's approval`)
        : new RoostError("blocked", `Task ${id} awaits approval. Run \`roost task approve ${id}\` first`);
    }
    if (status.stage !== "open") throw new RoostError("conflict", `Task ${id} is ${STATE_OF[status.stage]}, not open`);
    if (status.offeredTo === to.id) return undefined;
    return { status: { stage: "open", offeredTo: to.id }, why: "assign", text: `to ${to.name}` };
  },

  note: ({ status }, { text }) => ({ status, why: "note", text }),

  merge(task) {
    if (task.status.stage === "queued" || task.status.stage === "landing") return undefined;
    requireReview(task, "merged");
    return queued(task, {});
  },

  back(task, { note }) {
    requireReview(task, "sent back");
    const reason = `It was sent back from review, with the note: ${excerpt(note, 200)}`;
    return { status: OPEN, why: "back", tally: { reason, result: null, failures: 0 } };
  },

  abandon(task, { cause }) {
    const { status } = task;
    if (status.stage === "recalled" && status.isTaken) return taken();
    return "holder" in status && status.stage !== "taken" ? reopened(task, "release", cause) : undefined;
  },

  withdrawOffer: ({ status }) => status.stage === "open" ? { status: OPEN } : undefined,

  rename({ status }, { by }) {
    // That a worker gave its task back itself is known only by its name.
    const isGivenBack = status.stage === "recalled" && status.by === status.holder.name;
    if (isGivenBack) return { status: { ...status, holder: by, by: by.name } };
    return "holder" in status ? { status: { ...status, holder: by } } : undefined;
  },

  settle(task, { by, end, attemptsMax, isUncounted, passage }) {
    const { status } = task;
    if (!hasWorker(status) || !holds(by, status)) return undefined;
    if (status.stage === "recalled") {
      if (status.isTaken) return taken();
      if (status.by !== by.name) return { ...reopened(task, "release", task.reason), who: status.by };
      // A command that always gives its task back would otherwise be handed it for ever.
      return failedAttempt(task, task.reason ?? "The worker gave the task back", attemptsMax);
    }
    const isFailure = end.outcome === "failed" || end.outcome === "rejected";
    // In place, a worker's own `done` stands whatever its command then exits with.
    const hasSaidDone = end.outcome === "failed" && status.submission !== null && typeof passage?.folder === "string";
    if (end.outcome === "done" || hasSaidDone) {
      const result = (status.submission && task.result) || (hasSaidDone ? "" : end.text);
      if (!passage) return finished(task, by, { result });
      if (passage.folder !== null) return checkedInPlace(task, by, passage, result);
      if (end.collected) return handedIn(task, by, passage.gate, end.collected, status.submission, result);
    }
    if (isFailure && !isUncounted) return failedAttempt(task, end.text, attemptsMax);
    // None of the rest is the task's fault, so the reason of its last true failure stays for the next brief.
    const attempts = task.attempts - Number(end.outcome !== "interrupted");
    return { status: OPEN, why: "release", text: end.text, tally: { attempts, result: null } };
  },

  verdict(task, { by, verdict, gate, isOvertaken }) {
    const { status } = task;
    if (!isAtGate(status)) return undefined;
    const isInQueue = status.stage === "queued" || status.stage === "landing";
    /** Where work goes that has not passed: to the user if it is theirs, and else by `move`. */
    const returned = (text: string, move: Move): Move =>
      gate.isUsers ? { status: TAKEN, why: "retry", text, tally: { reason: text } } : move;
    switch (verdict.kind) {
      case "collected":
        if (status.stage !== "collecting") return undefined;
        return handedIn(task, by, gate, verdict, status.submission, task.result);
      case "passed":
        if (status.stage !== "checking") return undefined;
        if (status.folder !== null) return finished(task, by, {});
        return unapproved(gate, verdict.review, status.concern) ?? onward(task, by, status, {});
      case "rejected":
        return returned(
          verdict.text,
          failedAttempt(task, verdict.text, gate.attemptsMax, verdict.failedBefore ? 2 : 1),
        );
      case "conflict":
      case "clash":
        if (!isInQueue) return undefined;
        // Being overtaken is not the worker's fault. It cannot go on for ever: each time, something else has landed.
        if (isOvertaken) return returned(verdict.text, reopened(task, "retry", verdict.text));
        return returned(verdict.text, failedAttempt(task, verdict.text, gate.attemptsMax));
      case "obstructed":
        // Work in a folder has no review to wait in.
        if (status.stage === "collecting" || (status.stage === "checking" && status.folder !== null)) {
          return returned(verdict.text, failed(verdict.text));
        }
        return inReview(verdict.text, {});
      case "unready": {
        if (status.stage === "collecting") return undefined;
        // The user has accepted this change, and would otherwise have to review it again.
        if (isInQueue && gate.hasReview) return inReview(verdict.text, {});
        const attempts = Math.max(0, task.attempts - 1);
        const { text } = verdict;
        return returned(text, { status: OPEN, why: "release", text, tally: { attempts, result: null } });
      }
      case "land":
        return isInQueue
          ? { status: { stage: "landing", turn: status.turn, candidate: verdict.candidate } }
          : undefined;
      case "overtaken":
        return isInQueue ? { status: { stage: "queued", turn: status.turn } } : undefined;
      case "published":
        return isInQueue ? inReview(verdict.text, {}) : undefined;
      case "landed":
        return isInQueue ? finished(task, by, {}, verdict.text) : undefined;
    }
  },

  pull(task, { by, to, text }) {
    const { stage } = task.status;
    if (isAtGate(task.status) || stage === "done" || stage === "dropped" || stage === "proposed") return undefined;
    if (to === "done") return finished(task, by, {}, text);
    if (stage !== "review") return undefined;
    if (to === "open") return reopened(task, "retry", text);
    return to === "queue" ? { ...queued(task, {}), text } : inReview(text, {});
  },

  refund(task, { count }) {
    const { status } = task;
    const given = Math.min(count, task.failures);
    if (given === 0 || status.stage === "done" || status.stage === "dropped") return undefined;
    const tally = { failures: task.failures - given, attempts: Math.max(0, task.attempts - given) };
    const text = `${counted(given, "attempt")}, since every task failed alike`;
    return { status: status.stage === "failed" ? OPEN : status, why: "refund", text, tally };
  },

  import(task, { by, state, result, needsApproval }) {
    const current = STATE_OF[task.status.stage];
    if (current === "claimed" || current === "review" || task.isAttemptRunning()) throw conflict(task, "is");
    const text = BY_IMPORT;
    if (state === "open") {
      return {
        status: needsApproval ? { stage: "proposed" } : OPEN,
        why: "reopen",
        text,
        tally: { failures: 0, result },
      };
    }
    if (state === "done") return finished(task, by, { reason: task.reason }, text);
    if (state === "failed") return { ...failed(task.reason), text };
    return { status: { stage: "dropped" }, why: "drop", text, effects: ["retireCheckout"] };
  },
};

export const EVENT_TYPES = Object.keys(RULES) as EventType[];
