import { RoostError } from "../../protocol/errors.ts";
import type { MessageStatus } from "../../protocol/shapes.ts";
import { excerpt } from "../../protocol/text.ts";
import { addNote, asksOtherWork } from "../board/content.ts";
import { type Holder, holds, isAtGate, type Status, statusOf } from "../board/status.ts";
import { type TaskRow, termsOf } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import { type Actor, ROOST, USER } from "../feed/actor.ts";
import { type Deliveries, taskAddress } from "../fleet/deliveries.ts";
import type { Notices } from "../fleet/notices.ts";
import { type SessionRow, takesMessages } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";
import { headOf } from "./brief.ts";

type MailKind = "message" | "note" | "edit";

/**
 * Tells whoever works a task of its messages, notes and edits. All three are in the task's history first, and a delivery
 * is only the quick way to the present holder. So what a holder leaves unread is withdrawn, and the next brief has it.
 */
export class TaskMail {
  constructor(
    private readonly tasks: Tasks,
    private readonly sessions: Sessions,
    private readonly deliveries: Deliveries,
    private readonly notices: Notices,
  ) {}

  /** The session that works the task, if it takes messages. */
  listenerOf(row: TaskRow): SessionRow | undefined {
    const holder = sessionAt(statusOf(row));
    const session = holder && this.sessions.byId(holder.id);
    return session && takesMessages(session) ? session : undefined;
  }

  /** The message counts as queued until somebody who works the task has it. */
  send(from: Actor, row: TaskRow, text: string): MessageStatus {
    requireUnfinished(row);
    addNote(this.tasks, from.name, row, text);
    const status = this.#keepUntilRead(from, row, "message", text);
    this.#tell(from, row, "message", text);
    return { ...status, caveat: this.#caveatOf(row) };
  }

  /** Whether a message, a note or an edit has come that nobody who worked the task has read. */
  hasUnread(task: number): boolean {
    return this.deliveries.queuedCount(taskAddress(task)) > 0;
  }

  /** Tells the user of the edits, and of their messages and notes, that a task which is now done had nobody to read. */
  tellOfUnread({ id }: TaskRow): void {
    const unread = this.deliveries.unreadAt(taskAddress(id));
    if (unread.some(({ kind }) => kind === "edit")) {
      const text = `Task ${id} is done as it read before its last edit, which no worker saw. ` +
        `\`roost task reopen ${id}\` has it worked as it reads now`;
      this.notices.add(ROOST, { task: id, text });
    }
    const words = unread.filter(({ kind, fromUser }) => kind !== "edit" && fromUser);
    const last = words.at(-1);
    if (!last) return;
    const what = words.length === 1 ? `your ${last.kind}` : `${words.length} messages of yours. The last`;
    this.notices.add(ROOST, {
      task: id,
      text: `Task ${id} is done, and nobody read ${what}: ${excerpt(last.text, 300)}`,
    });
  }

  /** Why the task may be done before its worker reads an edit that is made now. */
  caveatOfEdit(row: TaskRow): string | undefined {
    return holds(USER, statusOf(row)) ? undefined : this.#caveatOf(row, "the edit");
  }

  /** Why the task may be done before anybody reads a message that is sent now. */
  #caveatOf(row: TaskRow, what: string = "this"): string | undefined {
    const [{ id }, status] = [row, statusOf(row)];
    if (status.stage === "review") {
      return `Task ${id} is in review, so ${what} is read only after \`roost task back ${id} NOTE\``;
    }
    const isHandedIn = isAtGate(status) || (status.stage === "working" && status.submission !== null);
    const isDeaf = (status.stage === "held" || status.stage === "working") && !this.listenerOf(row);
    if (!isHandedIn && !isDeaf) return undefined;
    const cause = isHandedIn ? "has been handed in" : "has a holder that takes no messages";
    return `Task ${id} ${cause}, so it may be done before ${what} is read. \`roost task release ${id}\` takes it back`;
  }

  /** Call it right after the note was added. */
  noted(by: Actor, row: TaskRow, text: string): void {
    if (isInOtherHands(by, row)) this.#keepUntilRead(by, row, "note", text);
    this.#tell(by, row, "note", text);
  }

  /** Call it right after the edit was saved. Gives the edit's caveat, if it asks for other work. */
  edited(by: Actor, before: TaskRow, row: TaskRow): string | undefined {
    if (headOf(before) === headOf(row)) return undefined;
    this.#tell(by, row, "edit", headOf(row));
    if (!asksOtherWork(before, { title: row.title, detail: row.detail, accept: termsOf(row).accept ?? [] })) {
      return undefined;
    }
    if (isInOtherHands(by, row)) this.#keepUntilRead(by, row, "edit", headOf(row));
    return this.caveatOfEdit(row);
  }

  /**
   * Follows a move of the life cycle. If a session has ceased to work the task, this gives the first entry of the history
   * that it had not read.
   */
  moved(row: TaskRow, before: Status, after: Status): number | undefined {
    const [left, came] = [sessionAt(before), sessionAt(after)];
    if (left && came && holds(left, after)) return undefined;
    // Whoever claims or takes a task reads it as it is by then. A first claim, the busiest move, is spared the query.
    const isPickedUp = after.stage !== before.stage && (after.stage === "taken" || after.stage === "held");
    if (isPickedUp && row.historyCount > 1) this.deliveries.withdrawAllButMessages(row.id);
    if (came && after.stage === "held") {
      const listener = this.listenerOf(row);
      if (listener) this.deliveries.forward(row.id, listener.id);
    }
    if (!left) return undefined;
    const unread = Math.min(row.lastHistory!, this.deliveries.withdrawEntries(left.id, row.id));
    if (before.stage === "working") this.giveToTask(left.id, row);
    else if (after.stage === "taken") this.#tellOfTakeover(left.id, row);
    return unread;
  }

  /** Makes a worker's unread messages the task's. Its other deliveries were for an agent that is gone, and are dropped. */
  giveToTask(worker: string, row: TaskRow): void {
    this.deliveries.readdress(worker, row.id, (who, text) => {
      return this.tasks.save(row, {}, { why: "note", who, text }).lastHistory!;
    });
  }

  /** A worker has been given a brief that has the task's history up to `entry`. */
  briefed(task: number, entry: number): void {
    this.deliveries.markDelivered(task, 0, entry);
  }

  /** A worker's agent is stopped, but a session that claimed the task by itself goes on running. */
  #tellOfTakeover(holder: string, { id: task }: TaskRow): void {
    const to = this.sessions.byId(holder);
    const text = `The user has taken task ${task} over. Stop working on it`;
    if (to && takesMessages(to)) this.deliveries.enqueue(ROOST, to, { kind: "notice", text, task });
  }

  #keepUntilRead(from: Actor, row: TaskRow, kind: MailKind, text: string): MessageStatus {
    const to = { id: taskAddress(row.id), name: "", board: row.boardPath };
    return this.deliveries.enqueue(from, to, { kind, text, task: row.id, entry: row.lastHistory! });
  }

  #tell(from: Actor, row: TaskRow, kind: MailKind, text: string): void {
    const to = this.listenerOf(row);
    if (!to || (holds(from, statusOf(row)) && kind !== "message")) return;
    this.deliveries.enqueue(from, to, { kind, text, task: row.id, entry: row.lastHistory! });
  }
}

export function requireUnfinished({ id, state }: TaskRow): void {
  if (state !== "done" && state !== "dropped") return;
  throw new RoostError("conflict", `Task ${id} is ${state}, so nobody will read a message for it`);
}

/** Whether work is under way that began without what `by` now has to say. */
function isInOtherHands(by: Actor, row: TaskRow): boolean {
  return row.state === "claimed" && !holds(by, statusOf(row));
}

function sessionAt(status: Status): Holder | undefined {
  const isAtWork = status.stage === "held" || status.stage === "working";
  return isAtWork && status.holder.kind === "session" ? status.holder : undefined;
}
