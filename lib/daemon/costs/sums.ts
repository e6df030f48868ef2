/** Reads the ledger: one task's runs, and sums by task, agent, model or day. */
import type { CostGroup, CostPage, CostSum, MergedSum, RunCost, TaskCostRow } from "../../protocol/costs.ts";
import { PAGE_MAX_ITEMS } from "../../protocol/limits.ts";
import { oneLine } from "../../protocol/text.ts";
import { phaseOf } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Store } from "../store/store.ts";
import { type CostRow, WITHOUT_TASK } from "./cost_row.ts";

/** The latest runs that `task show` lists. Its sum has them all. */
const RUNS_SHOWN = 50;

const SUMS_OF_RUNS = `count(*) AS runs, total(tokens) AS tokens, total(costUsd) AS costUsd,
  total(NOT isPriced) AS unpricedRuns, total(endedAt - startedAt) AS timeMs, total(merged) AS merged`;
const SUMS_OF_DAYS = `total(runs) AS runs, total(tokens) AS tokens, total(costUsd) AS costUsd,
  total(unpricedRuns) AS unpricedRuns, total(timeMs) AS timeMs, total(merged) AS merged,
  total(costUsd) FILTER (WHERE NOT ${WITHOUT_TASK}) AS onTasksUsd,
  total(runs - unpricedRuns) FILTER (WHERE NOT ${WITHOUT_TASK}) AS pricedOnTasks`;

type RunSums = Record<keyof CostSum | "merged", number>;
type DaySums = RunSums & Record<"onTasksUsd" | "pricedOnTasks", number>;

/** Without the noise in the last digits that adding prices leaves. */
function rounded(usd: number): number {
  return Math.max(0, Number(usd.toFixed(9)));
}

function sumOf({ runs, tokens, costUsd, unpricedRuns, timeMs }: RunSums): CostSum {
  return { runs, tokens, costUsd: runs > unpricedRuns ? rounded(costUsd) : null, unpricedRuns, timeMs };
}

function mergedSumOf(sums: DaySums): MergedSum {
  const { merged, onTasksUsd, pricedOnTasks } = sums;
  return { ...sumOf(sums), merged, costPerMergedUsd: merged && pricedOnTasks ? rounded(onTasksUsd / merged) : null };
}

export function costsOfTask(store: Store, task: number): { runs: RunCost[]; spent: CostSum } {
  const rows = store.all<CostRow>(`SELECT * FROM costs WHERE task = ? ORDER BY id DESC LIMIT ${RUNS_SHOWN}`, task);
  const runs = rows.reverse().map(({ kind, attempt, agent, model, tokens, costUsd, isPriced, startedAt, endedAt }) => (
    { kind, attempt: attempt!, agent, model, tokens, costUsd: isPriced ? rounded(costUsd) : null, startedAt, endedAt }
  ));
  return {
    runs,
    spent: sumOf(store.get(`SELECT ${SUMS_OF_RUNS} FROM costs WHERE task = ? AND day IS NOT NULL`, task)!),
  };
}

export interface CostQuery {
  /** Undefined for every board. */
  board: number | undefined;
  by: CostGroup;
  limit?: number;
  before?: number;
}

export function sumCosts(tasks: Tasks, query: CostQuery): CostPage {
  const { store } = tasks;
  const { board, by } = query;
  const [scope, ...values]: [string, ...number[]] = board === undefined ? ["TRUE"] : ["board = ?", board];
  const days = `FROM cost_days WHERE ${scope} AND runs > 0`;
  const total = mergedSumOf(store.get(`SELECT ${SUMS_OF_DAYS} ${days}`, ...values)!);
  const sumWhere = (test: string): CostSum =>
    sumOf(store.get(`SELECT ${SUMS_OF_DAYS} ${days} AND ${test}`, ...values)!);
  const [planning, other] = [sumWhere("kind = 'plan'"), sumWhere(`${WITHOUT_TASK} AND kind != 'plan'`)];
  if (by === "task") return { ...taskPage(tasks, scope, values, query), total, planning, other };
  const order = by === "day" ? "name DESC" : "costUsd DESC, tokens DESC, name";
  const sql = `SELECT ${by} AS name, ${SUMS_OF_DAYS} ${days} GROUP BY name ORDER BY ${order} LIMIT ?`;
  const rows = store.all<DaySums & { name: string }>(sql, ...values, query.limit ?? -1)
    .map((sums) => ({ [by]: sums.name || null, ...mergedSumOf(sums) }));
  return { rows, before: null, total, planning, other };
}

function taskPage(tasks: Tasks, scope: string, values: number[], query: CostQuery): Pick<CostPage, "rows" | "before"> {
  const limit = Math.min(query.limit ?? Infinity, PAGE_MAX_ITEMS);
  const sql = `SELECT task, ${SUMS_OF_RUNS} FROM costs WHERE ${scope} AND task < ? AND day IS NOT NULL
    GROUP BY task ORDER BY task DESC LIMIT ?`;
  const found = tasks.store.all<RunSums & { task: number }>(
    sql,
    ...values,
    query.before ?? Number.MAX_SAFE_INTEGER,
    limit + 1,
  );
  const rows = found.slice(0, limit).map((sums): TaskCostRow => {
    const task = tasks.loadBrief(sums.task);
    const isMerged = sums.merged > 0 && task.state === "done";
    return { task: task.id, title: oneLine(task.title), state: phaseOf(task), isMerged, ...sumOf(sums) };
  });
  return { rows, before: found.length > limit ? rows.at(-1)!.task : null };
}
