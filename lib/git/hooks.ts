import { cpSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { exists } from "../platform/home.ts";
import { setExcluded } from "./borrowed_repository.ts";
import type { Lender } from "./lender.ts";
import { toRaw } from "./raw_path.ts";
import { fieldsOf, git, type GitPlace, type GitResult, tryGit } from "./run_git.ts";

/**
 * Gives a checkout the user's hooks, each at the place where the user has it. They are copied and not shared, since a
 * setup command often installs hooks, and would otherwise overwrite the user's.
 */
export async function copyHooks(lender: Lender, top: string): Promise<void> {
  copyOwnHooks(lender, top);
  // A folder inside the checkout, as husky's is, comes with the commit only as far as it is tracked.
  const folder = lender.config.get("core.hookspath");
  if (!folder || /^(\/|~|\.\.\/|\.git\/)/.test(folder) || resolve(lender.top, folder) === lender.top) return;
  if (!exists(join(lender.top, folder))) return;
  const args = ["ls-files", "--others", "-z", "--", `:(literal)${folder}`];
  const untracked = fieldsOf(await git({ ...lender.place, cwd: lender.top }, args));
  setExcluded(top, "hooks", untracked.map(toRaw));
  for (const path of untracked.filter((path) => !exists(join(top, path)))) {
    copy(join(lender.top, path), join(top, path));
  }
}

/** Copies the hooks that lie in the user's git folder. */
export function copyOwnHooks(lender: Lender, top: string): void {
  const own = `${lender.commonFolder}/hooks`;
  const names = exists(own) ? readdirSync(own).filter((name) => !name.endsWith(".sample")) : [];
  for (const name of names.filter((name) => exists(`${own}/${name}`))) {
    rmSync(`${top}/.git/hooks/${name}`, { recursive: true, force: true });
    copy(`${own}/${name}`, `${top}/.git/hooks/${name}`);
  }
}

function copy(from: string, to: string): void {
  cpSync(from, to, { recursive: true });
}

/** Whether the user has this hook, for the checkout at `top`. */
export function hasHook(lender: Lender, top: string, name: string): boolean {
  const folder = lender.config.get("core.hookspath")?.replace(/^~(?=\/)/, lender.place.env.HOME ?? "~");
  return exists(
    folder
      ? resolve(folder.startsWith("../") ? lender.top : top, folder, name)
      : `${lender.commonFolder}/hooks/${name}`,
  );
}

export function runHook(place: GitPlace, name: string, ...args: string[]): Promise<GitResult> {
  return tryGit(place, ["hook", "run", "--ignore-missing", name, "--", ...args], { hooks: true });
}
