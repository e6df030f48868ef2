import type { Pool } from "./shapes.ts";

/** What a pool or a plan may spend, and has spent. */
export type Purse = Pick<Pool, "budgetUsd" | "costUsd">;

export function isBudgetSpent({ budgetUsd, costUsd }: Purse): boolean {
  return budgetUsd !== null && costUsd >= budgetUsd;
}

/** A budget that leaves as much to spend as the pool's last one did, in whole cents. */
export function nextBudgetUsd({ budgetUsd, costUsd }: Purse): number {
  return Math.ceil((costUsd + budgetUsd!) * 100) / 100;
}

/** The command that has a paused or ended pool go on. */
export function resumeCommand(pool: Purse & Pick<Pool, "id">): string {
  return `roost pool resume ${pool.id}${isBudgetSpent(pool) ? ` --budget ${nextBudgetUsd(pool)}` : ""}`;
}
