import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { exists, realPathOf } from "../platform/home.ts";

/**
 * The main folder of the git repository that `folder` belongs to, or "" outside any. It reads git's files itself,
 * since starting git would take longer than the request that asks.
 */
export function repositoryOf(folder: string): string {
  for (let current = realPathOf(folder);; current = dirname(current)) {
    const dotGit = join(current, ".git");
    const stats = statSync(dotGit, { throwIfNoEntry: false });
    if (stats?.isDirectory() && exists(join(dotGit, "HEAD"))) return current;
    if (stats?.isFile()) return mainFolderOf(current, dotGit);
    if (current === "/") return "";
  }
}

/** A worktree's `.git` file leads to the repository that it shares; a submodule's leads to one of its own. */
function mainFolderOf(checkout: string, dotGitFile: string): string {
  const gitFolder = resolve(checkout, readFileSync(dotGitFile, "utf8").replace(/^gitdir:/, "").trim());
  const pointer = join(gitFolder, "commondir");
  const isWorktree = exists(pointer);
  const common = realPathOf(isWorktree ? resolve(gitFolder, readFileSync(pointer, "utf8").trim()) : gitFolder);
  if (basename(common) === ".git") return dirname(common);
  const config = join(common, "config");
  const mainCheckout = exists(config) && /^\s*worktree\s*=\s*(.+)$/m.exec(readFileSync(config, "utf8"))?.[1];
  return mainCheckout ? realPathOf(resolve(common, mainCheckout)) : common;
}
