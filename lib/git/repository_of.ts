/** Finds repositories by reading git's files, since starting git would take longer than the request that asks. */
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import { exists, realPathOf } from "../platform/home.ts";
import { withUmask } from "../platform/umask.ts";

/** In the git folder of a checkout that roost made, this file names the user's repository. */
export const LENDER_FILE = "roost/repository";
/** In a repository's git folder, this file holds the random mark by which its board is found after a move. */
const MARK_FILE = "roost-board";

/** The top of the checkout that `folder` lies in. */
export function topOf(folder: string): string | undefined {
  for (let current = realPathOf(folder);; current = dirname(current)) {
    const dotGit = join(current, ".git");
    const stats = statSync(dotGit, { throwIfNoEntry: false });
    if (stats?.isFile() || (stats?.isDirectory() && exists(join(dotGit, "HEAD")))) return current;
    if (current === "/") return undefined;
  }
}

/** The git folder of the checkout at `top`. A bare repository is its own. */
export function gitFolderOf(top: string): string {
  const dotGit = join(top, ".git");
  const stats = statSync(dotGit, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats ? dotGit : top;
  return resolve(top, readFileSync(dotGit, "utf8").replace(/^gitdir:/, "").trim());
}

/** The git folder that all worktrees of the checkout at `top` share. */
export function commonFolderOf(top: string): string {
  const gitFolder = gitFolderOf(top);
  return realPathOf(resolve(gitFolder, readIfPresent(join(gitFolder, "commondir"))?.trim() ?? ""));
}

/** The main folder of the user's repository that `folder` belongs to, or "" outside any. */
export function repositoryOf(folder: string): string {
  const top = topOf(folder);
  if (top === undefined) return "";
  if (statSync(join(top, ".git")).isDirectory()) return readIfPresent(join(top, ".git", LENDER_FILE)) ?? top;
  // A worktree's `.git` file leads to the repository that it shares, and a submodule's to one of its own.
  const common = commonFolderOf(top);
  if (basename(common) === ".git") return dirname(common);
  const mainCheckout = /^\s*worktree\s*=\s*(.+)$/m.exec(readIfPresent(join(common, "config")) ?? "")?.[1];
  return mainCheckout ? realPathOf(resolve(common, mainCheckout)) : common;
}

export function readMark(repository: string): string | undefined {
  try {
    return readFileSync(join(gitFolderOf(repository), MARK_FILE), "utf8").trim() || undefined;
  } catch {
    // A repository that is gone, or cannot be read, has no mark.
    return undefined;
  }
}

/** Gives the repository a new mark. Undefined if it cannot be written, in which case its board stays with its path. */
export function writeMark(repository: string): string | undefined {
  const mark = crypto.randomUUID();
  try {
    const gitFolder = gitFolderOf(repository);
    if (!exists(join(gitFolder, "HEAD"))) return undefined;
    withUmask(0o022, () => writeFileSync(join(gitFolder, MARK_FILE), `${mark}\n`));
    return mark;
  } catch {
    return undefined;
  }
}

/** Whether the checkout at `top` is known to be on the branch, without running git. In a reftable it never is. */
export function isKnownToBeOn(top: string, branch: string): boolean {
  return readIfPresent(join(gitFolderOf(top), "HEAD")) === `ref: refs/heads/${branch}\n`;
}

/** Whether the branch is known not to exist, without running git. In a reftable only a worker's git can tell. */
export function lacksBranch(repository: string, branch: string): boolean {
  const [folder, ref] = [commonFolderOf(repository), `refs/heads/${branch}`];
  // git packs a ref before it removes the loose file, so this order misses none.
  return exists(join(folder, "HEAD")) && !exists(join(folder, "reftable")) && !exists(join(folder, ref)) &&
    !readIfPresent(join(folder, "packed-refs"))?.includes(` ${ref}\n`);
}
