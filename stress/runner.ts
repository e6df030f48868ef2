import { readFileSync } from "node:fs";
import { exists } from "../lib/platform/home.ts";
import { messageOf } from "../lib/protocol/errors.ts";
import { noFaultLogged, noProcessLeft } from "./checks/daemon.ts";
import { type Progress, Rig } from "./rig.ts";
import { type Findings, invariant, type Scenario, type StressOptions } from "./scenario.ts";

const PROGRESS_EVERY_MS = 100;

export interface Outcome extends Findings {
  ok: boolean;
  durationMs: number;
  /** Why the scenario did not reach its end. */
  error?: string;
}

/** Runs one scenario in a scratch home of its own, which is gone afterwards. A failure is in the outcome and is not thrown. */
export async function runScenario(
  scenario: Scenario,
  options: StressOptions,
  onProgress: (progress: Progress) => void = () => {},
): Promise<Outcome> {
  const startedAt = performance.now();
  const rig = new Rig();
  const ticker = setInterval(() => onProgress(rig.progress), PROGRESS_EVERY_MS);
  let findings: Findings = { invariants: [], budgets: [], metrics: {} };
  let error: string | undefined;
  try {
    findings = await rig.guard(scenario.run(rig, options));
    findings.invariants.push(invariant("no process is left", noProcessLeft(await rig.guard(rig.shutDown()))));
  } catch (thrown) {
    error = `${rig.progress.step}: ${messageOf(thrown)}`;
  } finally {
    clearInterval(ticker);
    const log = exists(rig.home.daemonLog) ? readFileSync(rig.home.daemonLog, "utf8") : "";
    findings.invariants.push(invariant("the daemon logs no fault", noFaultLogged(log)));
    await rig.close();
  }
  const ok = error === undefined && [...findings.invariants, ...findings.budgets].every(({ ok }) => ok);
  return { ok, durationMs: Math.round(performance.now() - startedAt), error, ...findings };
}
