import type { Caller } from "../../../client/caller.ts";
import { delay } from "../../../platform/delay.ts";

const WAIT_MS = 20_000;
/** A program that writes without pause costs the daemon one read in this time. */
const REST_MS = 50;
const KEPT_CHARS = 256 * 1024;

export type LogSource = { session: string } | { task: number; attempt?: number };

/** Tells the end of a log, at once and whenever it grows. Returns the function that stops it. */
export function followLog(
  caller: Caller,
  source: LogSource,
  onText: (text: string) => void,
  onError: (error: unknown) => void,
): () => void {
  let isStopped = false;
  const follow = async (): Promise<void> => {
    let lines = "";
    let cursor: string | undefined;
    for (; !isStopped; await delay(REST_MS)) {
      const piece = await caller.call("log", { ...source, cursor, waitMs: WAIT_MS });
      if (isStopped || piece.cursor === cursor) continue;
      cursor = piece.cursor;
      lines = (piece.continues ? lines : "") + piece.text;
      if (lines.length > KEPT_CHARS) lines = lines.slice(lines.indexOf("\n", lines.length - KEPT_CHARS) + 1);
      onText(lines + piece.partial);
    }
  };
  follow().catch((error) => isStopped || onError(error));
  return () => void (isStopped = true);
}

/** The last lines that a session wrote, to show beside its question. */
export async function latestOutput(caller: Caller, session: string): Promise<string[]> {
  const { text, partial } = await caller.call("log", { session, bytes: 4096 });
  const output = (text + partial).trimEnd();
  return output ? output.split("\n").slice(-24) : [];
}
