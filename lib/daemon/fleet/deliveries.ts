import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import { DELIVERIES_MAX } from "../../protocol/limits.ts";
import type { Delivery, MessageStatus } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import { type SessionRow, takesMessages } from "./session_row.ts";
import { type Sessions, sessionTopic } from "./sessions.ts";

/** Signalled when the delivery is acknowledged. */
export const deliveryTopic = (id: number): string => `delivery:${id}`;

/** Stands in the place of a session for a message that waits for whoever works the task. */
export const taskAddress = (task: number): string => `#${task}`;

/** The task that an address names, if it is no session's. */
export function addressedTask(address: string): number | undefined {
  return /^#\d{1,15}$/.test(address) ? Number(address.slice(1)) : undefined;
}

const QUEUED = "session = ? AND deliveredAt IS NULL";

/** Receipts are kept for this many later deliveries, so that a sender can ask about its message. */
const RECEIPTS_KEPT = 100_000;

export interface NewDelivery {
  kind: Delivery["kind"];
  text: string;
  task?: number | null;
  /** The question that this answers. */
  question?: number;
  /** The entry of the task's history that this tells of. */
  entry?: number;
}

type Recipient = Pick<SessionRow, "id" | "name" | "board">;

interface DeliveryRow {
  id: number;
  session: string;
  kind: Delivery["kind"];
  sender: string;
  senderSession: string | null;
  fromUser: number;
  task: number | null;
  question: number | null;
  entry: number | null;
  at: number;
  deliveredAt: number | null;
  text: string;
}

/** Each session's durable, ordered queue of what it is to be told. An entry stays until the session acknowledges it. */
export class Deliveries {
  readonly #store: Store;

  /** @param onQueued Told, after the commit, of each session that has a new delivery. */
  constructor(private readonly sessions: Sessions, private readonly onQueued: (session: string) => void) {
    this.#store = sessions.store;
  }

  sessionEnded(row: SessionRow): void {
    this.tellWatchers(row);
    this.#store.run("DELETE FROM watches WHERE watcher = ?", row.id);
  }

  sessionRemoved({ id }: SessionRow): void {
    this.#store.run("DELETE FROM deliveries WHERE session = ? AND deliveredAt IS NULL", id);
  }

  /** Refuses a session that cannot be told anything. */
  requireReachable(to: SessionRow): void {
    const name = oneLine(to.name);
    if (!takesMessages(to)) {
      const cause = 'Agents take them, and so does a program that declares the capability "messages"';
      throw new RoostError("unsupported", `${name} takes no messages. ${cause}`);
    }
    if (to.endedAt !== null) {
      throw new RoostError("conflict", `${name} has ended. \`roost respawn ${to.id}\` restarts it`);
    }
  }

  send(from: Actor, to: SessionRow, delivery: NewDelivery): MessageStatus {
    this.requireReachable(to);
    if (this.queuedCount(to.id) >= DELIVERIES_MAX) {
      throw new RoostError(
        "limit",
        `${oneLine(to.name)} has ${DELIVERIES_MAX} unread messages. Wait until it reads them`,
      );
    }
    return this.enqueue(from, to, delivery);
  }

  /** Queues with no check, for what must not be refused. */
  enqueue(from: Actor, to: Recipient, { kind, text, task = null, question, entry }: NewDelivery): MessageStatus {
    const id = this.#store.insert(
      `INSERT INTO deliveries (session, kind, sender, senderSession, fromUser, task, question, entry, at, text)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[to.id, kind, from.name, sessionIdOf(from), Number(from.kind === "user"), task, question ?? null],
      ...[entry ?? null, this.#store.now(), text],
    );
    this.#store.run("DELETE FROM deliveries WHERE id = ? AND deliveredAt IS NOT NULL", id - RECEIPTS_KEPT);
    // All else is in the feed already, as what it is.
    const isNews = (kind === "message" || kind === "reply" || kind === "notice") && entry === undefined;
    if (isNews) this.#announce(to, kind, from.name, text);
    this.#store.afterCommit(() => this.onQueued(to.id));
    return { id, to: to.id, state: "queued" };
  }

  queuedCount(session: string): number {
    return this.#store.value(
      "SELECT count(*) AS value FROM deliveries WHERE session = ? AND deliveredAt IS NULL",
      session,
    )!;
  }

  /** What waits at an address, the oldest first. */
  unreadAt(address: string): Pick<DeliveryRow, "kind" | "fromUser" | "text">[] {
    return this.#store.all(`SELECT kind, fromUser, text FROM deliveries WHERE ${QUEUED} ORDER BY id`, address);
  }

  /** Whether a session has nothing to do. One that has unread messages, or is about to be restarted, has. */
  isAtRest({ id, state, restartAt, stopping }: SessionRow): boolean {
    return state === "idle" && restartAt === null && stopping === null && this.queuedCount(id) === 0;
  }

  /** The oldest delivery to push after `afterId`. All else for the concierge rides in a digest, within its budgets. */
  nextQueued(session: string, afterId: number): Delivery | undefined {
    const sql = `SELECT * FROM deliveries WHERE session = ? AND deliveredAt IS NULL AND id > ?
      AND (kind = 'digest' OR (SELECT role FROM sessions WHERE sessions.id = session) IS NULL) ORDER BY id LIMIT 1`;
    const row = this.#store.get<DeliveryRow>(sql, session, afterId);
    if (!row) return undefined;
    const { id, kind, sender, senderSession, fromUser, text, task, at } = row;
    return { id, kind, from: oneLine(sender), fromSession: senderSession, fromUser: fromUser === 1, text, task, at };
  }

  /** Repeating it is harmless. Returns the question that the delivery answered, if any. */
  acknowledge(to: SessionRow, id: number): number | null {
    const row = this.#store.get<DeliveryRow>("SELECT * FROM deliveries WHERE id = ? AND session = ?", id, to.id);
    if (!row) throw new RoostError("not_found", `This session has no delivery ${id}`);
    if (row.deliveredAt !== null) return null;
    this.#store.update("deliveries", row, { deliveredAt: this.#store.now(), text: "" });
    this.#announce(to, "deliver", to.name, `${row.kind} from ${row.sender}`);
    this.#store.signal(deliveryTopic(id));
    if (row.entry !== null) this.markDelivered(row.task!, row.entry, row.entry);
    this.#queueShrank(to);
    return row.question;
  }

  /** The id of the newest delivery to anybody, even if that was taken back. */
  lastId(): number {
    return this.#store.value<number>("SELECT seq AS value FROM sqlite_sequence WHERE name = 'deliveries'") ?? 0;
  }

  /** Gives the session a copy of each message that waits for the task. */
  forward(task: number, session: string): void {
    const columns = "kind, sender, senderSession, fromUser, task, entry, at, text";
    const sql =
      `INSERT INTO deliveries (session, ${columns}) SELECT ?, ${columns} FROM deliveries WHERE ${QUEUED} ORDER BY id`;
    if (this.#store.run(sql, session, taskAddress(task)) > 0) this.#store.afterCommit(() => this.onQueued(session));
  }

  /** Tells the senders of the task's messages, from one entry of its history to another, that those have been read. */
  markDelivered(task: number, first: number, last: number): void {
    const sql = `SELECT id AS value FROM deliveries WHERE ${QUEUED} AND entry BETWEEN ? AND ?`;
    for (const id of this.#store.column<number>(sql, taskAddress(task), first, last)) {
      this.#store.run("UPDATE deliveries SET deliveredAt = ?, text = '' WHERE id = ?", this.#store.now(), id);
      this.#store.signal(deliveryTopic(id));
    }
  }

  /** Takes back the notes and the edits that wait for the task. */
  withdrawAllButMessages(task: number): void {
    this.#store.run(`DELETE FROM deliveries WHERE ${QUEUED} AND kind != 'message'`, taskAddress(task));
  }

  /** Takes back what the session has not read of the task's history. Returns the first such entry, or else Infinity. */
  withdrawEntries(session: string, task: number): number {
    const unread = `FROM deliveries WHERE ${QUEUED} AND task = ? AND entry IS NOT NULL`;
    const first = this.#store.value<number>(`SELECT min(entry) AS value ${unread}`, session, task);
    if (!first) return Infinity;
    this.#store.run(`DELETE ${unread}`, session, task);
    this.#queueShrank(this.sessions.byId(session)!);
    return first;
  }

  /**
   * Empties the session's queue, and has its messages wait for the task.
   *
   * @param keep Puts a message in the task's history, and returns the entry.
   */
  readdress(session: string, task: number, keep: (sender: string, text: string) => number): void {
    for (const row of this.#store.all<DeliveryRow>(`SELECT * FROM deliveries WHERE ${QUEUED} ORDER BY id`, session)) {
      if (row.kind === "message" || row.kind === "reply") {
        const entry = keep(row.sender, row.text);
        this.#store.update("deliveries", row, { session: taskAddress(task), kind: "message", task, entry });
      } else this.#store.run("DELETE FROM deliveries WHERE id = ?", row.id);
    }
  }

  /** Drops the delivery of an answer that has reached its session another way. */
  cancelAnswer(session: string, question: number): void {
    const sql =
      "UPDATE deliveries SET deliveredAt = ?, text = '' WHERE session = ? AND deliveredAt IS NULL AND question = ?";
    if (this.#store.run(sql, this.#store.now(), session, question) > 0) this.#queueShrank(this.sessions.byId(session)!);
  }

  /** The user may ask about any message; a session only about its own. */
  status(actor: Actor, id: number): MessageStatus {
    const row = this.#store.get<DeliveryRow>(
      "SELECT session, senderSession, deliveredAt FROM deliveries WHERE id = ?",
      id,
    );
    if (!row || (actor.kind !== "user" && row.senderSession !== actor.id)) {
      throw new RoostError("not_found", `There is no message ${id} of yours`);
    }
    return { id, to: row.session, state: row.deliveredAt === null ? "queued" : "delivered" };
  }

  /** Has `watcher` told once, when `watched` is next at rest or has ended; at once if it is so already. */
  watch(watcher: SessionRow, watched: SessionRow): void {
    this.requireReachable(watcher);
    this.#store.run("INSERT OR IGNORE INTO watches VALUES (?, ?)", watched.id, watcher.id);
    this.tellWatchers(watched);
  }

  /** An idle session comes to rest when its last message is read. */
  #queueShrank(row: SessionRow): void {
    if (row.state !== "idle") return;
    this.#store.signal(sessionTopic(row.id));
    this.tellWatchers(row);
  }

  /** Does nothing unless the session is at rest or has ended. */
  tellWatchers(watched: SessionRow): void {
    const watchers = this.#store.column<string>("SELECT watcher AS value FROM watches WHERE watched = ?", watched.id);
    if (watchers.length === 0 || (watched.endedAt === null && !this.isAtRest(watched))) return;
    this.#store.run("DELETE FROM watches WHERE watched = ?", watched.id);
    const news = watched.endedAt === null ? "is idle" : `has ended: ${watched.state}`;
    for (const id of watchers) {
      if (this.queuedCount(id) >= DELIVERIES_MAX) continue;
      const text = `The session ${oneLine(watched.name)} (${watched.id}) ${news}`;
      this.enqueue(ROOST, this.sessions.byId(id)!, { kind: "notice", text });
    }
  }

  #announce(to: Recipient, why: Why<"message">, who: string, text: string): void {
    this.sessions.feed.append({ kind: "message", why, who, text, session: to.id, subject: to.name, board: to.board });
  }
}

function sessionIdOf(actor: Actor): string | null {
  return actor.kind === "session" || actor.kind === "concierge" ? actor.id : null;
}
