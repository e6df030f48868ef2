import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { configFilesOf, quote } from "./borrowed_repository.ts";
import { copyOwnHooks } from "./hooks.ts";
import type { Lender } from "./lender.ts";

/**
 * Gives a checkout roost's config and the user's hooks again, in place of any that a confined worker wrote. The user may
 * run git there, or have a prompt that does. No process of the worker's may be left.
 */
export function disarm(lender: Lender, top: string): void {
  const folder = `${top}/.git`;
  for (const path of [folder, `${folder}/roost`]) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    // A link, or a file that names another git folder, would lead git to a config of the worker's.
    if (!stats.isDirectory()) return rmSync(path);
  }
  const files = configFilesOf(lender);
  // Hooks that lie among the checkout's files, as husky's do, are the worker's too.
  const hooksPath = lender.config.get("core.hookspath");
  if (hooksPath && !/^(\/|~)/.test(hooksPath)) {
    files.config += `[core]\n\thooksPath = ${quote(resolve(lender.top, hooksPath))}\n`;
  }
  for (const name of [...Object.keys(files), "commondir", "config.worktree", "hooks"]) {
    rmSync(`${folder}/${name}`, { recursive: true, force: true });
  }
  for (const [name, text] of Object.entries(files)) writeFileSync(`${folder}/${name}`, text);
  copyOwnHooks(lender, top);
}
