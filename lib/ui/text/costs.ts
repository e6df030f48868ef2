import type { CostGroup, CostPage, CostSum, GroupCostRow, RunCost, TaskCostRow } from "../../protocol/costs.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { counted, oneLine } from "../../protocol/text.ts";
import { price, tokenCount } from "./facts.ts";
import { dim } from "./style.ts";
import { type Column, renderTable } from "./table.ts";

/** Such as `$0.42, 81.3k tokens`. Empty if no agent has run. */
export function spentLine({ runs, tokens, costUsd, unpricedRuns }: CostSum): string {
  if (runs === 0) return "";
  const unpriced = costUsd !== null && unpricedRuns > 0
    ? ` and ${counted(unpricedRuns, "run")} at an unknown price`
    : "";
  return `${price(costUsd)}${unpriced}, ${tokenCount(tokens)} tokens`;
}

/** A line for each run, in columns. */
export function runLines(runs: RunCost[]): string {
  const rows = runs.map(({ kind, attempt, agent, model, tokens, costUsd, startedAt, endedAt }) => {
    const isMetered = agent !== null || tokens > 0 || costUsd !== null;
    return [
      kind === "work" ? `attempt ${attempt}` : kind,
      oneLine(agent ?? ""),
      oneLine(model ?? ""),
      isMetered ? `${tokenCount(tokens)} tokens` : "",
      isMetered ? costUsd === null ? "cost unknown" : price(costUsd) : "",
      `${formatDuration((endedAt ?? Date.now()) - startedAt)}${endedAt === null ? " so far" : ""}`,
    ];
  });
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]!.length));
  const cells = (row: string[]): string[] => row.map((cell, column) => cell.padEnd(widthOf(column))).filter(Boolean);
  return rows.map((row) => `  ${cells(row).join("  ").trimEnd()}`).join("\n");
}

const SUM_COLUMNS: Column<CostSum>[] = [
  { title: "RUNS", text: ({ runs }) => String(runs), align: "right" },
  { title: "TOKENS", text: ({ tokens }) => tokenCount(tokens), align: "right" },
  { title: "TIME", text: ({ timeMs }) => timeMs > 0 ? formatDuration(timeMs) : "", align: "right" },
  { title: "COST", text: ({ costUsd, unpricedRuns }) => price(costUsd, unpricedRuns), align: "right" },
];

export function costTable(by: CostGroup, rows: CostPage["rows"]): Promise<string> {
  if (by === "task") {
    return renderTable<TaskCostRow>(rows as TaskCostRow[], [
      { title: "ID", text: ({ task }) => String(task) },
      { title: "STATE", text: ({ state, isMerged }) => isMerged ? "merged" : state },
      ...SUM_COLUMNS,
      { title: "TITLE", text: ({ title }) => title, flexible: true },
    ]);
  }
  return renderTable<GroupCostRow>(rows as GroupCostRow[], [
    { title: by.toUpperCase(), text: (row) => row[by] ?? "unknown", flexible: true },
    ...SUM_COLUMNS,
    { title: "MERGED", text: ({ merged }) => merged > 0 ? String(merged) : "", align: "right" },
    {
      title: "PER MERGE",
      text: ({ merged, costPerMergedUsd, unpricedRuns }) => merged > 0 ? price(costPerMergedUsd, unpricedRuns) : "",
      align: "right",
    },
  ]);
}

export function totalLines({ total, planning, other }: Pick<CostPage, "total" | "planning" | "other">): string {
  if (total.runs === 0) return "No agent has run here yet";
  const each = price(total.costPerMergedUsd, total.unpricedRuns - planning.unpricedRuns - other.unpricedRuns);
  return [
    `In all: ${spentLine(total)}`,
    total.merged > 0 && `For each merged task: ${each} ${dim(`(${total.merged} merged; unmerged work is counted in)`)}`,
    planning.runs > 0 && `Planning: ${spentLine(planning)}`,
    other.runs > 0 && `Sessions on no task: ${spentLine(other)}`,
  ].filter(Boolean).join("\n");
}
