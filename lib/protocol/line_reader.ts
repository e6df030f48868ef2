import { RoostError } from "./errors.ts";

const LF = 10;
const EMPTY = new Uint8Array(0);
const decoder = new TextDecoder();

/** Splits a byte stream into LF-terminated lines, scanning each byte once. */
export class LineReader {
  readonly #maxBytes: number;
  /** One growing buffer, since a list of chunks would cost far more than its bytes when they come one at a time. */
  #partial = EMPTY;
  #length = 0;
  #overflowed = false;

  /** @param maxBytes The longest line, without its LF. */
  constructor(maxBytes: number = Infinity) {
    this.#maxBytes = maxBytes;
  }

  /** Bytes held for the unfinished line. */
  get bufferedBytes(): number {
    return this.#length;
  }

  /**
   * Calls `onLine` with each line that `chunk` completes. The chunk is not kept.
   *
   * @throws {RoostError} `limit`, once, when a line passes the limit. Lines before it have been delivered, and later
   * chunks are ignored.
   */
  push(chunk: Uint8Array, onLine: (line: string) => void): void {
    let start = 0;
    while (start < chunk.length && !this.#overflowed) {
      const end = chunk.indexOf(LF, start);
      const piece = chunk.subarray(start, end < 0 ? chunk.length : end);
      if (this.#length + piece.length > this.#maxBytes) {
        this.#overflowed = true;
        this.#clear();
        throw new RoostError("limit", `A line is longer than the limit of ${this.#maxBytes} bytes`);
      }
      if (end < 0) return this.#keep(piece);
      start = end + 1;
      if (this.#length === 0) onLine(decoder.decode(piece));
      else {
        this.#keep(piece);
        this.end(onLine);
      }
    }
  }

  /** Calls `onLine` with what is left when the stream ends without a last LF. */
  end(onLine: (line: string) => void): void {
    if (this.#length === 0) return;
    const line = decoder.decode(this.#partial.subarray(0, this.#length));
    this.#clear();
    onLine(line);
  }

  #keep(piece: Uint8Array): void {
    const length = this.#length + piece.length;
    if (length > this.#partial.length) {
      const grown = new Uint8Array(Math.min(Math.max(length, this.#partial.length * 2), this.#maxBytes));
      grown.set(this.#partial.subarray(0, this.#length));
      this.#partial = grown;
    }
    this.#partial.set(piece, this.#length);
    this.#length = length;
  }

  #clear(): void {
    this.#partial = EMPTY;
    this.#length = 0;
  }
}
