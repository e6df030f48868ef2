import type { Launch } from "../../protocol/launch.ts";
import type { Purse } from "../../protocol/pool_resume.ts";
import { excerpt, oneLine, quoted } from "../../protocol/text.ts";

/** How much of the goal each task's detail repeats. */
const GOAL_SHOWN_MAX = 2000;

export interface PlanRow {
  id: number;
  board: number;
  session: string;
  /** Null while the plan is open. */
  outcome: "approved" | "dropped" | null;
  /** The planner owes a proposal: its first, or one with the changes that the user asked for. */
  isAwaited: number;
  isReminded: number;
  /** The planner's one round of questions. */
  question: number | null;
  /** The version that the planner last wrote or read. */
  seenVersion: string | null;
  updatedAt: number;
  file: string | null;
  /** Null until the first proposal. */
  summary: string | null;
  /** The JSON of a `PlannerLaunch`. */
  launch: string;
  goal: string;
}

/** What starts the plan's planner, again if its session has been removed, with what it may spend and has spent. */
export type PlannerLaunch = Pick<Launch, "agent" | "sandbox" | "cwd"> & Partial<Purse>;

export function purseOf({ launch }: PlanRow): Purse {
  const { budgetUsd = null, costUsd = 0 }: PlannerLaunch = JSON.parse(launch);
  return { budgetUsd, costUsd };
}

/** Signalled by every change to the plan that the feed shows. */
export const planTopic = (id: number): string => `plan:${id}`;

export function titleOf({ file, goal }: PlanRow): string {
  return excerpt(file ?? goal, 100);
}

/** What follows each task's own detail, since a worker sees nothing else of the plan. */
export function contextOf({ file, goal, summary }: PlanRow): string {
  const start = goal.length > GOAL_SHOWN_MAX ? `${goal.slice(0, GOAL_SHOWN_MAX).toWellFormed()}…` : goal;
  return [
    `This task is one part of a plan, and other tasks do the rest. The goal${file ? `, from ${oneLine(file)}` : ""}:`,
    quoted(start),
    ...summary ? ["The approach:", quoted(summary)] : [],
  ].join("\n\n");
}
