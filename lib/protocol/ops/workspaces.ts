import * as z from "zod";
import type { MergeOutcome } from "../launch.ts";
import type { Task } from "../shapes.ts";
import * as field from "./fields.ts";
import { HUB, op, returns } from "./op.ts";

export interface TaskDiff {
  task: Task;
  /** The worktree's folder, or null once it is removed. */
  worktree: string | null;
  branch: string;
  base: string;
  /** The files that changed, as `git diff --stat` shows them. */
  stat: string;
  /** As git wrote it: make it safe before it reaches a terminal. */
  patch: string;
  /** Whether the patch was cut at 2 MiB. */
  truncated: boolean;
}

/** A worktree of a finished or dropped task. */
export interface Leftover {
  task: number;
  worktree: string;
  branch: string;
  /** Why it was not removed. */
  reason: string;
}

const { id, board, waitMs } = field;
const oneTask = returns<{ task: Task }>("{task}");

export const workspaceOps = {
  "task.diff": op({
    summary: "Show what a task's branch changes, or what its merge changed",
    args: z.strictObject({ id, board }),
    result: returns<TaskDiff>("{task, worktree, branch, base, stat, patch, truncated}"),
    callers: HUB,
    changes: false,
  }),
  "task.merge": op({
    summary: "Put a task that is in review in the merge queue; `merge-wait` tells how it ends",
    args: z.strictObject({ id, board }),
    result: oneTask,
    callers: HUB,
    changes: true,
  }),
  "task.back": op({
    summary: "Return a task that is in review to the workers, with a note",
    args: z.strictObject({ id, note: field.someText, board }),
    result: oneTask,
    callers: HUB,
    changes: true,
  }),
  "task.clean": op({
    summary: "Try again to remove the worktrees that were kept; `leftovers` tells which remain",
    args: z.strictObject({ board }),
    result: returns<{ count: number }>("{count}"),
    callers: HUB,
    changes: true,
  }),
  "merge-wait": op({
    summary: "Wait until a task has left the merge queue and, if merged, has been tidied away",
    args: z.strictObject({ id, waitMs }),
    result: returns<{ task: Task; outcome: MergeOutcome | null; commit: string | null; kept: string | null }>(
      "{task, outcome, commit, kept}; outcome is merged, conflict, rejected, held or null",
    ),
    callers: HUB,
    changes: false,
  }),
  leftovers: op({
    summary: "List the first worktrees that could not be removed, once no removal is under way",
    args: z.strictObject({ board, waitMs }),
    result: returns<{ leftovers: Leftover[]; total: number }>("{leftovers, total}"),
    callers: HUB,
    changes: false,
  }),
};
