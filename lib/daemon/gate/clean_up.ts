import { existsSync } from "node:fs";
import { isAncestor, namesOf, refOf, tipOf } from "../../git/repository.ts";
import { git, type GitPlace, tryGit } from "../../git/run_git.ts";
import type { Worktree } from "../../git/worktree.ts";
import { removeNotes } from "../../git/worktree_notes.ts";
import { discardByproducts, worktreeStatus } from "../../git/worktree_status.ts";
import { findFolderUser } from "../../platform/folder_user.ts";

/**
 * Removes a task's worktree and branch, or removes nothing and gives the reason. It can be repeated after a crash.
 *
 * @param settledTip A commit of the branch whose changes the base is known to have, though perhaps squashed.
 */
export async function cleanUp(
  repository: GitPlace,
  { path, branch, base }: Worktree,
  settledTip: string | null,
): Promise<string | undefined> {
  const isSettled = async (commit: string): Promise<boolean> =>
    commit === settledTip || await isAncestor(repository, commit, refOf(base));
  const tip = await tipOf(repository, branch);
  if (tip && !await isSettled(tip)) return `${branch} has commits that are not in ${base}`;

  const exists = existsSync(path);
  if (exists) {
    const pid = await findFolderUser(path);
    if (pid) return `process ${pid} is working in it`;
    const place = { ...repository, cwd: path };
    const { commit, changes, byproducts } = await worktreeStatus(place);
    if (changes.length > 0) return `it has uncommitted changes: ${namesOf(changes.map(({ path }) => path))}`;
    if (!await isSettled(commit)) return `its HEAD has commits that are not in ${base}`;
    await discardByproducts(place, byproducts);
  }
  // Without --force git checks once more, and honours a lock that the user put on the worktree.
  const removed = await tryGit(repository, ["worktree", "remove", path]);
  if (exists && !removed.ok) return `git would not remove it: ${removed.stderr.trim()}`;
  await removeNotes(path);
  if (!tip) return undefined;
  const checkout = await git(repository, ["for-each-ref", "--format=%(worktreepath)", refOf(branch)]);
  if (checkout) return `${branch} is checked out in ${checkout}`;
  // Naming the tip makes the deletion fail if a commit was added meanwhile.
  await git(repository, ["update-ref", "-d", refOf(branch), tip]);
}
