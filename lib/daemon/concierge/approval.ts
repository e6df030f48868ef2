/** Tasks that the concierge adds without leave to act. They stay blocked, so that no pool runs them, until approved. */
import { RoostError } from "../../protocol/errors.ts";
import { type InboxItem } from "../../protocol/shapes.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import { addTask, type NewTask } from "../board/content.ts";
import type { EventOf } from "../board/task_events.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Actor } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import type { Parts } from "./parts.ts";
import { AWAITS_APPROVAL } from "./schema.ts";
import { loadConcierge } from "./settings.ts";

export const PROPOSALS_MAX = 50;
const PROPOSALS = `FROM tasks INDEXED BY tasks_awaiting_approval WHERE ${AWAITS_APPROVAL}`;
/** A planner's tasks are in the inbox as one plan, and are not the concierge's to drop. */
const OWN_PROPOSALS = `${PROPOSALS} AND NOT EXISTS (SELECT 1 FROM planned_tasks WHERE task = tasks.id)`;

export function countProposals(store: Store): number {
  return store.value(`SELECT count(*) AS value ${PROPOSALS}`)!;
}

/** The first tasks of the board that await approval, whoever proposed them. */
export function proposedOn(store: Store, board: number, limit: number): number[] {
  return store.column(`SELECT id AS value ${PROPOSALS} AND board = ? ORDER BY id LIMIT ?`, board, limit);
}

/** Adds a task for the concierge: at once if it may act, else as a proposal. */
export function addOrPropose(tasks: Tasks, actor: Actor, board: number, task: NewTask): TaskRow {
  if (loadConcierge(tasks.store).act) return addTask(tasks, actor, board, task);
  if (new Proposals(tasks).count() >= PROPOSALS_MAX) {
    throw new RoostError("limit", `${PROPOSALS_MAX} tasks await the user's approval already. Wait, or drop some`);
  }
  const row = addTask(tasks, actor, board, { ...task, isProposed: true });
  tasks.announce(row, { why: "propose", who: actor.name });
  return row;
}

/**
 * Asks the user to drop or release a task, if the concierge may not do so itself. Returns whether it asked. Dropping a
 * proposal needs no leave, since the user never agreed to that task.
 */
export function proposeInstead(
  { store, notices }: Parts,
  row: TaskRow,
  { type, by, reason }: EventOf<"drop"> | EventOf<"release">,
): boolean {
  if (by.kind !== "concierge" || loadConcierge(store).act) return false;
  if (store.get(`SELECT 1 ${OWN_PROPOSALS} AND id = ?`, row.id)) return false;
  const why = reason ? `: ${excerpt(reason, 500)}` : "";
  const text = `It proposes to ${type} task ${row.id} (${
    oneLine(row.title)
  })${why}\nTo agree: roost task ${type} ${row.id}`;
  notices.add(by, { text, task: row.id });
  return true;
}

/** The proposals, as a source of the inbox. */
export class Proposals {
  constructor(private readonly tasks: Tasks) {}

  count(): number {
    return this.tasks.store.value(`SELECT count(*) AS value ${OWN_PROPOSALS}`)!;
  }

  ids(afterId: number, limit: number): number[] {
    return this.tasks.store.column(
      `SELECT id AS value ${OWN_PROPOSALS} AND id > ? ORDER BY id LIMIT ?`,
      afterId,
      limit,
    );
  }

  item(id: number): InboxItem {
    const { title, createdAt: at, detail: text, boardPath: board } = this.tasks.load(id);
    const subject = oneLine(title);
    const unasked = { session: null, pool: null, choices: [], suggestion: null };
    return { kind: "approval", id, at, subject, text, task: id, board, ...unasked };
  }
}
