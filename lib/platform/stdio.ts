/** Output straight to the descriptors: `process.stdout` takes longer to set up than a whole request takes. */
import { errnoOf } from "../protocol/errors.ts";
import { fs } from "./lazy_fs.ts";
import { bun } from "./runtime.ts";

const SHORT_CHARS = 4096;

/** Writes all of `text`. When the reader has gone, as `head` does, the process ends as if by SIGPIPE. */
export function writeAll(fd: 1 | 2, text: string): void {
  const bytes = new TextEncoder().encode(text);
  for (let offset = 0; offset < bytes.length;) {
    try {
      offset += fs().writeSync(fd, bytes, offset, bytes.length - offset);
    } catch (error) {
      if (errnoOf(error) === "EPIPE") process.exit(141);
      if (errnoOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Prints a command's answer and a line end. A short one goes through the console, which is there without loading. */
export function printAnswer(text: string): void {
  if (bun && text.length < SHORT_CHARS) console.log(text);
  else writeAll(1, `${text}\n`);
}

export function isTerminal(fd: 0 | 1 | 2): boolean {
  if (!bun) return [Deno.stdin, Deno.stdout, Deno.stderr][fd]!.isTerminal();
  // What `node:tty` calls, without the streams that it loads.
  return (process as unknown as { binding(name: string): { isTTY(fd: number): boolean } }).binding("tty_wrap").isTTY(
    fd,
  );
}

/** The width to fit output to: unlimited unless stdout is a terminal. */
export function outputColumns(): number {
  return isTerminal(1) ? process.stdout.columns || 80 : Infinity;
}
