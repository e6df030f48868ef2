import type { CostKind } from "../../protocol/costs.ts";

/** One run on a task, or one day of a session. It outlives the session and the pool. */
export interface CostRow {
  id: number;
  board: number;
  kind: CostKind;
  session: string;
  task: number | null;
  attempt: number | null;
  /** Names the `Meter` that feeds it. */
  meter: string | null;
  agent: string | null;
  model: string | null;
  conversation: string | null;
  tokens: number;
  costUsd: number;
  totalUsd: number | null;
  /** Whether `costUsd` is a price that the agent told, and not only the absence of one. */
  isPriced: number;
  /** How often the task has landed with this as its last attempt. */
  merged: number;
  /** The local date on which it began. Null while it has had no agent and spent nothing, and so is in no sum. */
  day: string | null;
  startedAt: number;
  endedAt: number | null;
}

/** The kinds of run that belong to no task, as SQL. */
export const WITHOUT_TASK = "kind IN ('plan', 'session', 'concierge')";

/** Such as `2027-01-31`, in local time. */
export function dayOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
