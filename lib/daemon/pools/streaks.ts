import { excerpt } from "../../protocol/text.ts";
import type { Moves } from "../board/moves.ts";
import { idsOf, type TaskRow } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import { ROOST } from "../feed/actor.ts";
import type { Pools } from "./pools.ts";
import type { PoolRow } from "./schema.ts";

/** When this many tasks in a row end in the same bad way, the fault is taken to be the command's and not theirs. */
const ALIKE_MAX = 5;

/** Notices when a pool's command fails, or changes nothing, for one task after another. */
export class Streaks {
  constructor(private readonly pools: Pools, private readonly tasks: Tasks, private readonly moves: Moves) {}

  succeeded(pool: PoolRow): void {
    if (pool.state !== "running" || (pool.pauses === 0 && pool.failurePattern === null)) return;
    this.tasks.store.update("pools", pool, { pauses: 0, failurePattern: null, failingTasks: "" });
  }

  /** Whether the pool has already stopped over failures like this one, which then is not the task's either. */
  isKnownFault(pool: PoolRow, row: TaskRow, reason: string): boolean {
    return failingOf(pool).size >= ALIKE_MAX && pool.failurePattern === patternOf(reason, row);
  }

  /**
   * Counts `count` failed attempts at a task. At the fifth such task the pool stops, and all get their attempts back, as
   * do those that were still under way and then fail in the same way.
   */
  failed(pool: PoolRow, row: TaskRow, reason: string, count: number): void {
    if (this.isKnownFault(pool, row, reason)) return this.#giveBack(pool, row.id, count);
    if (pool.state !== "running") return;
    const failurePattern = patternOf(reason, row);
    const earlier = failurePattern === pool.failurePattern ? idsOf(pool.failingTasks) : [];
    const failingTasks = [...earlier, ...Array(count).fill(row.id)].join(",");
    this.tasks.store.update("pools", pool, { failurePattern, failingTasks });
    const failing = failingOf(pool);
    if (failing.size < ALIKE_MAX) return;
    for (const [id, attempts] of failing) this.#giveBack(pool, id, attempts.length);
    this.pools.halt(pool, `${failing.size} tasks in a row failed alike: ${excerpt(reason, 300)}`);
  }

  /** @param isSuspect The attempt changed nothing, and did not say that the task needs no change. */
  handedIn(pool: PoolRow, isSuspect: boolean, summary: string): void {
    const emptyAttempts = isSuspect ? pool.emptyAttempts + 1 : 0;
    if (emptyAttempts !== pool.emptyAttempts) this.tasks.store.update("pools", pool, { emptyAttempts });
    if (emptyAttempts < ALIKE_MAX) return;
    const lastWords = excerpt(summary.trim().split("\n").at(-1)!, 200);
    this.pools.pauseForUser(pool, `${emptyAttempts} tasks in a row changed nothing${lastWords && `: ${lastWords}`}`);
  }

  #giveBack(pool: PoolRow, id: number, count: number): void {
    const task = this.tasks.load(id);
    const before = { ...task };
    if (this.moves.apply(task, { type: "refund", by: ROOST, count })) this.pools.count(pool.id, before, -1);
  }
}

function failingOf({ failingTasks }: PoolRow): Map<number, number[]> {
  return Map.groupBy(idsOf(failingTasks), (id) => id);
}

/** A failure's first and last line, less what differs from task to task. */
function patternOf(reason: string, row: TaskRow): string {
  const [first = "", ...rest] = reason.trim().split("\n");
  const [how = "", ...error] = first.split(": ");
  const general = (line: string): string => line.replaceAll(row.title, "").replace(/\d+/g, "");
  return [how, general(error.join(": ")), general(rest.at(-1) ?? "")].map((line) => excerpt(line, 200)).join("\n");
}
