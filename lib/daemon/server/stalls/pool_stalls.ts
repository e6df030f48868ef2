/** Pools that take no task, and ready tasks that no pool would take. */
import { readConfig } from "../../../platform/config.ts";
import type { Home } from "../../../platform/home.ts";
import { PRESET_NAMES } from "../../../protocol/launch.ts";
import type { Unserved } from "../../../protocol/ops/pools.ts";
import { isBudgetSpent, resumeCommand } from "../../../protocol/pool_resume.ts";
import { shellLine } from "../../../protocol/shell_line.ts";
import type { Stall } from "../../../protocol/stalls.ts";
import { counted, excerpt, oneLine } from "../../../protocol/text.ts";
import { readyFor } from "../../board/chains.ts";
import { countsOf } from "../../board/lists.ts";
import { unservedTasks } from "../../pools/agent_tasks.ts";
import { agentNamesOf, type PoolRow, reviewsMaxOf } from "../../pools/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Subjects } from "../subjects.ts";
import { reviewStall } from "./board_stalls.ts";
import { CAUSE_MAX, type Scope } from "./scope.ts";

const LABELS_NAMED = 5;

export function heldPools(subjects: Subjects, { running }: Scope): Stall[] {
  return running.flatMap((pool) =>
    faultOf(subjects, pool) ?? pauseOf(pool) ?? limitOf(subjects, pool) ?? reviewPileOf(subjects, pool) ?? []
  );
}

function faultOf({ pools, workerFaults }: Subjects, pool: PoolRow): Stall | undefined {
  const fault = pools.workersOf(pool).map((worker) => workerFaults.of(worker)).find(Boolean);
  if (!fault) return undefined;
  const text = `The daemon cannot serve pool ${pool.id}'s workers, which keep trying: ${excerpt(fault, CAUSE_MAX)}`;
  return { kind: "fault", text, next: "roost doctor", pool: pool.id };
}

function pauseOf(pool: PoolRow): Stall | undefined {
  const { id, pausedFor, pausedUntil } = pool;
  if (pausedFor === null) return undefined;
  const [cause, about] = [excerpt(pausedFor, CAUSE_MAX), { pool: id, next: resumeCommand(pool) }];
  return pausedUntil === null
    ? { kind: "paused", text: `Pool ${id} is paused: ${cause}`, ...about }
    : { kind: "limit", text: `Pool ${id} waits out a limit: ${cause}`, until: pausedUntil, ...about };
}

/** The first limit to end of those that hold work up. One that another of the pool's agents makes up for does not. */
function limitOf({ store, pools }: Subjects, pool: PoolRow): Stall | undefined {
  const limits = pools.limits.of(pool).sort((a, b) => a.until - b.until);
  const limit = limits.length === agentNamesOf(pool).length
    ? limits[0]
    : limits.find(({ agent }) => readyFor(store, pool.board, pool.label, agent, 1).length > 0);
  if (!limit) return undefined;
  const text = `${oneLine(limit.agent)} is at a limit: ${excerpt(limit.reason, CAUSE_MAX)}`;
  return { kind: "limit", text, until: limit.until, pool: pool.id, next: resumeCommand(pool) };
}

function reviewPileOf(subjects: Subjects, pool: PoolRow): Stall | undefined {
  const { review, ready } = subjects.pools.countsOf(pool);
  if (pool.gate === null || ready === 0 || review < reviewsMaxOf(pool)) return undefined;
  const text = `Pool ${pool.id} waits for you to review ${counted(review, "task")}`;
  return { ...reviewStall(subjects, pool.board, pool.label ?? undefined, text), pool: pool.id };
}

export function unattendedTasks(subjects: Subjects, scope: Scope): Stall[] {
  const { store, pools } = subjects;
  const { board, pool, label = null, running } = scope;
  const strays = (pool ? [pool] : running).flatMap((row) => strayLabel(subjects, row));
  const shelved = pool ? [] : pools.shelved(board).reverse().filter((row) => hasTaskToItself(store, row, running));
  const cutShort = shelved.filter(({ state }) => state !== "finished");
  const unserved = unservedTasks(store, board, label, [...pool ? [pool] : cutShort, ...pools.running()]);
  const isExplained = pool !== undefined || cutShort.length > 0;
  return [
    ...strays,
    ...cutShort.map(endedPool),
    ...unserved.map((tasks) => agentStall(subjects.home, tasks)),
    ...isExplained ? [] : noPool(subjects, scope, shelved[0]),
  ];
}

/** Whether an ended pool has a ready task that none of the running ones would take. */
function hasTaskToItself(store: Store, pool: PoolRow, running: PoolRow[]): boolean {
  const covering = running.filter(({ label }) => label === null || label === pool.label);
  const taken = covering.flatMap((other) => [null, ...agentNamesOf(other)]);
  return [null, ...agentNamesOf(pool)].some((agent) =>
    !taken.includes(agent) && readyFor(store, pool.board, pool.label, agent, 1).length > 0
  );
}

/** @param finished A pool that ran out of tasks, and would take some of those that are ready now. */
function noPool(
  { store, pools }: Subjects,
  { board, running, counts, heldByUser }: Scope,
  finished?: PoolRow,
): Stall[] {
  // A session or a script that holds a task may take the next one too.
  if (!heldByUser || running.some((row) => pools.countsOf(row).ready > 0)) return [];
  if (!finished && readyFor(store, board, null, null, 1).length === 0) return [];
  const remedy = finished ? { pool: finished.id, next: resumeCommand(finished) } : { next: "roost work" };
  const ready = `${counted(counts.ready, "task")} ready`;
  if (running.length === 0) return [{ kind: "no-pool", text: `${ready}, and no pool runs`, ...remedy }];
  const labels = [...new Set(running.map(({ label }) => `"${oneLine(label!)}"`))].join(" or ");
  return [{ kind: "label", text: `${ready}, but none has the label ${labels}`, ...remedy }];
}

function agentStall(home: Home, { agent, count, task }: Unserved): Stall {
  const lead = `#${task}${count > 1 ? " and others are" : " is"} for ${agent}`;
  const known = knownAgents(home);
  if (!known || known.includes(agent)) {
    return {
      kind: "agent",
      text: `${lead}, which no pool has`,
      next: shellLine(["roost", "work", "--agent", agent]),
      task,
    };
  }
  const text = oneLine(`${lead}, but the agents are ${known.join(", ")}`);
  return { kind: "agent", text, next: `roost task edit ${task} --agent NAME`, task };
}

/** Undefined while the settings cannot be read, which must not hide the board's status. */
function knownAgents(home: Home): string[] | undefined {
  try {
    return [...new Set([...PRESET_NAMES, ...Object.keys(readConfig(home).agents)])];
  } catch {
    return undefined;
  }
}

function endedPool(pool: PoolRow): Stall {
  const cause = pool.reason === null ? ", and has tasks ready" : `: ${excerpt(pool.reason, CAUSE_MAX)}`;
  const kind = isBudgetSpent(pool) ? "budget" : "no-pool";
  return { kind, text: `Pool ${pool.id} stopped${cause}`, next: resumeCommand(pool), pool: pool.id };
}

/** A label that no task has, in any state, is most likely mistyped, so the board's own labels are named. */
function strayLabel({ store, pools }: Subjects, pool: PoolRow): Stall[] {
  const { id, board, label } = pool;
  if (label === null || Object.values(pools.countsOf(pool)).some(Boolean)) return [];
  const sql = `SELECT DISTINCT label AS value FROM task_counts WHERE board = ? AND label > '' LIMIT ${
    LABELS_NAMED + 1
  }`;
  const known = store.column<string>(sql, board).map((name, index) => index < LABELS_NAMED ? name : "…");
  const others = known.length > 0 ? `; the board has ${known.join(", ")}` : "";
  const next = pool.state === "running" && countsOf(store, [board]).ready > 0
    ? `roost pool stop ${id}`
    : `roost task add TITLE ${shellLine(["--label", oneLine(label)])}`;
  return [{ kind: "label", text: oneLine(`No task has pool ${id}'s label "${label}"${others}`), next, pool: id }];
}
