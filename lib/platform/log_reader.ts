import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { errnoOf } from "../protocol/errors.ts";
import { plainText } from "../protocol/text.ts";
import { olderLog } from "./log_file.ts";

const CHUNK_BYTES = 256 * 1024;
/** A line end or an escape sequence that the next chunk may complete. */
// deno-lint-ignore no-control-regex
const UNFINISHED = /(?:\r|\x1b(?:\[[0-?]{0,64})?)$/;

function openIfPresent(path: string): number | undefined {
  try {
    return openSync(path, "r");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Reads a `LogFile` as plain text, from its older generation on and across rotations. */
export class LogReader {
  readonly #decoder = new TextDecoder();
  readonly #buffer = new Uint8Array(CHUNK_BYTES);
  #fd: number | undefined;
  #position = 0;
  #heldBack = "";

  /** @param lastBytes Start at most this far before the end. */
  constructor(private readonly path: string, lastBytes: number = Infinity) {
    const newerBytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const reachesOlder = lastBytes > newerBytes;
    this.#fd = openIfPresent(reachesOlder ? olderLog(path) : path);
    if (this.#fd === undefined) return;
    this.#position = Math.max(0, fstatSync(this.#fd).size - (reachesOlder ? lastBytes - newerBytes : lastBytes));
  }

  /** Whether the reader starts past the beginning of what is kept. Ask before reading. */
  get skipped(): boolean {
    return this.#position > 0;
  }

  /** Everything that has been written since the last call, a chunk at a time. */
  *read(): Generator<string> {
    while ((this.#fd ??= openIfPresent(this.path)) !== undefined) {
      // Asked before the read, so that nothing written just before a rotation is missed.
      const isRotated = (statSync(this.path, { throwIfNoEntry: false })?.ino ?? 0) !== fstatSync(this.#fd).ino;
      const length = readSync(this.#fd, this.#buffer, 0, CHUNK_BYTES, this.#position);
      if (length === 0 && !isRotated) return;
      if (length === 0) {
        this.close();
        continue;
      }
      this.#position += length;
      const text = this.#heldBack + this.#decoder.decode(this.#buffer.subarray(0, length), { stream: true });
      this.#heldBack = UNFINISHED.exec(text.slice(-80))?.[0] ?? "";
      yield plainText(text.slice(0, text.length - this.#heldBack.length));
    }
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    this.#position = 0;
  }
}

/** The end of a log as plain text, from the start of a line where it has one. */
export function readLogTail(path: string, maxBytes: number): string {
  const reader = new LogReader(path, maxBytes);
  const { skipped } = reader;
  const text = [...reader.read()].join("");
  reader.close();
  return (skipped && text.slice(text.indexOf("\n") + 1)) || text;
}
