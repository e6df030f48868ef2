/** Brings the objects of a task's work into the user's repository. */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { exists } from "../platform/home.ts";
import { type Lender, lfsFolderOf } from "./lender.ts";
import { type PackOptions, storePack, withPack } from "./packs.ts";
import { filesUnder } from "./raw_path.ts";
import type { GitPlace } from "./run_git.ts";

/**
 * Copies the commits from `fork` to `tip` out of the checkout at `top`. No git runs in the checkout: the user's
 * repository reads its objects as a further store, and hashes each one again.
 */
export async function takeObjects(lender: Lender, top: string, fork: string, tip: string): Promise<void> {
  const { place } = lender;
  if (place.writer) return await place.writer.takeObjects(fork, tip);
  await Promise.all([copyCommits(place, top, fork, tip), takeLargeFiles(lender, top)]);
}

export function copyCommits(repository: GitPlace, top: string, fork: string, tip: string): Promise<void> {
  const variables = { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${top.replace(/[\\"]/g, "\\$&")}/.git/objects"` };
  return copyObjects(repository, repository, [tip, `^${fork}`], { variables });
}

/** A confined worker cannot write to the user's store of LFS files, and has one of its own. */
async function takeLargeFiles(lender: Lender, top: string): Promise<void> {
  for (const [path, stats] of filesUnder(top, ".git/lfs/objects")) {
    const id = basename(path);
    const target = `${lfsFolderOf(lender)}/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;
    if (!stats.isFile() || !/^[0-9a-f]{64}$/.test(id) || exists(target)) continue;
    const [draft, hash] = [`${target}.${crypto.randomUUID()}`, createHash("sha256")];
    mkdirSync(dirname(target), { recursive: true });
    const source = createReadStream(`${top}/${path}`).on("data", (chunk) => hash.update(chunk));
    await pipeline(source, createWriteStream(draft, { flush: true }));
    if (hash.digest("hex") === id) renameSync(draft, target);
    else rmSync(draft);
  }
}

/** Copies the objects of a change from one repository to another. `revisions` is as for `git rev-list`. */
export function copyObjects(from: GitPlace, to: GitPlace, revisions: string[], options?: PackOptions): Promise<void> {
  return withPack(from, revisions, (pack) => storePack(to, pack), options);
}
