import { PRIORITIES } from "../../../protocol/shapes.ts";
import type { Stall } from "../../../protocol/stalls.ts";
import { countsOf, idsIn } from "../../board/lists.ts";
import { USER } from "../../feed/actor.ts";
import type { PoolRow } from "../../pools/schema.ts";
import type { Subjects } from "../subjects.ts";
import { boardStalls } from "./board_stalls.ts";
import { heldPools, unattendedTasks } from "./pool_stalls.ts";
import type { Scope } from "./scope.ts";
import { sessionStalls } from "./session_stalls.ts";

const STALLS_MAX = 10;
/** With more claims than this, they are taken to be no one person's. */
const USER_CLAIMS_MAX = 32;

/**
 * Why work is not moving on a board, or in one of its pools, with the most pressing reason first. It is empty while all
 * is well. Nothing of it is stored, so none can go stale, and its cost follows the fleet and not the board.
 */
export function stallsOf(subjects: Subjects, board: number, pool?: PoolRow): Stall[] {
  const label = pool?.label ?? undefined;
  const running = (pool ? [pool] : subjects.pools.live())
    .filter((row) => row.board === board && row.state === "running");
  const counts = countsOf(subjects.store, [board], label);
  const heldByUser = counts.claimed > USER_CLAIMS_MAX ? undefined : userClaims(subjects, board, label, counts.claimed);
  const scope: Scope = { board, pool, label, running, counts, heldByUser };
  const stalls = [heldPools, sessionStalls, unattendedTasks, boardStalls].flatMap((find) => find(subjects, scope));
  return stalls.filter((stall, index) => !stalls.slice(0, index).some((earlier) => covers(earlier, stall)))
    .slice(0, STALLS_MAX);
}

function userClaims(
  { store }: Subjects,
  board: number,
  label: string | undefined,
  count: number,
): number[] | undefined {
  if (count === 0) return [];
  const ids = idsIn(store, { boards: [board], label }, { phases: ["claimed"], priorities: PRIORITIES }, 0, count);
  const isUsers = (id: number): boolean =>
    store.value("SELECT holderKind AS value FROM tasks WHERE id = ?", id) === USER.kind;
  return ids.every(isUsers) ? ids : undefined;
}

/** Whether `stall` adds nothing: one limit holds several pools, and a pool with a stray label is idle too. */
function covers(earlier: Stall, stall: Stall): boolean {
  if (stall.kind === "empty" || stall.text === earlier.text) return true;
  return stall.kind === "label" && earlier.kind === "label" && stall.pool === undefined;
}
