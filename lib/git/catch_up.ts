/** Moves the work in a checkout onto the base as it is now. */
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { addKnownCommits } from "./borrowed_repository.ts";
import { setAside, treeOfEverything } from "./byproducts.ts";
import { saveNotes } from "./checkout_notes.ts";
import { openConflicts, ownHistory } from "./collect.ts";
import { combine } from "./combine.ts";
import type { RawPath } from "./raw_path.ts";
import { asCommitter, isAncestor } from "./repository.ts";
import { git } from "./run_git.ts";
import { withSnapshot } from "./snapshot.ts";
import { rejoinBranch, type TaskCheckout } from "./task_checkout.ts";
import { diffTrees, entriesOf, mergeTrees, scratchCommit, setEntries } from "./trees.ts";

/** Keeps the checkout's files as they were before the last catch-up, committed or not. */
const BACKUP_REF = "refs/roost/before-catch-up";

/**
 * Puts the checkout's work on top of `baseTip`. What was committed stays committed and the rest stays uncommitted, so
 * nothing gets past the user's hooks. After a conflict all of it is uncommitted, with the conflicts left to resolve.
 */
export async function catchUp(checkout: TaskCheckout, baseTip: string): Promise<{ problem: string } | undefined> {
  const { path, place, notes } = checkout;
  const head = await rejoinBranch(checkout);
  if (typeof head !== "string") return head;
  const history = await ownHistory(checkout, head);
  if ("problem" in history) return history;
  const { fork } = notes;
  if (fork === baseTip) return undefined;

  await withSnapshot(checkout, history.commits, async (snapshot) => {
    const tip = await scratchCommit(place, snapshot.tree, fork);
    const label = (base: string, task: string): string[] =>
      Object.entries({ BASE_HEAD: base, TASK_HEAD: task }).map(([name, commit]) => {
        writeFileSync(`${path}/.git/${name}`, `${commit}\n`);
        return name;
      });
    const [merged, { untouched, unmerged }] = await Promise.all([
      mergeTrees(place, { fork, tip }, baseTip, label),
      openConflicts(place, notes, snapshot),
      git(place, ["update-ref", BACKUP_REF, tip], { durable: true }),
    ]);
    // On a rewritten base the commits are folded into one, which may be the commit that lands.
    const isFolded = history.commits.length > 1 && !await isAncestor(place, fork, baseTip);
    const message = isFolded ? history.commits.at(-1)!.message : `Merge ${checkout.base} into the task's work`;
    const committed = { fork, tip: head, message };
    const combined = merged.conflicts || history.isAmended
      ? undefined
      : await combine(await asCommitter(place), committed, baseTip);

    const stagesOf = new Map([
      ...untouched.map(({ path, stages }) => [path, stages] as const),
      ...merged.conflicts ?? [],
    ]);
    const entries = stagesOf.size > 0 ? await entriesOf(place, merged.tree) : new Map<RawPath, string>();
    addKnownCommits(path, [head]);
    renameSync(snapshot.staged.index, `${path}/.git/index`);
    saveNotes(path, notes, {
      untracked: snapshot.untracked.map(({ path }) => path),
      conflicts: [...stagesOf].map(([path, stages]) => ({ path, stages, entry: entries.get(path) ?? null })),
      move: {
        fork: baseTip,
        head: combined?.kind === "candidate" ? combined.commit : baseTip,
        tree: merged.tree,
        unmerged: [...unmerged.map(({ path }) => path), ...merged.conflicts?.keys() ?? []],
      },
    });
  });
  await applyMove(checkout);
}

/** Finishes a catch-up whose keeper was killed. Whatever has been written in the checkout since is set aside. */
export async function finishCatchUp(checkout: TaskCheckout): Promise<void> {
  if (!checkout.notes.move) return;
  const { place, notes: { move, byproducts } } = checkout;
  const tree = await treeOfEverything(checkout);
  const [sinceBefore, toAfter] = await Promise.all([
    diffTrees(place, BACKUP_REF, tree),
    diffTrees(place, move.tree, tree),
  ]);
  const changed = new Set(sinceBefore.map(({ path }) => path)).difference(new Set(byproducts.map(({ path }) => path)));
  if (toAfter.some(({ path, after }) => after !== null && changed.has(path))) await setAside(checkout, tree);
  await applyMove(checkout);
}

/** It can be repeated, and is not interrupted. */
async function applyMove(checkout: TaskCheckout): Promise<void> {
  const { path, notes } = checkout;
  const place = { ...checkout.place, signal: undefined };
  const { fork, head, tree, unmerged } = notes.move!;
  await git(place, ["read-tree", "--reset", "-u", tree]);
  for (const name of ["MERGE_HEAD", "BASE_HEAD", "TASK_HEAD"]) rmSync(`${path}/.git/${name}`, { force: true });
  await git(place, ["update-ref", "-m", "roost: catch up with the base", "HEAD", head]);
  const open = notes.conflicts.filter(({ path }) => unmerged.includes(path));
  await setEntries(place, open.map(({ path }) => [path, null]), open.flatMap(({ stages }) => stages));
  // What setup did to tracked files has been undone with the rest.
  const byproducts = notes.byproducts.filter(({ before }) => before === null);
  saveNotes(path, notes, { fork, move: null, published: null, byproducts });
}
