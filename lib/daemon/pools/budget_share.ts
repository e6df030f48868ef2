import type { Store } from "../store/store.ts";
import type { PoolRow } from "./schema.ts";

/** A smaller part of an even split would pay for little more than reading the task, so the worker waits for more. */
const SMALLEST_SHARE = 0.5;

export interface Demand {
  workers: number;
  /** Tasks that could be started now. */
  ready: number;
}

/**
 * What to set aside for an attempt whose cost is known only when it ends: its part of the money that is neither spent
 * nor set aside for another. Undefined if it is to wait, which is never so while no other attempt is under way.
 */
export function shareOfBudget(store: Store, pool: PoolRow, { workers, ready }: Demand): number | undefined {
  const sql = "SELECT count(*) AS busy, total(shareUsd) AS setAsideUsd FROM running_attempts WHERE pool = ?";
  const { busy, setAsideUsd } = store.get<{ busy: number; setAsideUsd: number }>(sql, pool.id)!;
  const leftUsd = pool.budgetUsd! - pool.costUsd;
  const freeUsd = leftUsd - setAsideUsd;
  const smallestUsd = SMALLEST_SHARE * leftUsd / workers;
  if (freeUsd < smallestUsd) return undefined;
  // A pool that watches keeps a part for each idle worker, whose task may come at any time.
  const takers = Math.min(workers - busy, pool.watch ? Infinity : ready);
  return Math.max(freeUsd / takers, smallestUsd);
}
