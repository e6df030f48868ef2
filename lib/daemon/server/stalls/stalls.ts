import type { Stall } from "../../../protocol/stalls.ts";
import { countsOf } from "../../board/lists.ts";
import type { PoolRow } from "../../pools/schema.ts";
import type { Subjects } from "../subjects.ts";
import { boardStalls } from "./board_stalls.ts";
import { heldPools, unservedTasks } from "./pool_stalls.ts";
import type { Scope } from "./scope.ts";
import { sessionStalls } from "./session_stalls.ts";

const STALLS_MAX = 10;

/**
 * Why work is not moving on a board, or in one of its pools, with the most pressing reason first. It is empty while all
 * is well. Nothing of it is stored, so none can go stale, and its cost follows the fleet and not the board.
 */
export function stallsOf(subjects: Subjects, board: number, pool?: PoolRow): Stall[] {
  const label = pool?.label ?? undefined;
  const running = (pool ? [pool] : subjects.pools.live())
    .filter((row) => row.board === board && row.state === "running");
  const scope: Scope = { board, pool, label, running, counts: countsOf(subjects.store, [board], label) };
  const stalls = [heldPools, sessionStalls, unservedTasks, boardStalls].flatMap((find) => find(subjects, scope));
  // A full pile of reviews is also all that is left to do, and a label that matches nothing also leaves a pool idle.
  const isRepeated = ({ kind, pool }: Stall, index: number): boolean =>
    index > 0 && pool === undefined &&
    (kind === "empty" || stalls.slice(0, index).some((other) => other.kind === kind));
  return stalls.filter((stall, index) => !isRepeated(stall, index)).slice(0, STALLS_MAX);
}
