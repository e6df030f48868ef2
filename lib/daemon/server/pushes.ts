import { encodePush } from "../../protocol/envelope.ts";
import type { Feed } from "../feed/feed.ts";
import type { Deliveries } from "../fleet/deliveries.ts";
import type { Store } from "../store/store.ts";
import type { Connection } from "./connection.ts";

/** Entries pushed to one subscriber in one turn, so that one catching up does not hold the others back. */
const FEED_BATCH = 256;

interface FeedBatch {
  from: number;
  cursor: number;
  lines: string;
  more: boolean;
}

/**
 * What the daemon sends unasked. Each receiver has a cursor into the store and is sent what follows it whenever it has
 * room, so nothing is pushed before its commit, and catching up is the same as keeping up.
 */
export class Pushes {
  readonly #feedCursors = new Map<Connection, number>();
  /** Of a session's connections that take messages, the newest gets them. */
  readonly #receivers = new Map<string, Connection[]>();
  readonly #standingBy = new WeakSet<Connection>();
  readonly #deliveryCursors = new Map<Connection, { session: string; afterId: number }>();
  /** Subscribers that keep up all want the same batch. */
  #lastBatch: FeedBatch | undefined;
  #isAwaitingCommit = false;

  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly deliveries: Deliveries,
    private readonly attend: (connection: Connection) => void,
  ) {}

  /** Has the subscribers attended to once the current transaction has ended. */
  feedGrew(): void {
    if (this.#isAwaitingCommit) return;
    this.#isAwaitingCommit = true;
    this.store.onOutcome(() => {
      this.#isAwaitingCommit = false;
      this.#lastBatch = undefined;
      for (const connection of this.#feedCursors.keys()) this.attend(connection);
    });
  }

  subscribe(connection: Connection, cursor: number): void {
    if (connection.isClosed) return;
    if (!this.#feedCursors.has(connection)) connection.afterClose.push(() => this.#feedCursors.delete(connection));
    this.#feedCursors.set(connection, cursor);
    connection.identity.wantsPushes = true;
  }

  /** Pushes the session's deliveries on this connection, starting with all that are not acknowledged. */
  receive(connection: Connection, session: string): void {
    this.standBy(connection, session);
    if (!this.#standingBy.delete(connection)) return;
    this.#receivers.set(session, [
      ...this.#receivers.get(session)!.filter((other) => other !== connection),
      connection,
    ]);
  }

  /** Like {@link receive}, but only for as long as no other connection takes the session's deliveries. */
  standBy(connection: Connection, session: string): void {
    if (this.#deliveryCursors.has(connection)) return;
    this.#deliveryCursors.set(connection, { session, afterId: 0 });
    this.#standingBy.add(connection);
    this.#receivers.set(session, [connection, ...this.#receivers.get(session) ?? []]);
    connection.identity.wantsPushes = true;
    connection.afterClose.push(() => {
      this.#deliveryCursors.delete(connection);
      const others = this.#receivers.get(session)!.filter((other) => other !== connection);
      if (others.length > 0) this.#receivers.set(session, others);
      else this.#receivers.delete(session);
      this.attendReceiver(session);
    });
  }

  /** Sends what is due. Call it only between transactions. Returns whether there may be more. */
  pump(connection: Connection): boolean {
    if (connection.isHalfClosed) return false;
    if (connection.isCongested) return true;
    return connection.identity.role === "hub" ? this.#pumpFeed(connection) : this.#pumpDeliveries(connection);
  }

  #pumpFeed(connection: Connection): boolean {
    const from = this.#feedCursors.get(connection);
    if (from === undefined) return false;
    if (this.#lastBatch?.from !== from) {
      const { events, cursor, more } = this.feed.read(from, FEED_BATCH);
      const before = (events[0]?.seq ?? from + 1) - 1;
      const gap = before > from ? encodePush({ event: "gap", cursor: before }) : "";
      const lines = gap + events.map((entry) => encodePush({ event: "feed", entry })).join("");
      this.#lastBatch = { from, cursor, lines, more };
    }
    this.#feedCursors.set(connection, this.#lastBatch.cursor);
    connection.outbox.add(this.#lastBatch.lines);
    return this.#lastBatch.more;
  }

  #pumpDeliveries(connection: Connection): boolean {
    const cursor = this.#deliveryCursors.get(connection);
    if (!cursor || this.#receivers.get(cursor.session)?.at(-1) !== connection) return false;
    while (!connection.isCongested) {
      const delivery = this.deliveries.nextQueued(cursor.session, cursor.afterId);
      if (!delivery) return false;
      connection.outbox.add(encodePush({ event: "delivery", delivery }));
      cursor.afterId = delivery.id;
    }
    return true;
  }

  attendReceiver(session: string): void {
    const receiver = this.#receivers.get(session)?.at(-1);
    if (receiver) this.attend(receiver);
  }
}
