import type { PhaseCounts } from "../../../protocol/shapes.ts";
import type { PoolRow } from "../../pools/schema.ts";

/** The work that is asked about: a board's, or one pool's part of it. */
export interface Scope {
  board: number;
  pool: PoolRow | undefined;
  label: string | undefined;
  counts: PhaseCounts;
  /** The tasks that the user holds, if nobody else holds any. Nothing is then under way. Undefined if something is. */
  heldByUser: number[] | undefined;
  /** The running pools that are asked about. */
  running: PoolRow[];
}

/** How much of a cause or a question goes into a stall's one line. */
export const CAUSE_MAX = 200;
