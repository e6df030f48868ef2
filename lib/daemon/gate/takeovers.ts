import type { Environment } from "../../platform/environment.ts";
import { CHECK_TIMEOUT_MS, type Gate, type Origin } from "../../protocol/gate.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Conversations } from "../pools/conversations.ts";
import type { Entrance } from "./entrance.ts";
import type { Projects } from "./projects.ts";
import type { WorkRecords } from "./work_records.ts";
import { gateOf, type WorkRow } from "./work_row.ts";

const NO_GATE: Gate = { setup: null, checks: [], landing: null, subfolder: "", cache: [], timeoutMs: CHECK_TIMEOUT_MS };

/** Decides where the user works on a task that they have taken, and which gate that work will meet. */
export class Takeovers {
  constructor(
    private readonly records: WorkRecords,
    private readonly entrance: Entrance,
    private readonly projects: Projects,
    private readonly conversations: Conversations,
  ) {}

  /**
   * Gives the task a checkout, unless it has one or is worked in place.
   *
   * @param base The branch for a task that no pool has given one.
   * @param caller Stands in for the pool's origin, whose environment is not kept for a task that lies idle.
   */
  prepare(task: TaskRow, base: string | undefined, caller: Origin & { env: Environment }): void {
    const { records, entrance } = this;
    const found = records.find(task.id);
    let row = found && found.presence !== "none" ? found : entrance.meetGate(task);
    const isUnplaced = task.attempts === 0 && (!row || (row.pool === 0 && !gateOf(row).landing));
    if (isUnplaced && base !== undefined && task.boardPath !== "") row = this.#giveLanding(task, row, base);
    if (!row) return;
    const earlier = row.origin === null ? null : records.origins.findWithEnvironment(row.origin, row.board);
    if (!earlier?.env) {
      const origin = { ...caller, cwd: earlier?.cwd ?? (task.boardPath || caller.cwd) };
      records.update(row, { origin: records.origins.add(row.board, origin) });
    }
    if (gateOf(row).landing && row.presence !== "linked") entrance.giveCheckout(task, row);
  }

  /** Where a task that has no checkout is worked, if that is known. */
  folderOf(task: TaskRow): string | undefined {
    const row = this.records.find(task.id);
    const bookmark = this.conversations.bookmarkOf(task.id);
    return (bookmark?.host ? undefined : bookmark?.cwd) ??
      (row && this.records.origins.find(row.origin, row.board)?.cwd) ?? (task.boardPath || undefined);
  }

  /** Nobody has said that this task may land unread, so it goes to review. */
  #giveLanding(task: TaskRow, found: WorkRow | undefined, base: string): WorkRow {
    const { setup = null, protect, isConfined } = this.projects.termsOf(task.board) ?? {};
    const earlier = found ? gateOf(found) : { ...NO_GATE, setup, protect, isConfined };
    const gate: Gate = { ...earlier, landing: { kind: "branch", base }, checks: [...earlier.checks, { kind: "user" }] };
    const row = this.records.findOrAdd(task);
    this.records.update(row, { gate: JSON.stringify(gate) });
    return row;
  }
}
