import * as z from "zod";
import type { Agenda, MergeOutcome, Origin } from "../gate.ts";
import type { Review } from "../review.ts";
import { HUB, KEEPER } from "../roles.ts";
import type { Task } from "../shapes.ts";
import { meterSchema } from "./costs.ts";
import * as field from "./fields.ts";
import { changeSchema, pullNewsSchema, sightingSchema, verdictSchema } from "./gate_fields.ts";
import { op, returns } from "./op.ts";

export interface TaskDiff {
  task: Task;
  /** The checkout's folder, or null once it is removed or while the work is on a host. */
  worktree: string | null;
  host: string | null;
  branch: string;
  base: string;
  /** The two commits whose difference is shown. Both are null where it shows a checkout's uncommitted work too. */
  fork: string | null;
  commit: string | null;
  /** The files that changed, as `git diff --stat` shows them. */
  stat: string;
  /** As git wrote it: make it safe before it reaches a terminal. */
  patch: string;
  /** Whether the patch was cut at 2 MiB. */
  truncated: boolean;
  /** The verify commands, if the change that was handed in has passed them. */
  passed: string[];
  /** The reviewer's last word, which may be on an earlier commit. */
  review: Review | null;
  /** The last commit that was handed in, which for a done task is the one that was merged. */
  tip: string | null;
  /** The commit that was last sent back, if the task has another by now. */
  sentBack: string | null;
}

export interface ReviewBrief {
  brief: string;
  /** What the worker says that it did. */
  summary: string;
  earlier: Review | null;
  budgetLeftUsd: number | null;
}

/** A checkout of a finished or dropped task. */
export interface Leftover {
  task: number;
  worktree: string;
  branch: string;
  /** Why it was not removed. */
  reason: string;
}

const { id, board, waitMs } = field;
const nothing = returns<Record<never, never>>("{}");

export const gateOps = {
  "task.diff": op({
    summary: "Show a task's change: as it stands in its checkout, as it was handed in, or as it landed",
    args: z.strictObject({ id, since: field.flag.describe("Only what has changed since it was sent back"), board }),
    result: returns<TaskDiff>(
      "{task, worktree, host, branch, base, fork, commit, stat, patch, truncated, passed, review, sentBack}",
    ),
    callers: HUB,
    changes: false,
  }),
  "task.clean": op({
    summary: "Try again to remove the checkouts that were kept; `leftovers` tells which remain",
    args: z.strictObject({ board }),
    result: returns<{ count: number }>("{count}"),
    callers: HUB,
    changes: true,
  }),
  "merge-wait": op({
    summary: "After `task merge`, wait until the task has left the merge queue and, if merged, has been tidied away",
    args: z.strictObject({ id, waitMs }),
    result: returns<{ task: Task; outcome: MergeOutcome | null; commit: string | null; kept: string | null }>(
      "{task, outcome, commit, kept}; outcome is merged, published, conflict, rejected, held or null",
    ),
    callers: HUB,
    changes: false,
  }),
  leftovers: op({
    summary: "List the first checkouts that could not be removed, once no removal is under way",
    args: z.strictObject({ board, waitMs }),
    result: returns<{ leftovers: Leftover[]; total: number }>("{leftovers, total}"),
    callers: HUB,
    changes: false,
  }),
  "gate-agenda": op({
    summary: "Wait until a clerk's agenda differs from the version that it has",
    args: z.strictObject({ seen: z.string().max(128).optional(), waitMs }),
    result: returns<Agenda>("{version, board, tickets, chores, errands, checksMax, expectsMore}"),
    callers: KEEPER,
    changes: false,
  }),
  "gate-origin": op({
    summary: "Learn the folder and the environment that a task's pool was started with",
    args: z.strictObject({ id }),
    result: returns<{ origin: Origin | null }>("{origin}"),
    callers: KEEPER,
    changes: false,
  }),
  "gate-brief": op({
    summary: "What a reviewer is told of a task, and what it may spend",
    args: z.strictObject({ task: id }),
    result: returns<ReviewBrief>("{brief, summary, earlier, budgetLeftUsd}"),
    callers: KEEPER,
    changes: false,
  }),
  "gate-mention": op({
    summary: "Whether an unfinished task of the clerk's board mentions a word, such as the name of a missing module",
    args: z.strictObject({ word: field.text }),
    result: returns<{ isMentioned: boolean }>("{isMentioned}"),
    callers: KEEPER,
    changes: false,
  }),
  "gate-spent": op({
    summary: "Count what a task's reviewer has spent",
    args: z.strictObject({ task: id, meter: meterSchema }),
    result: nothing,
    callers: KEEPER,
    changes: true,
  }),
  "gate-verdict": op({
    summary: "Tell how a step of a task's passage through the gate ended",
    args: z.strictObject({ task: id, turn: id, verdict: verdictSchema }),
    result: returns<{ accepted: boolean }>("{accepted}, false if the task has left that passage"),
    callers: KEEPER,
    changes: true,
  }),
  "gate-pull": op({
    summary: "Tell what has happened to a task's pull request, whose verified commit the clerk knows as `head`",
    args: z.strictObject({ task: id, head: field.name, news: pullNewsSchema }),
    result: returns<{ accepted: boolean }>("{accepted}"),
    callers: KEEPER,
    changes: true,
  }),
  "gate-crowded": op({
    summary: "Tell that the checks of a task's pool get in each other's way, and so must take turns",
    args: z.strictObject({ task: id, cause: field.text }),
    result: nothing,
    callers: KEEPER,
    changes: true,
  }),
  "gate-tidied": op({
    summary: "Tell that a checkout is removed, or why it is kept",
    args: z.strictObject({ task: id, kept: field.text.nullable(), saved: field.text.optional() }),
    result: nothing,
    callers: KEEPER,
    changes: true,
  }),
  "gate-converted": op({
    summary: "Tell that a linked worktree of store format 1 has become a checkout, or why it could not",
    args: z.strictObject({ task: id, change: changeSchema, failure: field.text.optional() }),
    result: nothing,
    callers: KEEPER,
    changes: true,
  }),
  "gate-errand": op({
    summary: "Answer an errand",
    args: z.strictObject({ id, sighting: sightingSchema.optional(), failure: field.text.optional() }),
    result: nothing,
    callers: KEEPER,
    // Repeating it is harmless, and a diff must not be stored under a key.
    changes: false,
  }),
};
