import { isTerminal } from "../lib/platform/stdio.ts";
import { excerpt } from "../lib/protocol/text.ts";
import { usageError } from "../lib/ui/text/flags.ts";
import { LiveRegion } from "../lib/ui/text/live_region.ts";
import { renderOutcome, renderProgress, renderVerdict } from "./report.ts";
import { type Outcome, runScenario } from "./runner.ts";
import type { Scenario, StressOptions } from "./scenario.ts";
import { SCENARIOS } from "./scenarios/mod.ts";

export interface StressResult {
  ok: boolean;
  seed: number;
  scenarios: Record<string, Outcome>;
}

/**
 * Runs the named scenarios, or the default set, one after another.
 *
 * @param isQuiet Leaves stdout to the caller. Otherwise each report is printed as its scenario ends.
 */
export async function runStress(names: string[], options: StressOptions, isQuiet: boolean): Promise<StressResult> {
  const chosen = names.length > 0 ? new Set(names.map(scenarioNamed)) : SCENARIOS.filter((one) => one.isDefault);
  const region = isQuiet ? undefined : new LiveRegion(isTerminal(1));
  const scenarios: Record<string, Outcome> = {};
  for (const scenario of chosen) {
    const startedAt = performance.now();
    const outcome = scenarios[scenario.name] = await runScenario(
      scenario,
      options,
      (progress) => region?.show([renderProgress(scenario.name, progress, performance.now() - startedAt)]),
    );
    region?.print(`${renderOutcome(scenario, outcome)}\n`);
  }
  region?.close();
  region?.print(renderVerdict(scenarios, options.seed));
  return { ok: Object.values(scenarios).every(({ ok }) => ok), seed: options.seed, scenarios };
}

function scenarioNamed(typed: string): Scenario {
  const scenario = SCENARIOS.find(({ name }) => name === typed.toLowerCase());
  if (scenario) return scenario;
  const known = SCENARIOS.map(({ name }) => name).join(", ");
  throw usageError(`There is no scenario "${excerpt(typed, 40)}". Choose from ${known}`);
}
