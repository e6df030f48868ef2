import { Buffer } from "node:buffer";
import { lstatSync, readdirSync, type Stats } from "node:fs";
import { errnoOf } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";

/** A path from the top of a checkout, with one character for each byte, since a file's name need not be UTF-8. */
export type RawPath = string;

export function toRaw(text: string): RawPath {
  return Buffer.from(text).toString("latin1");
}

export function fromRaw(raw: RawPath): string {
  return Buffer.from(raw, "latin1").toString();
}

/** The file's whole name, as the functions of `node:fs` take it. */
export function fileAt(top: string, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(top)}/${path}`, "latin1");
}

/** Undefined if nothing is there. It does not follow a link. */
export function statAt(top: string, path: RawPath): Stats | undefined {
  try {
    return lstatSync(fileAt(top, path), { throwIfNoEntry: false });
  } catch (error) {
    if (errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The files at and below `path`. */
export function* filesUnder(top: string, path: RawPath): Generator<[RawPath, Stats]> {
  const stats = statAt(top, path);
  if (stats && !stats.isDirectory()) yield [path, stats];
  if (!stats?.isDirectory()) return;
  for (const name of readdirSync(fileAt(top, path), "latin1")) yield* filesUnder(top, `${path}/${name}`);
}

/** `a, b and 3 more`: file names for a message of bounded length. */
export function namesOf(paths: RawPath[], max = 20): string {
  const shown = paths.slice(0, max).map((path) => oneLine(fromRaw(path))).join(", ");
  return paths.length > max ? `${shown} and ${paths.length - max} more` : shown;
}
