/** What agents spend, as keepers tell it and as users see it. */

/** What a run was for: an attempt at a task, its review, a plan, a session of the user's, or the concierge. */
export type CostKind = "work" | "review" | "plan" | "session" | "concierge";

export const COST_GROUPS = ["task", "agent", "model", "day", "kind"] as const;
export type CostGroup = typeof COST_GROUPS[number];

/** How many of a conversation's earlier totals are kept for its next run. */
export const TOTALS_MAX = 16;

/** All that one process of an agent has spent so far. It holds totals, so telling it twice counts nothing twice. */
export interface Meter {
  id: string;
  agent: string;
  model: string | null;
  conversation: string;
  /** Whether the agent tells the price of each reply as it comes, so that no tokens mean no cost. */
  isLive: boolean;
  tokens: number;
  costUsd: number;
  /** The last figure of an agent that tells the cost of the whole conversation. */
  totalUsd: number | null;
}

/** One run of a worker or an agent on a task. */
export interface RunCost {
  kind: CostKind;
  /** An attempt that is given back leaves its number to the next. */
  attempt: number;
  /** Null for a plain command, and where the agent never started. */
  agent: string | null;
  model: string | null;
  tokens: number;
  /** Null where no price was told. */
  costUsd: number | null;
  startedAt: number;
  endedAt: number | null;
}

export interface CostSum {
  runs: number;
  tokens: number;
  /** The sum of the prices that are known. Null if none is. */
  costUsd: number | null;
  /** The runs whose price is not known, and so not in `costUsd`. */
  unpricedRuns: number;
  /** Of the runs on tasks that have ended. */
  timeMs: number;
}

export interface MergedSum extends CostSum {
  /** The tasks that have landed. Each counts for the agent, the model and the day of its last attempt. */
  merged: number;
  /** All that was spent on tasks, merged or not, for each one that was merged. */
  costPerMergedUsd: number | null;
}

export type TaskCostRow = CostSum & { task: number; title: string; state: string; isMerged: boolean };

/** It has the one field that the sums are grouped by. Null stands for an agent or a model that was not told. */
export type GroupCostRow = MergedSum & Partial<Record<Exclude<CostGroup, "task">, string | null>>;

export interface CostPage {
  rows: TaskCostRow[] | GroupCostRow[];
  /** Pass it back as `before` for the next page of tasks. Null on the last. */
  before: number | null;
  /** Of all pages, with the runs that belong to no task. */
  total: MergedSum;
  /** The planners' runs. */
  planning: CostSum;
  /** The other runs that belong to no task. */
  other: CostSum;
}
