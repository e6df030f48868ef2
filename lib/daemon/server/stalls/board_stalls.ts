/** Boards on which no task is ready, and none is under way but in the user's hands. */
import { type Phase, PRIORITIES } from "../../../protocol/shapes.ts";
import type { Stall } from "../../../protocol/stalls.ts";
import { counted, excerpt, oneLine } from "../../../protocol/text.ts";
import { idsIn } from "../../board/lists.ts";
import { rootBlocker } from "../../board/root_blocker.ts";
import { statusOf } from "../../board/status.ts";
import { labelsOf } from "../../board/task_row.ts";
import { Proposals, PROPOSALS_MAX } from "../../concierge/approval.ts";
import { USER } from "../../feed/actor.ts";
import type { Subjects } from "../subjects.ts";
import { CAUSE_MAX, type Scope } from "./scope.ts";

export function boardStalls(subjects: Subjects, scope: Scope): Stall[] {
  const { board, label, running, heldByUser, counts: { ready, review, blocked, failed } } = scope;
  if (ready > 0 || !heldByUser) return [];
  if (review + blocked + failed === 0) {
    return running.length > 0 ? [{ kind: "empty", text: "No task is left to work", next: "roost task add TITLE" }] : [];
  }
  const stalls: Stall[] = [];
  const root = blocked > 0 ? rootBlocker(subjects.store, board, label) : undefined;
  const holdup = root ?? (failed > 0 ? firstIn(subjects, board, label, "failed") : undefined);
  if (holdup) stalls.push(taskStall(subjects, holdup, root ? blocked : 0));
  if (review > 0) {
    const text = `${counted(review, "task")} to review, and nothing else can run`;
    stalls.push(reviewStall(subjects, board, label, text));
  }
  if (blocked > 0) stalls.push(...proposalStall(subjects, scope));
  if (stalls.length > 0) return stalls;
  const task = firstIn(subjects, board, label, "blocked")!;
  return [{ kind: "blocked", text: `${counted(blocked, "task")} blocked`, next: `roost task show ${task}`, task }];
}

export function reviewStall(subjects: Subjects, board: number, label: string | undefined, text: string): Stall {
  const task = firstIn(subjects, board, label, "review")!;
  return { kind: "reviews", text, next: `roost task diff ${task}`, task };
}

function firstIn({ store }: Subjects, board: number, label: string | undefined, phase: Phase): number | undefined {
  return idsIn(store, { boards: [board], label }, { phases: [phase], priorities: PRIORITIES }, 0, 1)[0];
}

/** @param blocked How many tasks are blocked, if some of them wait on this one. */
function taskStall({ tasks }: Subjects, task: number, blocked: number): Stall {
  const row = tasks.load(task);
  const { state, reason, holder } = row;
  const lead = blocked > 0 ? `${counted(blocked, "task")} blocked: #${task}` : `Nothing is left to run, but #${task}`;
  if (state === "failed" || state === "dropped") {
    const fate = state === "failed" ? "failed" : "was dropped";
    const text = `${lead} ${fate}${reason ? `: ${excerpt(reason, CAUSE_MAX)}` : ""}`;
    return { kind: "failure", text, next: `roost task reopen ${task}`, task };
  }
  if (row.holderKind === USER.kind) {
    const verb = statusOf(row).stage === "taken" ? "submit" : "done";
    return { kind: "blocked", text: `${lead} is yours to finish`, next: `roost task ${verb} ${task}`, task };
  }
  const text = `${lead} ${holder ? `is held by ${oneLine(holder)}` : "comes first, and lacks the pool's label"}`;
  return { kind: "blocked", text, next: `roost task show ${task}`, task };
}

function proposalStall({ tasks, plans }: Subjects, { board, label }: Scope): Stall[] {
  const plan = plans.open().find((row) => row.board === board && row.summary !== null)?.id;
  if (plan && label === undefined) {
    return [{
      kind: "proposed",
      text: `Plan ${plan} awaits your approval, and nothing else can run`,
      next: `roost plan resume ${plan}`,
    }];
  }
  const proposed = new Proposals(tasks).ids(0, PROPOSALS_MAX).map((id) => tasks.loadBrief(id))
    .filter((row) => row.board === board && (label === undefined || labelsOf(row).includes(label)));
  const task = proposed[0]?.id;
  if (!task) return [];
  const text = `${counted(proposed.length, "proposed task")} to approve, and nothing else can run`;
  return [{ kind: "proposed", text, next: `roost task approve ${task}`, task }];
}
