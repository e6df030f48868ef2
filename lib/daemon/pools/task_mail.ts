import { RoostError } from "../../protocol/errors.ts";
import type { MessageStatus } from "../../protocol/shapes.ts";
import { excerpt } from "../../protocol/text.ts";
import { addNote } from "../board/content.ts";
import { type Holder, holds, isAtGate, type Status, statusOf } from "../board/status.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Tasks } from "../board/tasks.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import { type Deliveries, taskAddress } from "../fleet/deliveries.ts";
import type { Notices } from "../fleet/notices.ts";
import { type SessionRow, takesMessages } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";
import { headOf } from "./brief.ts";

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
    const message = { kind: "message", text, task: row.id, entry: row.lastHistory! } as const;
    const status = this.deliveries.enqueue(from, { id: taskAddress(row.id), name: "", board: row.boardPath }, message);
    this.#tell(from, row, "message", text);
    return { ...status, caveat: this.#caveatOf(row) };
  }

  /** Tells the user of their messages that a task, which is now done, had nobody to read. */
  tellOfUnread({ id }: TaskRow): void {
    const unread = this.deliveries.unreadFromUser(taskAddress(id));
    if (unread.length === 0) return;
    const what = unread.length === 1 ? "your message" : `${unread.length} messages of yours. The last`;
    this.notices.add(ROOST, {
      task: id,
      text: `Task ${id} is done, and nobody read ${what}: ${excerpt(unread.at(-1)!, 300)}`,
    });
  }

  /** Why the task may be done before anybody reads a message that is sent now. */
  #caveatOf(row: TaskRow): string | undefined {
    const [{ id }, status] = [row, statusOf(row)];
    if (status.stage === "review") {
      return `Task ${id} is in review, so it is read only after \`roost task back ${id} NOTE\``;
    }
    const isHandedIn = isAtGate(status) || (status.stage === "working" && status.submission !== null);
    const isDeaf = (status.stage === "held" || status.stage === "working") && !this.listenerOf(row);
    if (!isHandedIn && !isDeaf) return undefined;
    const cause = isHandedIn ? "has been handed in" : "has a holder that takes no messages";
    return `Task ${id} ${cause}, so it may be done before this is read. \`roost task release ${id}\` takes it back`;
  }

  /** Call it right after the note was added. */
  noted(by: Actor, row: TaskRow, text: string): void {
    this.#tell(by, row, "note", text);
  }

  /** Call it right after the edit was saved. */
  edited(by: Actor, before: TaskRow, row: TaskRow): void {
    if (headOf(before) !== headOf(row)) this.#tell(by, row, "edit", headOf(row));
  }

  /**
   * Follows a move of the life cycle. If a session has ceased to work the task, this gives the first entry of the history
   * that it had not read.
   */
  moved(row: TaskRow, before: Status, after: Status): number | undefined {
    const [left, came] = [sessionAt(before), sessionAt(after)];
    if (left && came && holds(left, after)) return undefined;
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

  #tell(from: Actor, row: TaskRow, kind: "message" | "note" | "edit", text: string): void {
    const to = this.listenerOf(row);
    if (!to || (holds(from, statusOf(row)) && kind !== "message")) return;
    this.deliveries.enqueue(from, to, { kind, text, task: row.id, entry: row.lastHistory! });
  }
}

export function requireUnfinished({ id, state }: TaskRow): void {
  if (state !== "done" && state !== "dropped") return;
  throw new RoostError("conflict", `Task ${id} is ${state}, so nobody will read a message for it`);
}

function sessionAt(status: Status): Holder | undefined {
  const isAtWork = status.stage === "held" || status.stage === "working";
  return isAtWork && status.holder.kind === "session" ? status.holder : undefined;
}
