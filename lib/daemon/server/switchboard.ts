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
    setImmediate(() => this.#gather(performance.now() + TURN_BUDGET_MS));
  }

  /** Takes requests for as long as more keep arriving: a commit costs as much as several, and they can share it. */
  #gather(deadline: number): void {
    const hasTaken = this.#takeRequests(deadline);
    const mayGetMore = this.#attended.size < this.#connections.size;
    if (hasTaken && mayGetMore && performance.now() < deadline) setImmediate(() => this.#gather(deadline));
    else this.#endTurn();
  }

  /** Commits, then answers and pushes. */
  #endTurn(): void {
    for (const connection of this.#attended) {
      if (connection.isHalfClosed) this.waiters.finishAll(connection);
    }
    this.store.commit();
    const attended = this.#attended;
    this.#attended = new Set();
    this.#isTurnDue = false;
    for (const connection of attended) {
      const mayHavePushes = connection.identity.wantsPushes && !connection.isClosed && this.#pump(connection);
      connection.settle();
      if (connection.outbox.backlogBytes > SEND_BACKLOG_MAX) this.#drop(connection, "backlog");
      else if (connection.hasWork || (mayHavePushes && !connection.isCongested)) this.attend(connection);
    }
  }

  /** One request from each in turn. Whoever was served goes to the back, so the next turn starts with the others. */
  #takeRequests(deadline: number): boolean {
    let hasTaken = false;
    const line = new Set(this.#attended);
    for (const connection of line) {
      line.delete(connection);
      if (!connection.hasWork) continue;
      this.service.handle(connection, connection.takeLine());
      hasTaken = true;
      if (connection.hasWork) {
        line.add(connection);
        this.#attended.delete(connection);
        this.#attended.add(connection);
      }
      if (performance.now() > deadline) break;
    }
    return hasTaken;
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
