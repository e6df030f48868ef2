import { readdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { type RawPath, toRaw } from "./raw_path.ts";
import { tryGit } from "./run_git.ts";
import type { TaskCheckout } from "./task_checkout.ts";

/** The linked worktrees that the worker has added to its checkout, and left uncommitted work in. */
export async function dirtyWorktreesOf({ path, place }: TaskCheckout): Promise<RawPath[]> {
  const records = `${path}/.git/worktrees`;
  const dirty: RawPath[] = [];
  for (const name of exists(records) ? readdirSync(records) : []) {
    const link = readIfPresent(`${records}/${name}/gitdir`)?.trimEnd();
    const cwd = link && dirname(resolve(records, name, link));
    if (!cwd || !exists(cwd)) continue;
    const { stdout } = await tryGit({ ...place, cwd }, ["status", "--porcelain", "-unormal"], { maxBytes: 1 });
    if (stdout !== "") dirty.push(toRaw(cwd));
  }
  return dirty;
}
