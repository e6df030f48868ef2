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
  /** The scenarios of the default set that this machine cannot run, each with the reason. */
  skipped: Record<string, string>;
}

/**
 * Runs the named scenarios, or the default set, one after another.
 *
 * @param isQuiet Leaves stdout to the caller. Otherwise each report is printed as its scenario ends.
 */
export async function runStress(names: string[], options: StressOptions, isQuiet: boolean): Promise<StressResult> {
  const { chosen, skipped } = await chooseScenarios(names);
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
  region?.print(renderVerdict(scenarios, skipped, options.seed));
  return { ok: Object.values(scenarios).every(({ ok }) => ok), seed: options.seed, scenarios, skipped };
}

/** A scenario that this machine cannot run is left out of the default set, and refused if it is named. */
export async function chooseScenarios(
  names: string[],
): Promise<{ chosen: Scenario[] } & Pick<StressResult, "skipped">> {
  const wanted = names.length > 0 ? new Set(names.map(scenarioNamed)) : SCENARIOS.filter((one) => one.isDefault);
  const chosen: Scenario[] = [];
  const skipped: Record<string, string> = {};
  for (const scenario of wanted) {
    const lack = await scenario.lack?.();
    if (lack === undefined) chosen.push(scenario);
    else if (names.length > 0) throw usageError(`The scenario "${scenario.name}" cannot run: ${lack}`);
    else skipped[scenario.name] = lack;
  }
  return { chosen, skipped };
}

function scenarioNamed(typed: string): Scenario {
  const scenario = SCENARIOS.find(({ name }) => name === typed.toLowerCase());
  if (scenario) return scenario;
  const known = SCENARIOS.map(({ name }) => name).join(", ");
  throw usageError(`There is no scenario "${excerpt(typed, 40)}". Choose from ${known}`);
}
