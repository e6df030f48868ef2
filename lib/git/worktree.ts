import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { RoostError } from "../protocol/errors.ts";
import { refOf, tipOf } from "./repository.ts";
import { git, gitFailure, type GitPlace, tryGit } from "./run_git.ts";
import { FRESH_NOTES, readNotes, removeNotes, updateNotes, type WorktreeNotes } from "./worktree_notes.ts";

/** A task's worktree. Its names are chosen and stored before it is made, so making it can be repeated. */
export interface Worktree {
  path: string;
  branch: string;
  /** The branch that it starts from and merges into. */
  base: string;
}

/**
 * Makes the worktree unless it is there, and gives its notes. A half-made one is made again, and one whose folder was
 * deleted comes back from its branch. A failure leaves no new branch behind.
 */
export async function ensureWorktree(repository: GitPlace, { path, branch, base }: Worktree): Promise<WorktreeNotes> {
  const notes = await readNotes(path);
  if (existsSync(path) && !notes?.halfMade) return notes ?? { ...FRESH_NOTES, setUp: true };
  if (notes) await discardWorktree(repository, path);

  const isNew = await ensureBranch(repository, branch, base);
  try {
    await updateNotes(path, { halfMade: true });
    await addWorktree(repository, path, [branch]);
  } catch (error) {
    const unstoppable = { ...repository, signal: undefined };
    await discardWorktree(unstoppable, path);
    await removeNotes(path);
    if (isNew) await tryGit(unstoppable, ["update-ref", "-d", refOf(branch)]);
    throw error;
  }
  await updateNotes(path, FRESH_NOTES);
  return FRESH_NOTES;
}

/** Whether it made the branch. Not left to `worktree add -b`, which cannot be repeated after a collision. */
async function ensureBranch(repository: GitPlace, branch: string, base: string): Promise<boolean> {
  // The empty old value refuses a branch that exists.
  const args = ["update-ref", "-m", `roost: from ${base}`, refOf(branch), refOf(base), ""];
  const result = await tryGit(repository, args);
  if (result.ok || await tipOf(repository, branch)) return result.ok;
  if (await tipOf(repository, base)) throw gitFailure(repository, args, result);
  throw new RoostError("not_found", `The base branch "${base}" no longer exists in ${repository.cwd}`);
}

/** Checks out `target` (a branch, or `--detach` and a commit) at `path`, even if git recalls a lost worktree there. */
export async function addWorktree(repository: GitPlace, path: string, target: string[]): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await git(repository, ["worktree", "add", "--quiet", "--force", "--force", path, ...target]);
}

/** Deletes a checkout whatever it holds. Only for those that nobody has worked in. */
export async function discardWorktree(repository: GitPlace, path: string): Promise<void> {
  const remove = ["worktree", "remove", "--force", "--force", path];
  if ((await tryGit(repository, remove)).ok) return;
  // git refuses a folder that is only partly a worktree, but forgets one that is gone.
  await rm(path, { recursive: true, force: true });
  await tryGit(repository, remove);
}
