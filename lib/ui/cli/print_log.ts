import { LogReader, readLogTail } from "../../platform/log_reader.ts";
import { writeAll } from "../../platform/stdio.ts";
import { printableJson } from "../../protocol/text.ts";
import type { Context } from "./context.ts";

const FOLLOW_POLL_MS = 50;
const TAIL_FIRST_BYTES = 64 * 1024;

/**
 * Prints a log as plain text. With `--json` that is `{text}`: one value, or one for each piece when following.
 *
 * @param ended With `--follow`, resolves when nothing more will be written.
 */
export async function printLog(
  { json, flags: { follow, tail } }: Context<{ follow?: boolean; tail?: number }>,
  path: string,
  ended: () => Promise<unknown>,
): Promise<void> {
  const isOneValue = json && !follow;
  const print = (text: string): void => {
    if (text) writeAll(1, isOneValue ? printableJson(text).slice(1, -1) : json ? `${printableJson({ text })}\n` : text);
  };
  const reader = new LogReader(path, tail === undefined ? Infinity : 0);
  const printNew = (): void => {
    for (const text of reader.read()) print(text);
  };
  if (isOneValue) writeAll(1, '{"text":"');
  if (tail) print(lastLines(path, tail));
  if (follow) {
    printNew();
    const timer = setInterval(printNew, FOLLOW_POLL_MS);
    await ended().finally(() => clearInterval(timer));
  }
  printNew();
  if (isOneValue) writeAll(1, '"}\n');
}

function lastLines(path: string, count: number): string {
  for (let bytes = TAIL_FIRST_BYTES;; bytes *= 8) {
    const lines = readLogTail(path, bytes).split(/(?<=\n)/);
    if (lines.length > count || bytes > 2 ** 28) return lines.slice(-count).join("");
  }
}
