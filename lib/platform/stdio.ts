/** Output straight to the descriptors: `process.stdout` takes longer to set up than a whole request takes. */
import { fstatSync, statSync, writeSync } from "node:fs";
import process from "node:process";
import { errnoOf } from "../protocol/errors.ts";

const encoder = new TextEncoder();
const terminals: boolean[] = [];

/** Writes all of `text`. When the reader has gone, as `head` does, the process ends as if by SIGPIPE. */
export function writeAll(fd: 1 | 2, text: string): void {
  const bytes = encoder.encode(text);
  for (let offset = 0; offset < bytes.length;) {
    try {
      offset += writeSync(fd, bytes, offset, bytes.length - offset);
    } catch (error) {
      if (errnoOf(error) === "EPIPE") process.exit(141);
      if (errnoOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function isTerminal(fd: 0 | 1 | 2): boolean {
  if (terminals[fd] !== undefined) return terminals[fd];
  // Pipes, files and /dev/null are told without loading `node:tty`.
  const stats = fstatSync(fd);
  return terminals[fd] = stats.isCharacterDevice() && stats.rdev !== statSync("/dev/null").rdev &&
    process.getBuiltinModule("node:tty").isatty(fd);
}

/** The width to fit output to: unlimited unless stdout is a terminal. */
export function outputColumns(): number {
  return isTerminal(1) ? process.stdout.columns || 80 : Infinity;
}
