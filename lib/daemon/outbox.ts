import { Buffer } from "node:buffer";
import type { Writable } from "node:stream";

/** Past this backlog the daemon produces no more for a client, for as long as the client keeps reading. */
const CONGESTED_BYTES = 1024 * 1024;
/** A client that takes nothing for this long has stopped reading. It is no longer waited for, and may hit the limit. */
const STALL_MS = 3000;
/** Written one at a time, so that even a slow reader shows progress. */
const SLICE_BYTES = 64 * 1024;

/** What is on its way to one client. */
export class Outbox {
  #lines = "";
  #chunks: Buffer[] = [];
  #backlogBytes = 0;
  #isWriting = false;
  #isStalled = false;
  #stallTimer: ReturnType<typeof setTimeout> | undefined;

  /** @param onRoom Called when the outbox has stopped being congested, or has become empty after it had to wait. */
  constructor(private readonly stream: Writable, private readonly onRoom: () => void) {}

  /** Bytes that the client has left unread, besides what the kernel holds. */
  get backlogBytes(): number {
    return this.#backlogBytes;
  }

  get isEmpty(): boolean {
    return this.#backlogBytes === 0 && this.#lines === "";
  }

  /** @param comingBytes Answers that wait for their commit. */
  isCongested(comingBytes: number): boolean {
    return (this.#isStalled ? 0 : this.#backlogBytes) + this.#lines.length + comingBytes > CONGESTED_BYTES;
  }

  add(line: string): void {
    this.#lines += line;
  }

  /** Sends all that was added, with one write where it is small. */
  flush(): void {
    if (this.#lines === "") return;
    const chunk = Buffer.from(this.#lines);
    this.#lines = "";
    this.#chunks.push(chunk);
    this.#backlogBytes += chunk.length;
    this.#writeNext();
    if (this.#backlogBytes > CONGESTED_BYTES) this.#watchForStall();
  }

  discard(): void {
    clearTimeout(this.#stallTimer);
    this.#chunks = [];
    this.#lines = "";
    this.#backlogBytes = 0;
  }

  #writeNext(): void {
    const chunk = this.#chunks[0];
    if (this.#isWriting || !chunk) return;
    const slice = chunk.length > SLICE_BYTES ? chunk.subarray(0, SLICE_BYTES) : chunk;
    if (slice === chunk) this.#chunks.shift();
    else this.#chunks[0] = chunk.subarray(SLICE_BYTES);
    this.#isWriting = true;
    this.stream.write(slice, (error) => error || this.stream.destroyed || this.#onWritten(slice.length));
  }

  #onWritten(bytes: number): void {
    const wasCongested = this.#backlogBytes > CONGESTED_BYTES;
    this.#isWriting = this.#isStalled = false;
    this.#backlogBytes -= bytes;
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    this.#writeNext();
    if (this.#backlogBytes > CONGESTED_BYTES) this.#watchForStall();
    else if (wasCongested || this.#backlogBytes === 0) this.onRoom();
  }

  #watchForStall(): void {
    this.#stallTimer ??= setTimeout(() => {
      this.#isStalled = true;
      this.onRoom();
    }, STALL_MS);
  }
}
