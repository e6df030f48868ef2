import { Buffer } from "node:buffer";
import type { LogPiece } from "./procedures.ts";

/** Characters of output that wait for the link. Beyond that, the oldest is dropped. */
const WAITING_MAX = 16 * 1024 * 1024;
const BATCH_MAX = 512 * 1024;
const GAP = "\nroost: some output is left out here, since it came faster than the link could take it\n";

/** Sends output in order, one batch at a time, and never holds up the program that writes it. */
export class LogShipper {
  #waiting: LogPiece[] = [];
  #size = 0;
  #batch = 0;
  #hasGap = false;
  #sending: Promise<void> | undefined;

  constructor(private readonly send: (batch: number, pieces: LogPiece[]) => Promise<void>) {}

  write(data: string | Uint8Array, of?: LogPiece["of"]): void {
    const piece = pieceOf(data, of);
    this.#waiting.push(piece);
    this.#size += piece.data.length;
    if (this.#size > WAITING_MAX) this.#hasGap = this.#take(WAITING_MAX / 2).length > 0;
    this.#sending ??= this.#drain();
  }

  /** Resolves once all that was written has arrived, or never will. */
  async flush(): Promise<void> {
    await this.#sending;
  }

  /** Sends all that is left without waiting for answers, ahead of whatever the caller sends next on the same link. */
  sendRest(): void {
    while (this.#waiting.length > 0) void this.#sendBatch();
  }

  async #drain(): Promise<void> {
    // What is written in one turn leaves together.
    await Promise.resolve();
    while (this.#waiting.length > 0) await this.#sendBatch();
    this.#sending = undefined;
  }

  async #sendBatch(): Promise<void> {
    const pieces = this.#take(BATCH_MAX);
    if (this.#hasGap) {
      pieces.unshift(
        pieceOf(GAP),
        ...pieces.filter(({ of }) => of).slice(0, 1).map(({ of }) => pieceOf(GAP, of)),
      );
    }
    this.#hasGap = false;
    await this.send(++this.#batch, pieces).catch(() => {});
  }

  /** Takes the oldest pieces, until they come to `size`. */
  #take(size: number): LogPiece[] {
    let [count, taken] = [0, 0];
    while (count < this.#waiting.length && taken < size) taken += this.#waiting[count++]!.data.length;
    this.#size -= taken;
    return this.#waiting.splice(0, count);
  }
}

function pieceOf(data: string | Uint8Array, of?: LogPiece["of"]): LogPiece {
  return { data: Buffer.from(data).toString("base64"), of };
}

export function bytesOf({ data }: LogPiece): Uint8Array {
  return Buffer.from(data, "base64");
}
