import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Work } from "../protocol/launch.ts";
import { asCommitter, changesAnything, isAncestor, namesOf, refOf } from "./repository.ts";
import { git, type GitPlace, tryGit } from "./run_git.ts";
import type { Worktree } from "./worktree.ts";
import { readNotes, updateNotes } from "./worktree_notes.ts";
import { type Change, discardByproducts, worktreeStatus } from "./worktree_status.ts";

/** Marks the commits that roost makes, as against a worker's own. */
export const TASK_TRAILER = "Roost-Task";

/** Either the work is on the branch, or `problem` tells the worker what to put right. Nothing is discarded. */
export type Committed = Work | { problem: string };

/** What git keeps while an operation waits to be continued. A merge is not among them: committing concludes it. */
const UNFINISHED = { "rebase-merge": "rebase", "rebase-apply": "rebase or am", "sequencer": "cherry-pick or revert" };

export function commitMessage(task: { id: number; title: string }): string {
  return `${task.title}\n\n${TASK_TRAILER}: ${task.id}\n`;
}

/** Commits what a worker left in the worktree at `place.cwd` to the task's branch. The user's hooks run. */
export async function commitWork(place: GitPlace, { branch, base }: Worktree, message: string): Promise<Committed> {
  const status = await worktreeStatus(place);
  const gitFolder = await gitFolderOf(place);
  const problem = await findProblem(place, gitFolder, status.changes);
  if (problem) return { problem };

  if (status.branch !== branch) {
    if (!await isAncestor(place, refOf(branch), "HEAD")) {
      const there = status.branch ? `branch ${status.branch}` : "a detached HEAD";
      return { problem: `The worktree is on ${there}, which lacks commits of ${branch}. Put the work on ${branch}` };
    }
    await git(place, ["update-ref", refOf(branch), status.commit]);
    await git(place, ["symbolic-ref", "HEAD", refOf(branch)]);
  }

  let commit = status.commit;
  const merging = existsSync(join(gitFolder, "MERGE_HEAD"));
  if (status.changes.length > 0 || merging) {
    const [committer] = await Promise.all([
      asCommitter(place),
      git(place, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
        input: status.changes.map(({ path }) => `${path}\0`).join(""),
      }),
    ]);
    // Empty is allowed because staged and unstaged changes may cancel out.
    const args = ["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"];
    const result = await tryGit(committer, args, { input: message });
    if (!result.ok) return { problem: `git refused the commit (a hook, or signing):\n${result.stderr.trim()}` };
    commit = await git(place, ["rev-parse", "HEAD"]);
  }
  return { commit, changed: await changesAnything(place, base, commit) };
}

/**
 * Merges the base into the worktree at `place.cwd`, for a worker to carry on from. Gives the files that now hold
 * conflicts, or the problem if git would not start the merge.
 */
export async function catchUp(
  place: GitPlace,
  base: string,
  message: string,
): Promise<{ conflicts: string[] } | { problem: string }> {
  if (!existsSync(join(await gitFolderOf(place), "MERGE_HEAD"))) {
    const { byproducts } = await worktreeStatus(place);
    await discardByproducts(place, byproducts.filter(({ kind }) => kind === "tracked"));
    const flags = ["--quiet", "--ff", "--commit", "--no-squash", "--no-verify", "--no-autostash"];
    const result = await tryGit(await asCommitter(place), ["merge", ...flags, "-m", message, refOf(base)]);
    if (result.ok) return { conflicts: [] };
    if (!existsSync(join(await gitFolderOf(place), "MERGE_HEAD"))) return { problem: result.stderr.trim() };
  }
  const conflicts = unmergedOf((await worktreeStatus(place)).changes);
  if (conflicts.length > 0) await updateNotes(place.cwd, { conflicts });
  return { conflicts };
}

async function findProblem(place: GitPlace, gitFolder: string, changes: Change[]): Promise<string | undefined> {
  for (const [name, operation] of Object.entries(UNFINISHED)) {
    if (existsSync(join(gitFolder, name))) return `A git ${operation} is half done. Continue it or abort it`;
  }
  const nested = changes.map(({ path }) => path).filter((path) => path.endsWith("/"));
  if (nested.length > 0) {
    return `git cannot commit the files of a nested repository: ${namesOf(nested)}. Remove its .git, or ignore it`;
  }
  const submodules = changes.filter(({ kind }) => kind === "submodule").map(({ path }) => path);
  if (submodules.length > 0) return `roost does not commit inside a submodule, and ${namesOf(submodules)} has changes`;
  // Only files known to have conflicted are searched: elsewhere such lines may be meant, as in a test's fixture.
  const marked: string[] = [];
  for (const path of new Set([...unmergedOf(changes), ...(await readNotes(place.cwd))?.conflicts ?? []])) {
    const text = await readFile(join(place.cwd, path), "latin1").catch(() => "");
    if (/^(<{7,}|>{7,}) /m.test(text)) marked.push(path);
  }
  if (marked.length > 0) return `Conflict markers remain in ${namesOf(marked)}. Resolve each, keeping both sides' work`;
}

function unmergedOf(changes: Change[]): string[] {
  return changes.filter(({ kind }) => kind === "unmerged").map(({ path }) => path);
}

/** A linked worktree's `.git` is a one-line file that names its own folder inside the repository. */
async function gitFolderOf({ cwd }: GitPlace): Promise<string> {
  return resolve(cwd, (await readFile(join(cwd, ".git"), "utf8")).replace(/^gitdir: |\n$/g, ""));
}
