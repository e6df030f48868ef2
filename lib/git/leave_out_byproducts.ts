import type { RawPath } from "./raw_path.ts";
import { asCommitter, refOf } from "./repository.ts";
import { git } from "./run_git.ts";
import { withOwnIndex } from "./snapshot.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { diffTrees, type Entry, setEntries } from "./trees.ts";

/**
 * Adds a commit to the task's branch that takes out what only setup wrote, if commits made by hand hold any, as after
 * `git commit -a`. The files stay as they are. Gives the branch's tip, and the files of setup's that were also changed.
 */
export async function leaveOutByproducts(
  { place, notes, branch }: TaskCheckout,
  { fork, tip }: { fork: string; tip: string },
): Promise<{ tip: string; mixed: RawPath[] }> {
  if (notes.byproducts.length === 0) return { tip, mixed: [] };
  const entriesSince = async (commit: string): Promise<Map<RawPath, Entry>> =>
    new Map((await diffTrees(place, commit, tip)).map(({ path, after }) => [path, after]));
  const [changed, byHand] = await Promise.all([entriesSince(fork), entriesSince(notes.published ?? fork)]);
  const committed = notes.byproducts.filter(({ path, before }) =>
    changed.has(path) && byHand.has(path) && changed.get(path) !== before
  );
  const untouched = committed.filter(({ path, after }) => changed.get(path) === after);
  const mixed = committed.filter(({ path, after }) => ![after, null].includes(changed.get(path)!))
    .map(({ path }) => path);
  if (untouched.length === 0) return { tip, mixed };

  const entries = untouched.map(({ path, before }): [RawPath, Entry] => [path, before]);
  const tree = await withOwnIndex(place, async (draft) => {
    await git(draft, ["read-tree", tip]);
    await setEntries(draft, entries);
    return await git(draft, ["write-tree"]);
  });
  const message = "Leave out what setup wrote";
  const commit = await git(await asCommitter(place), ["commit-tree", "--no-gpg-sign", "-p", tip, "-m", message, tree]);
  await setEntries(place, entries);
  await git(place, ["update-ref", "-m", `roost: ${message}`, refOf(branch), commit, tip]);
  return { tip: commit, mixed };
}
