import { Buffer } from "node:buffer";
import type { ByteStream } from "../../platform/listen.ts";

/** Past this backlog the daemon produces no more for a client, for as long as the client keeps reading. */
const CONGESTED_BYTES = 1024 * 1024;
/** A client that takes nothing for this long has stopped reading. It is no longer waited for, and may hit the limit. */
const STALL_MS = 3000;

/** What is on its way to one client. */
export class Outbox {
  #lines = "";
  #chunks: Uint8Array[] = [];
  #backlogBytes = 0;
  #isStalled = false;
  #stallTimer: ReturnType<typeof setTimeout> | undefined;

  /** @param onStall Called when the client has stopped reading. */
  constructor(private readonly stream: ByteStream, private readonly onStall: () => void) {}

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

  /** Writes as much as the client takes. All that was added since the last call goes in one write. */
  flush(): void {
    if (this.#lines !== "") {
      this.#chunks.push(Buffer.from(this.#lines));
      this.#backlogBytes += this.#chunks.at(-1)!.length;
      this.#lines = "";
    }
    const backlogBefore = this.#backlogBytes;
    for (let chunk = this.#chunks[0]; chunk; chunk = this.#chunks[0]) {
      const written = this.stream.write(chunk);
      this.#backlogBytes -= written;
      if (written < chunk.length) {
        this.#chunks[0] = chunk.subarray(written);
        break;
      }
      this.#chunks.shift();
    }
    if (this.#backlogBytes < backlogBefore) this.#forgetStall();
    if (this.#backlogBytes > CONGESTED_BYTES) {
      this.#stallTimer ??= setTimeout(() => {
        this.#isStalled = true;
        this.onStall();
      }, STALL_MS);
    }
  }

  discard(): void {
    this.#forgetStall();
    this.#chunks = [];
    this.#lines = "";
    this.#backlogBytes = 0;
  }

  #forgetStall(): void {
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    this.#isStalled = false;
  }
}
