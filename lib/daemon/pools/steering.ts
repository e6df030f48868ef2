/** What the user may change of a pool once it has started. */
import { exists } from "../../platform/home.ts";
import { RoostError } from "../../protocol/errors.ts";
import { isBudgetSpent, resumeCommand } from "../../protocol/pool_resume.ts";
import { counted } from "../../protocol/text.ts";
import type { Actor } from "../feed/actor.ts";
import type { Pools } from "./pools.ts";
import { gateTermsOf, launchTermsOf, type PoolRow } from "./schema.ts";

/** As good as no budget, and still a number that JSON can carry. */
const ENDLESS_USD = 1e9;

export interface PoolChanges {
  workers?: number;
  /** Null lifts the budget. */
  budgetUsd?: number | null;
}

/** Ends no attempt. A pool that is not running keeps the changes for when it is resumed. */
export function setPool(pools: Pools, actor: Actor, pool: PoolRow, { workers, budgetUsd }: PoolChanges): void {
  const hasAgentReviewer = gateTermsOf(pool)?.reviewers?.some((reviewer) => "agent" in reviewer);
  if (budgetUsd && launchTermsOf(pool)?.command && !hasAgentReviewer) {
    throw new RoostError("bad_request", `Pool ${pool.id} runs a plain command, which reports no cost`);
  }
  if (budgetUsd && budgetUsd <= pool.costUsd) {
    const spent = `Pool ${pool.id} has spent ${Number(pool.costUsd.toFixed(4))} USD already`;
    throw new RoostError("conflict", `${spent}, and a budget counts all of that. Give a larger one`);
  }
  const told = [
    workers !== undefined && counted(workers, "worker"),
    budgetUsd !== undefined && (budgetUsd === null ? "no budget" : `a budget of ${budgetUsd} USD`),
  ].filter(Boolean);
  if (told.length === 0) return;
  const changes = { workers: workers ?? pool.workers, budgetUsd: budgetUsd === undefined ? pool.budgetUsd : budgetUsd };
  if (pool.budgetUsd !== null && budgetUsd !== undefined) {
    pools.crew.raiseBudgets(pool, budgetUsd === null ? ENDLESS_USD : budgetUsd - pool.budgetUsd);
  }
  // The notice of a spent budget names a resume that would now lower it again.
  if (isBudgetSpent(pool) && budgetUsd !== undefined) pools.notices.dismissRestOf(pool.id);
  pools.save(pool, changes, "set", actor, told.join(", "));
  if (workers !== undefined && pool.state === "running") pools.restaff(actor, pool);
}

/**
 * Has the pool take tasks again, whatever had stopped it.
 *
 * @param env For a pool that is no longer running, which has kept no environment. A running one keeps its own.
 */
export function resumePool(pools: Pools, actor: Actor, pool: PoolRow, env: Record<string, string>): void {
  if (isBudgetSpent(pool)) {
    const advice = `Give it more: \`${resumeCommand(pool)}\``;
    throw new RoostError("conflict", `Pool ${pool.id} has spent its budget of ${pool.budgetUsd} USD. ${advice}`);
  }
  if (pool.state === "running") return pools.resume(actor, pool);
  const terms = launchTermsOf(pool);
  if (!terms) {
    const advice = "`roost work` starts another";
    throw new RoostError("conflict", `Pool ${pool.id} ended under an earlier release, which kept no terms. ${advice}`);
  }
  if (!exists(terms.cwd)) {
    const advice = "If its repository has moved, resume it from the new place";
    throw new RoostError("conflict", `Pool ${pool.id} ran in ${terms.cwd}, which is gone. ${advice}`);
  }
  pools.revive(actor, pool, { ...terms, env: "PWD" in env ? { ...env, PWD: terms.cwd } : env });
}
