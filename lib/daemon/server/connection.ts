import type { ByteStream, StreamListener } from "../../platform/listen.ts";
import { INFLIGHT_MAX, LINE_MAX_REQUEST } from "../../protocol/limits.ts";
import { LineReader } from "../../protocol/line_reader.ts";
import type { Bound } from "../../protocol/ops/daemon.ts";
import { Identity } from "./caller.ts";
import { Outbox } from "./outbox.ts";

/** Characters of unprocessed lines past which a connection is not read. */
const QUEUED_MAX_CHARS = 1024 * 1024;

/** What a connection needs from whoever serves it. */
export interface ConnectionHost {
  /** The connection has lines to process, output to flush or room for pushes. */
  attend(connection: Connection): void;
  /** Its buffers have grown or shrunk by this much. */
  account(bytes: number): void;
  /** This much was copied from one of its buffers to another, which left the first as garbage. */
  turnOver(bytes: number): void;
  countBound(bound: Bound): void;
}

/** One client, on any duplex byte stream: its identity, its unprocessed lines and its unsent output. */
export class Connection implements StreamListener {
  readonly identity = new Identity();
  readonly outbox: Outbox;
  /** Called once, when the connection is gone. */
  readonly afterClose: (() => void)[] = [];
  hasRequested = false;
  /** The client has sent all that it will. */
  isHalfClosed = false;
  isClosed = false;
  /** Requests taken from the queue and neither answered nor parked. */
  inFlight = 0;
  /** The size of answers that wait for their commit. */
  comingBytes = 0;
  /** The size of the requests that are parked. */
  parkedBytes = 0;
  readonly #reader = new LineReader(LINE_MAX_REQUEST);
  #queue: string[] = [];
  #taken = 0;
  #heldUp = 0;
  #queuedChars = 0;
  #accountedBytes = 0;
  #isPaused = false;
  #isOverflowed = false;

  constructor(private readonly stream: ByteStream, private readonly host: ConnectionHost) {
    this.outbox = new Outbox(stream, () => host.attend(this));
  }

  get bufferedBytes(): number {
    return this.#reader.bufferedBytes + this.#queuedChars + this.parkedBytes + this.outbox.backlogBytes;
  }

  get hasQueuedLines(): boolean {
    return this.#taken < this.#queue.length;
  }

  get isCongested(): boolean {
    return this.outbox.isCongested(this.comingBytes);
  }

  /** Whether {@link takeLine} may be called. */
  get hasWork(): boolean {
    return this.hasQueuedLines && this.#heldUp === 0 && this.inFlight < INFLIGHT_MAX && !this.isCongested;
  }

  takeLine(): string {
    const line = this.#queue[this.#taken++]!;
    this.#queuedChars -= line.length;
    if (!this.hasQueuedLines) [this.#queue, this.#taken] = [[], 0];
    return line;
  }

  /** Takes no further request until the returned function is called. */
  holdUp(): () => void {
    this.#heldUp++;
    this.inFlight++;
    return () => {
      this.#heldUp--;
      this.inFlight--;
      this.host.attend(this);
    };
  }

  /** Queues a line, to go out with the next {@link settle}. */
  send(line: string): void {
    if (this.isClosed) return;
    this.outbox.add(line);
    this.host.attend(this);
  }

  /** Ends a turn: sends the output, reads on if there is room, and closes if the client is done and answered. */
  settle(): void {
    if (this.isClosed) return;
    this.outbox.flush();
    this.#account();
    if (this.#isPaused && !this.hasQueuedLines && !this.#isOverflowed) {
      this.#isPaused = false;
      this.stream.resume();
    }
    // One that overflowed is not waited for: it may be stuck in its write and never read.
    const isServed = !this.hasQueuedLines && this.inFlight === 0 && (this.outbox.isEmpty || this.#isOverflowed);
    if (this.isHalfClosed && isServed) this.close();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    if (this.outbox.isEmpty) this.stream.close();
    else this.stream.abort();
    this.outbox.discard();
    this.#queue = [];
    this.host.account(-this.#accountedBytes);
    for (const listener of this.afterClose) listener();
  }

  onData(chunk: Uint8Array): void {
    try {
      this.#reader.push(chunk, this.#enqueue);
    } catch {
      // The lines before the long one are still answered.
      this.host.countBound("line");
      this.#isOverflowed = this.isHalfClosed = true;
    }
    const isFull = this.#queue.length - this.#taken + this.inFlight > INFLIGHT_MAX;
    if (!this.#isPaused && (isFull || this.#queuedChars > QUEUED_MAX_CHARS || this.#isOverflowed)) {
      if (isFull) this.host.countBound("inflight");
      this.#isPaused = true;
      this.stream.pause();
    }
    this.#account();
    if (this.hasQueuedLines || this.isHalfClosed) this.host.attend(this);
  }

  onEnd(): void {
    if (this.isHalfClosed) return;
    this.#reader.end(this.#enqueue);
    this.isHalfClosed = true;
    this.host.attend(this);
  }

  onDrain(): void {
    if (!this.outbox.isEmpty) this.host.attend(this);
  }

  onClose(): void {
    this.close();
  }

  readonly #enqueue = (line: string): void => {
    // Nothing shorter than {"id":1} can be a request.
    if (line.length < 8) return;
    this.#queue.push(line);
    this.#queuedChars += line.length;
    this.host.turnOver(line.length);
  };

  #account(): void {
    if (this.isClosed) return;
    const growth = this.bufferedBytes - this.#accountedBytes;
    this.#accountedBytes += growth;
    if (growth !== 0) this.host.account(growth);
  }
}
