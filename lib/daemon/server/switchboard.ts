import { setImmediate } from "node:timers";
import type { ByteStream } from "../../platform/listen.ts";
import { collectGarbage } from "../../platform/runtime.ts";
import { encodePush } from "../../protocol/envelope.ts";
import { BUFFERS_MAX, CONNS_MAX, SEND_BACKLOG_MAX } from "../../protocol/limits.ts";
import type { Bound } from "../../protocol/ops/daemon.ts";
import type { Store } from "../store/store.ts";
import { Connection, type ConnectionHost } from "./connection.ts";
import type { Waiters } from "./waiters.ts";

/** How long one turn takes requests before it commits, which bounds what a flood adds to others' answers. */
const TURN_BUDGET_MS = 4;
/**
 * Left alone, the runtime lets garbage grow as large as the live heap, and full buffers would take several times their size. So once they
 * hold this much, garbage is collected each time that {@link TURNOVER_BYTES} have passed through them.
 */
const PRESSED_BYTES = BUFFERS_MAX / 4;
const TURNOVER_BYTES = 4 * 1024 * 1024;

/** With this many requests at hand, a turn may take only half, and leave those to sync while the next turn takes the rest. */
const OVERLAP_FROM = 8;
/** While a sync runs, this many requests are taken between two looks at whether it has ended. */
const SLICE = 3;

interface Turn {
  /** The requests that it takes before it ends, provided that they take as long as a sync. */
  quota: number;
  /** It began while an earlier turn was being synced, whose clients will have more to ask. */
  isOverlapping: boolean;
  taken: number;
  busyMs: number;
}

export interface Service {
  handle(connection: Connection, line: string): void;
  /** Sends the pushes that are due, and returns whether there may be more. */
  pump(connection: Connection): boolean;
}

/** Serves the connections in fair turns, and holds them to the limits that they share. */
export class Switchboard implements ConnectionHost {
  readonly bounds: Record<Bound, number> = { line: 0, connections: 0, inflight: 0, backlog: 0, buffers: 0, waiters: 0 };
  /** Oldest first. */
  readonly #connections = new Set<Connection>();
  #attended = new Set<Connection>();
  #bufferedBytes = 0;
  #turnedOverBytes = 0;
  #isTurnDue = false;

  constructor(private readonly store: Store, private readonly waiters: Waiters, private readonly service: Service) {}

  get connectionCount(): number {
    return this.#connections.size;
  }

  accept(stream: ByteStream): Connection | undefined {
    if (this.#connections.size >= CONNS_MAX && !this.#makeRoom()) {
      const error = `The daemon has ${CONNS_MAX} connections, which is the limit. Try again when some have closed`;
      stream.write(new TextEncoder().encode(encodePush({ event: "closing", code: "limit", error })));
      return void stream.close();
    }
    const connection = new Connection(stream, this);
    this.#connections.add(connection);
    connection.afterClose.push(() => {
      this.#connections.delete(connection);
      this.waiters.dropAll(connection);
    });
    return connection;
  }

  attend(connection: Connection): void {
    this.#attended.add(connection);
    this.scheduleTurn();
  }

  account(bytes: number): void {
    this.#bufferedBytes += bytes;
    this.turnOver(Math.abs(bytes));
    while (bytes > 0 && this.#bufferedBytes > BUFFERS_MAX) {
      const largest = [...this.#connections].reduce((a, b) => b.bufferedBytes > a.bufferedBytes ? b : a);
      this.#drop(largest, "buffers");
    }
  }

  turnOver(bytes: number): void {
    if (this.#bufferedBytes < PRESSED_BYTES) return;
    this.#turnedOverBytes += bytes;
    if (this.#turnedOverBytes < TURNOVER_BYTES) return;
    this.#turnedOverBytes = 0;
    collectGarbage();
  }

  countBound(bound: Bound): void {
    this.bounds[bound]++;
  }

  scheduleTurn(): void {
    if (this.#isTurnDue) return;
    this.#isTurnDue = true;
    setImmediate(() => this.#beginTurn());
  }

  #beginTurn(): void {
    const isOverlapping = this.store.logSync.isRunning;
    let queued = 0;
    for (const connection of this.#attended) queued += connection.queuedLines;
    const splits = !isOverlapping && queued >= OVERLAP_FROM;
    if (isOverlapping || splits) this.store.beginOverlapping();
    this.#gather({
      quota: splits ? queued / 2 : isOverlapping ? queued : Infinity,
      isOverlapping,
      taken: 0,
      busyMs: 0,
    });
  }

  #isFull({ quota, taken, busyMs }: Turn): boolean {
    return busyMs > TURN_BUDGET_MS || (taken >= quota && busyMs >= this.store.syncMs);
  }

  /** Takes requests for as long as more keep arriving: a commit costs as much as several, and they can share it. */
  #gather(turn: Turn): void {
    const { logSync } = this.store;
    const takenBefore = turn.taken;
    const hasMore = this.#takeRequests(turn, logSync.isRunning ? SLICE : Infinity);
    const mayGetMore = turn.taken > takenBefore && this.#attended.size < this.#connections.size;
    if ((hasMore || mayGetMore) && !this.#isFull(turn)) setImmediate(() => this.#gather(turn));
    else if (logSync.isRunning) logSync.after(() => setImmediate(() => this.#gather(turn)));
    else this.#endTurn(hasMore || turn.isOverlapping);
  }

  /** Commits, then answers and pushes. */
  #endTurn(expectsMore: boolean): void {
    const { store } = this;
    let mayOverlap = expectsMore;
    for (const connection of this.#attended) {
      if (connection.isHalfClosed) this.waiters.finishAll(connection);
      // Pushes are read from the store, which must then hold nothing that is not durable.
      if (connection.identity.wantsPushes) mayOverlap = false;
    }
    store.commit(mayOverlap);
    if (store.logSync.isRunning) {
      store.logSync.after(() => this.#attended.forEach((connection) => connection.outbox.flush()));
    }
    const attended = this.#attended;
    this.#attended = new Set();
    this.#isTurnDue = false;
    for (const connection of attended) {
      const mayHavePushes = connection.identity.wantsPushes && !connection.isClosed &&
        (store.logSync.isRunning || this.#pump(connection));
      connection.settle();
      if (connection.outbox.backlogBytes > SEND_BACKLOG_MAX) this.#drop(connection, "backlog");
      else if (connection.hasWork || (mayHavePushes && !connection.isCongested)) this.attend(connection);
    }
  }

  /**
   * One request from each in turn. Whoever was served goes to the back, so the next turn starts with the others. Returns
   * whether any is left.
   */
  #takeRequests(turn: Turn, count: number): boolean {
    const startedAt = performance.now() - turn.busyMs;
    const line = new Set(this.#attended);
    for (const connection of line) {
      line.delete(connection);
      if (!connection.hasWork) continue;
      if (count-- === 0 || this.#isFull(turn)) return true;
      this.service.handle(connection, connection.takeLine());
      turn.taken++;
      turn.busyMs = performance.now() - startedAt;
      if (connection.hasWork) {
        line.add(connection);
        this.#attended.delete(connection);
        this.#attended.add(connection);
      }
    }
    return false;
  }

  #pump(connection: Connection): boolean {
    try {
      return this.service.pump(connection);
    } catch (error) {
      this.store.explain(error);
      connection.close();
      return false;
    }
  }

  #makeRoom(): boolean {
    this.countBound("connections");
    for (const connection of this.#connections) {
      if (!connection.hasRequested && !connection.hasQueuedLines) {
        connection.close();
        return true;
      }
    }
    return false;
  }

  #drop(connection: Connection, bound: Bound): void {
    this.countBound(bound);
    this.store.log(`Dropped a client that held ${connection.bufferedBytes} bytes (the limit on ${bound})`);
    connection.close();
  }
}
