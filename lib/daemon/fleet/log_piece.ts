import { Buffer } from "node:buffer";
import { closeSync, fstatSync, type FSWatcher, openSync, readSync, statSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { olderLog } from "../../platform/log_file.ts";
import { readLogTail } from "../../platform/log_reader.ts";
import { errnoOf } from "../../protocol/errors.ts";
import type { LogPiece } from "../../protocol/ops/screens.ts";
import { plainText } from "../../protocol/text.ts";

const NEWLINE = 10;
/** How soon a reader looks again at a log whose folder cannot be watched, as before its session has started. */
const UNWATCHED_MS = 250;

/** A cursor holds the file's inode, the start of its unfinished line, and its size. */
function placeOf(cursor: string | undefined): (number | undefined)[] {
  return cursor?.split(":").map(Number) ?? [];
}

/** At most `maxBytes` from the end of a log, or only what follows `cursor` if that is no more. */
export function readLogPiece(path: string, maxBytes: number, cursor?: string): LogPiece {
  let fd: number;
  try {
    fd = openSync(path, "r");
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
    return { text: "", partial: "", continues: false, cursor: "0:0:0" };
  }
  try {
    const { ino, size } = fstatSync(fd);
    const [seenInode, lineStart = 0] = placeOf(cursor);
    const continues = seenInode === ino && lineStart <= size && size - lineStart <= maxBytes;
    const start = continues ? lineStart : Math.max(0, size - maxBytes);
    const buffer = Buffer.alloc(size - start);
    const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, start));
    const from = continues || start === 0 ? 0 : bytes.indexOf(NEWLINE) + 1;
    const to = bytes.lastIndexOf(NEWLINE) + 1;
    const older = continues || size >= maxBytes ? "" : readLogTail(olderLog(path), maxBytes - size);
    return {
      text: older + plainText(bytes.toString("utf8", from, to)),
      partial: plainText(bytes.toString("utf8", to)),
      continues,
      cursor: `${ino}:${start + to}:${start + bytes.length}`,
    };
  } finally {
    closeSync(fd);
  }
}

/** Resolves once the log differs from what `cursor` has seen. It watches the folder, since a log is made late and rotated. */
export function logChange(path: string, cursor: string, waitMs: number): Promise<void> {
  return new Promise((resolve) => {
    let watcher: FSWatcher | undefined;
    const end = (): void => {
      watcher?.close();
      clearTimeout(timer);
      resolve();
    };
    try {
      watcher = watch(dirname(path), (_, name) => (!name || name === basename(path)) && end()).on("error", end);
    } catch {
      waitMs = Math.min(waitMs, UNWATCHED_MS);
    }
    const timer = setTimeout(end, waitMs);
    const { ino = 0, size = 0 } = statSync(path, { throwIfNoEntry: false }) ?? {};
    const [seenInode, , seenSize] = placeOf(cursor);
    if (ino !== seenInode || size !== seenSize) end();
  });
}
