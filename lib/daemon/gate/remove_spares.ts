import { readdir, rename, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { removeFolder } from "../../platform/files.ts";
import { exists, type Home } from "../../platform/home.ts";
import { DAY_MS } from "../../protocol/duration.ts";

const KEPT_MS = 7 * DAY_MS;

/** Deletes a repository's spare checkouts. They go at one stroke, so that nobody takes one that is half deleted. */
export async function removeSpares(folder: string): Promise<void> {
  const parent = dirname(folder);
  if (exists(folder)) await rename(folder, `${folder}.${crypto.randomUUID().slice(0, 8)}`);
  // A daemon that was stopped in the middle of this has left such a folder too.
  for (const name of exists(parent) ? await readdir(parent) : []) {
    if (name.startsWith(`${basename(folder)}.`)) await removeFolder(`${parent}/${name}`);
  }
}

/** Deletes the spares of the repositories that have not used any for a week. */
export async function removeOldSpares(home: Home, now: number, inUse: string[]): Promise<void> {
  for (const name of exists(home.spares) ? await readdir(home.spares) : []) {
    const folder = `${home.spares}/${name}`;
    if (!inUse.includes(folder) && (await stat(folder)).mtimeMs < now - KEPT_MS) await removeSpares(folder);
  }
}
