/** A goal on its way to tasks: the planner's session, and the plan that it proposes. */
import type { Launch } from "./launch.ts";
import { isBudgetSpent, nextBudgetUsd, type Purse } from "./pool_resume.ts";
import type { Question, Task } from "./shapes.ts";

/** More than this cannot be read and approved with any care. */
export const PLANNED_TASKS_MAX = 100;
export const OPEN_PLANS_MAX = 20;
export const PLANNER_QUESTIONS_MAX = 5;

/** One task as the planner or the user writes it. */
export interface DraftTask {
  /** Names it within its plan, through every change. */
  key: string;
  title: string;
  detail: string;
  accept: string[];
  /** Keys of the plan's tasks, or `#ID` for a task that is on the board. */
  after: string[];
  touches: string[];
}

export interface Draft {
  summary: string;
  tasks: DraftTask[];
}

/** `stalled`: the planner has come to rest, or has ended, with nothing proposed. */
export type PlanningState = "planning" | "asking" | "proposed" | "stalled" | "approved" | "dropped";

export interface PlanOutline {
  id: number;
  board: string;
  /** The start of the goal, or the name of its file. */
  title: string;
  state: PlanningState;
  /** The planner's. */
  session: string;
  question: Question | null;
  /** The planner's last words or the cause of its end, if it was asked for a plan or a change and gave none. */
  remark: string | null;
  budgetUsd: number | null;
  /** What its planners have spent. */
  costUsd: number;
  updatedAt: number;
}

/** While a plan is open, its tasks are those that await approval. Afterwards they are those that were approved. */
export interface ProposedPlan extends PlanOutline, Draft {
  tasks: (DraftTask & Pick<Task, "id" | "phase"> & { afterIds: number[] })[];
  /** Changes whenever the summary or the tasks do. */
  version: string;
}

export function isDecided({ state }: Pick<PlanOutline, "state">): boolean {
  return state === "approved" || state === "dropped";
}

/** The words after `roost plan` that have the planner go on. */
export function changeCommand(plan: Purse & Pick<PlanOutline, "id">): string {
  return `change ${plan.id} TEXT${isBudgetSpent(plan) ? ` --budget ${nextBudgetUsd(plan)}` : ""}`;
}

/** The plan without what only the board knows. */
export function draftOf({ summary, tasks }: Draft): Draft {
  const drafts = tasks.map(({ key, title, detail, accept, after, touches }) => (
    { key, title, detail, accept, after, touches }
  ));
  return { summary, tasks: drafts };
}

/** The `options` by which the daemon tells a keeper that its agent is a planner, whose prompt is the goal. */
export type PlannerOptions = { role: "planner"; file?: string; purse?: Purse };

export function plannerOptionsOf({ agent }: Launch): PlannerOptions | undefined {
  return agent?.options?.role === "planner" ? agent.options as PlannerOptions : undefined;
}
