import { formatDuration } from "../lib/protocol/duration.ts";
import { oneLine } from "../lib/protocol/text.ts";
import { progressBar } from "../lib/ui/text/pool.ts";
import { bold, dim, green, red } from "../lib/ui/text/style.ts";
import type { Progress } from "./rig.ts";
import type { Outcome } from "./runner.ts";
import type { Budget, Invariant, Metric, Scenario } from "./scenario.ts";

const NO_TASKS = { claimed: 0, review: 0, ready: 0, blocked: 0, failed: 0, done: 0, dropped: 0 };

export function renderProgress(name: string, { step, done = 0, total }: Progress, elapsedMs: number): string {
  const bar = total ? ` ${progressBar({ ...NO_TASKS, done, ready: Math.max(0, total - done) })} ${done}/${total}` : "";
  return `${bold(name)} ${dim(formatDuration(elapsedMs).padStart(5))}  ${step}${bar}`;
}

export function renderOutcome({ name, summary }: Scenario, outcome: Outcome): string {
  const { ok, durationMs, error, invariants, budgets, metrics } = outcome;
  const width = Math.max(0, ...Object.keys(metrics).map((key) => key.length));
  return [
    `${bold(name)} ${ok ? green("passed") : red("FAILED")} in ${formatDuration(durationMs)}  ${dim(summary)}`,
    ...error === undefined ? [] : [`  ${mark(false)} ${oneLine(error)}`],
    ...invariants.flatMap(invariantLines),
    ...budgets.map(budgetLine),
    ...Object.entries(metrics).map(([key, metric]) => `    ${dim(key.padEnd(width))}  ${metricText(metric)}`),
  ].join("\n");
}

export function renderVerdict(
  outcomes: Record<string, Outcome>,
  skipped: Record<string, string>,
  seed: number,
): string {
  const names = Object.keys(outcomes);
  const failed = names.filter((name) => !outcomes[name]!.ok);
  return [
    ...Object.entries(skipped).map(([name, lack]) => `${bold("Skipped")}: ${name}, because ${oneLine(lack)}`),
    failed.length === 0
      ? `${green("Passed")}: ${names.join(", ")} ${dim(`(seed ${seed})`)}`
      : `${red("Failed")}: ${failed.join(", ")}. Add --seed ${seed} to make the same random choices again`,
  ].join("\n");
}

function mark(ok: boolean): string {
  return ok ? green("✓") : red("✗");
}

function invariantLines({ name, ok, violations, violationCount }: Invariant): string[] {
  const more = violationCount > violations.length ? [`and ${violationCount - violations.length} more`] : [];
  return [`  ${mark(ok)} ${name}`, ...[...violations, ...more].map((line) => `      ${oneLine(line)}`)];
}

function budgetLine({ name, ok, value, limit, unit }: Budget): string {
  const measured = value === null ? "no samples" : `${value} ${unit}`;
  return `  ${mark(ok)} ${name}: ${measured} ${dim(`(budget: under ${limit} ${unit})`)}`;
}

function metricText(metric: Metric): string {
  if (metric === null || typeof metric === "number") return String(metric ?? "-");
  return Object.entries(metric).map(([key, value]) => `${dim(key)} ${metricText(value)}`).join("  ");
}
