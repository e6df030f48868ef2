/** Pools that take no task, and ready tasks that no pool would take. */
import { isBudgetSpent, resumeCommand } from "../../../protocol/pool_resume.ts";
import { shellLine } from "../../../protocol/shell_line.ts";
import type { Stall } from "../../../protocol/stalls.ts";
import { counted, excerpt, oneLine } from "../../../protocol/text.ts";
import { countsOf } from "../../board/lists.ts";
import { type PoolRow, reviewsMaxOf } from "../../pools/schema.ts";
import type { Subjects } from "../subjects.ts";
import { reviewStall } from "./board_stalls.ts";
import { CAUSE_MAX, type Scope } from "./scope.ts";

const LABELS_NAMED = 5;

export function heldPools(subjects: Subjects, { running }: Scope): Stall[] {
  return running.flatMap((pool): Stall | [] => {
    const { id, pausedFor, pausedUntil } = pool;
    const about = { pool: id, next: resumeCommand(pool) };
    if (pausedFor !== null) {
      const cause = excerpt(pausedFor, CAUSE_MAX);
      return pausedUntil === null
        ? { kind: "paused", text: `Pool ${id} is paused: ${cause}`, ...about }
        : { kind: "limit", text: `Pool ${id} waits out a limit: ${cause}`, until: pausedUntil, ...about };
    }
    const { review, ready } = subjects.pools.countsOf(pool);
    if (pool.gate === null || ready === 0 || review < reviewsMaxOf(pool)) return [];
    const text = `Pool ${id} waits for you to review ${counted(review, "task")}`;
    return { ...reviewStall(subjects, pool.board, pool.label ?? undefined, text), pool: id };
  });
}

export function unservedTasks(subjects: Subjects, scope: Scope): Stall[] {
  const { pool, running, counts } = scope;
  const strays = (pool ? [pool] : running).flatMap((row) => strayLabel(subjects, row));
  if (pool || counts.ready === 0 || running.some(({ label }) => label === null)) return strays;
  const isServed = ({ label }: PoolRow): boolean => running.some((other) => other.label === label);
  const shelved = subjects.pools.shelved(scope.board).reverse()
    .filter((row) => !isServed(row) && subjects.pools.countsOf(row).ready > 0);
  const cutShort = shelved.filter(({ state }) => state !== "finished");
  if (cutShort.length > 0) return [...strays, ...cutShort.map(endedPool)];
  // Whoever holds a task may take the next one too.
  if (counts.claimed > 0 || running.some((row) => subjects.pools.countsOf(row).ready > 0)) return strays;
  const [last] = shelved;
  const remedy = last ? { pool: last.id, next: resumeCommand(last) } : { next: "roost work" };
  const ready = `${counted(counts.ready, "task")} ready`;
  if (running.length === 0) return [{ kind: "no-pool", text: `${ready}, and no pool runs`, ...remedy }];
  const labels = [...new Set(running.map(({ label }) => `"${oneLine(label!)}"`))].join(" or ");
  return [...strays, { kind: "label", text: `${ready}, but none has the label ${labels}`, ...remedy }];
}

function endedPool(pool: PoolRow): Stall {
  const cause = pool.reason === null ? "" : `: ${excerpt(pool.reason, CAUSE_MAX)}`;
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
