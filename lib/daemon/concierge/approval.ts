/** Tasks that the concierge adds without leave to act. They stay blocked, so that no pool runs them, until approved. */
import { RoostError } from "../../protocol/errors.ts";
import { APPROVAL_HOLD, type InboxItem } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { addTask, type NewTask } from "../board/content.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Actor } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import { AWAITS_APPROVAL } from "./schema.ts";
import { loadConcierge } from "./settings.ts";

export const PROPOSALS_MAX = 50;
const PROPOSALS = `FROM tasks INDEXED BY tasks_awaiting_approval WHERE ${AWAITS_APPROVAL}`;

export function countProposals(store: Store): number {
  return store.value(`SELECT count(*) AS value ${PROPOSALS}`)!;
}

/** Adds a task for the concierge: at once if it may act, else as a proposal. */
export function addOrPropose(tasks: Tasks, actor: Actor, board: number, task: NewTask): TaskRow {
  if (loadConcierge(tasks.store).act) return addTask(tasks, actor, board, task);
  if (countProposals(tasks.store) >= PROPOSALS_MAX) {
    throw new RoostError("limit", `${PROPOSALS_MAX} tasks await the user's approval already. Wait, or drop some`);
  }
  const row = addTask(tasks, actor, board, { ...task, hold: APPROVAL_HOLD });
  tasks.announce(row, { why: "propose", who: actor.name });
  return row;
}

export function approve(tasks: Tasks, actor: Actor, row: TaskRow): TaskRow {
  if (row.hold !== APPROVAL_HOLD) throw new RoostError("conflict", `Task ${row.id} does not await approval`);
  return tasks.save(row, { hold: null }, { why: "approve", who: actor.name });
}

/** An offer would put a proposal before an agent, which is what approval is there to decide. */
export function requireApproved(actor: Actor, row: TaskRow): void {
  if (row.hold !== APPROVAL_HOLD) return;
  throw actor.kind === "concierge"
    ? new RoostError("policy", `Task ${row.id} awaits the user's approval`)
    : new RoostError("blocked", `Task ${row.id} awaits approval. Run \`roost task approve ${row.id}\` first`);
}

/** The proposals, as a source of the inbox. */
export class Proposals {
  constructor(private readonly tasks: Tasks) {}

  count(): number {
    return countProposals(this.tasks.store);
  }

  ids(afterId: number, limit: number): number[] {
    return this.tasks.store.column(`SELECT id AS value ${PROPOSALS} AND id > ? ORDER BY id LIMIT ?`, afterId, limit);
  }

  item(id: number): InboxItem {
    const { title, createdAt: at, detail: text } = this.tasks.load(id);
    const subject = oneLine(title);
    return { kind: "approval", id, at, subject, text, session: null, task: id, choices: [], suggestion: null };
  }
}
