/** Changing and resuming a pool, by the same rules wherever it is asked for. */
import { currentEnvironment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import type { ArgsOf } from "../../protocol/ops/mod.ts";
import type { Pool } from "../../protocol/shapes.ts";
import { amount, type FlagValues, integer, toggle, usageError } from "../text/flags.ts";

export const POOL_CHANGE_FLAGS = {
  jobs: integer("How many workers; those that are too many leave after their attempts", { min: 1, short: "j" }),
  budget: amount("USD", "The most that its agents may spend, counting what they have spent"),
  "no-budget": toggle("Lift its budget"),
};

export type PoolChangeFlags = FlagValues<typeof POOL_CHANGE_FLAGS>;

export async function poolChangesFrom(home: Home, pool: Pool, flags: PoolChangeFlags): Promise<ArgsOf<"pool-set">> {
  const { jobs: workers, budget, "no-budget": isLifted } = flags;
  if (budget && isLifted) throw usageError("Give either --budget or --no-budget, not both");
  if (budget) {
    const [{ agentNamed, noCostMessage }, { readConfig }] = await Promise.all([
      import("../../client/agents/presets.ts"),
      import("../../platform/config.ts"),
    ]);
    const costless = pool.agents.find((name) => !agentNamed(name, readConfig(home).agents).reportsCost);
    if (costless) throw usageError(noCostMessage(costless));
  }
  return { id: pool.id, workers, budgetUsd: isLifted ? null : budget };
}

/** The request that resumes a pool, with this process's environment. */
export async function poolResumeFrom(home: Home, pool: Pool, flags: PoolChangeFlags): Promise<ArgsOf<"pool-resume">> {
  return { ...await poolChangesFrom(home, pool, flags), env: currentEnvironment() };
}
