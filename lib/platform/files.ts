import { execFile } from "node:child_process";
import { openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { promisify } from "node:util";
import { errnoOf } from "../protocol/errors.ts";

/** A file's times come from a clock that runs up to this much behind. */
export const CLOCK_TICK_MS = 10;

export function readIfPresent(path: string, encoding: "utf8" | "latin1" = "utf8"): string | undefined {
  try {
    return readFileSync(path, encoding);
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export interface ReplaceOptions {
  /** The text is on the disk before it takes the old file's place. */
  durable?: boolean;
  encoding?: "utf8" | "latin1";
}

/** Replaces a file so that no reader sees half of it. */
export function replaceFile(
  path: string,
  text: string,
  { durable = false, encoding = "utf8" }: ReplaceOptions = {},
): void {
  writeFileSync(`${path}.new`, text, { flush: durable, encoding });
  renameSync(`${path}.new`, path);
}

/** Deletes a folder with all that is in it, also where a tool has made its own folders read-only, as Go does. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove().catch(() => promisify(execFile)("chmod", ["-R", "u+rwX", path]).then(remove));
}

/** A descriptor that reads `text`. Unlike a pipe it never blocks the writer, whether or not a child reads it. */
export function openText(path: string, text: string): number {
  writeFileSync(path, text, { mode: 0o600 });
  const fd = openSync(path, "r");
  rmSync(path);
  return fd;
}
