import type { Gate, Work } from "../../protocol/launch.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Actor } from "../feed/actor.ts";
import type { PoolRow } from "./schema.ts";

/** What the pools need of whoever keeps tasks' worktrees and gates. */
export interface Gatekeeper {
  /** The gate for the attempt that has just been claimed, if the task or the pool has one. */
  gateFor(row: TaskRow, pool: PoolRow): Gate | null;
  /** Whether the task's holder has said `done` during this attempt. */
  isSubmitted(task: number): boolean;
  /** Moves on a task whose attempt succeeded. False if it has no gate, and so is left to the caller. */
  accept(actor: Actor, row: TaskRow, result: string, work: Work | undefined): boolean;
  /** The attempt's processes are gone. */
  attemptEnded(row: TaskRow): void;
  /** Whether a ready task is to be passed over until work that is under way on its board has ended. */
  mustWait(task: number): boolean;
  queueLength(board: number): number;
  /** Whether any task of the board is being merged or tidied away. */
  isBusy(board: number): boolean;
}
