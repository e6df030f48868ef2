/** Facts about tasks, pools and costs in a few words. They have no colour, so that a browser can load them. */
import type { PoolStatus } from "../../protocol/ops/pools.ts";
import { type Overlap, type PhaseCounts, PHASES, type Pool, type Task } from "../../protocol/shapes.ts";
import { counted, excerpt, oneLine } from "../../protocol/text.ts";
import { dollars, idList } from "./text.ts";

/** The one fact that explains a task's state. */
export function standingOf(task: Task): string {
  if (task.taken) return "taken over by you";
  if (task.holder) return `held by ${task.holder}`;
  if (task.phase === "blocked") return `waits on ${task.blockedBy.length > 0 ? idList(task.blockedBy) : task.hold}`;
  if (task.phase === "failed" || task.phase === "dropped") return excerpt(task.reason ?? "", 60);
  return task.phase === "ready" && task.assigned ? `offered to ${task.assigned}` : "";
}

/** Such as `#4 is changing a.ts too`. */
export function overlapsLine(overlaps: Overlap[]): string {
  return oneLine(overlaps.map(({ task, files }) => `#${task} is changing ${files.join(", ")} too`).join("; "));
}

/** The tasks that count towards progress. */
export function totalOf(counts: PhaseCounts): number {
  return PHASES.reduce((sum, phase) => sum + counts[phase], 0) - counts.dropped;
}

/** What the user may change of a pool, such as `4 workers and a budget of $5.00`. */
export function poolTerms({ size, hosts, budgetUsd }: Pool): string {
  return counted(size, "worker") + (hosts.length > 1 ? ` on each of ${hosts.length} hosts` : "") +
    (budgetUsd === null ? "" : ` and a budget of ${dollars(budgetUsd)}`);
}

export function poolSpend({ costUsd, budgetUsd }: Pool): string {
  return budgetUsd !== null ? `${dollars(costUsd)} of ${dollars(budgetUsd)}` : costUsd ? dollars(costUsd) : "";
}

/** Such as `2/4`: the attempts under way, and the workers that it is to have. */
export function poolLoad({ pool, workers }: PoolStatus): string {
  return `${workers.filter(({ job }) => job).length}/${pool.size * (pool.hosts.length || 1)}`;
}

/** Such as `950`, `12.4k` or `3.1M`. */
export function tokenCount(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  const [unit, size] = tokens < 999_950 ? ["k", 1e3] : tokens < 999_950_000 ? ["M", 1e6] : ["B", 1e9];
  return `${(tokens / size).toFixed(1)}${unit}`;
}

/** A price that nobody told is never shown as zero, and a sum that lacks one is marked with `+`. */
export function price(costUsd: number | null, unpricedRuns: number = 0): string {
  return costUsd === null ? "unknown" : `${dollars(costUsd)}${unpricedRuns > 0 ? "+" : ""}`;
}
