/** Tells what a setup command wrote from the task's work, by the checkout's files before and after it. */
import { SET_ASIDE, setExcluded } from "./borrowed_repository.ts";
import { type CheckoutNotes, saveNotes } from "./checkout_notes.ts";
import { runHook } from "./hooks.ts";
import { ignoredEntriesOf, rememberIgnoredWork } from "./ignored_work.ts";
import { fieldsOf, git } from "./run_git.ts";
import { stageEverything, withOwnIndex, withSnapshot } from "./snapshot.ts";
import { clearDeadLocks, type TaskCheckout } from "./task_checkout.ts";
import { diffTrees, scratchCommit, treeOf } from "./trees.ts";

/**
 * Call it before setup runs, and {@link endSetup} afterwards, even if setup fails or is interrupted.
 *
 * @param terms.runsHook Runs the user's `post-checkout` hook first, and gives its output. It may need what setup is yet
 * to install, so its failure counts for nothing.
 */
export async function beginSetup(
  checkout: TaskCheckout,
  { isNew, runsHook }: { isNew: boolean; runsHook: boolean },
): Promise<string> {
  const { path, place, notes } = checkout;
  if (!isNew) await rememberIgnoredWork(checkout);
  saveNotes(path, notes, { beforeSetup: await treeOfEverything(checkout) });
  return runsHook ? (await runHook(place, "post-checkout", "0".repeat(notes.fork.length), notes.fork, "1")).stderr : "";
}

/**
 * Notes what setup wrote. Tells whether the checkout has nothing else but the base's files.
 *
 * @param setup What has succeeded here, if anything has.
 */
export async function endSetup(stoppable: TaskCheckout, setup: CheckoutNotes["setup"]): Promise<{ isBare: boolean }> {
  const checkout = { ...stoppable, place: { ...stoppable.place, signal: undefined } };
  const { path, place, notes } = checkout;
  const { beforeSetup: before, interrupted } = notes;
  if (before === null) return { isBare: false };
  await clearDeadLocks(checkout);
  const all = new Map(notes.byproducts.map((one) => [one.path, one]));
  const ignored = new Set([...notes.ignoredAfterSetup ?? [], ...await ignoredEntriesOf(place)]);
  for (const one of await diffTrees(place, before, await treeOfEverything(checkout))) {
    const earlier = all.get(one.path);
    all.set(one.path, earlier?.after === one.before ? { ...one, before: earlier.before } : one);
  }
  const byproducts = [...all.values()];
  const ignoredAfterSetup = [...ignored.difference(new Set([...notes.earlierIgnored, ...all.keys()]))];
  saveNotes(path, notes, {
    byproducts,
    ignoredAfterSetup,
    setup,
    beforeSetup: null,
    interrupted: undefined,
    setUpAt: Date.now(),
  });
  await excludeByproducts(checkout);
  // The copy of an interrupted setup's files is dropped if this setup has written the very same.
  if (interrupted?.written.every(({ path, after }) => all.get(path)?.after === after)) {
    await git(place, ["update-ref", "-d", interrupted.ref]);
  }
  return {
    isBare: !setup && await withSnapshot(checkout, [], async ({ tree }) => tree === await treeOf(place, notes.fork)),
  };
}

/** Hides the new files among the by-products from the worker's own git, by whole folders where it can. */
export async function excludeByproducts({ path: top, place, notes }: TaskCheckout): Promise<void> {
  const added = notes.byproducts.filter(({ before }) => before === null).map(({ path }) => path);
  setExcluded(top, "setup", []);
  if (added.length > FILES_NAMED_MAX) {
    const folders = new Set(
      added.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))),
    );
    const files = new Set(added);
    const args = ["ls-files", "--others", "--directory", "--exclude-standard", "-z"];
    const untracked = fieldsOf(await git(place, args, { raw: true }));
    setExcluded(top, "setup", untracked.filter((path) => files.has(path) || folders.has(path)));
  } else setExcluded(top, "setup", added);
}

/** Past this many files whole folders are excluded, since git tries every pattern on every file. */
const FILES_NAMED_MAX = 200;

/**
 * Undoes a setup whose keeper was killed. Nothing tells its files from those that somebody has written since, so they
 * are set aside, and neither land nor get lost.
 */
export async function undoInterruptedSetup(checkout: TaskCheckout): Promise<void> {
  const { path, place, notes } = checkout;
  const before = notes.beforeSetup;
  if (before === null) return;
  const { ref, written } = await withOwnIndex(place, async (staged) => {
    await stageEverything(checkout, staged);
    const tree = await git(staged, ["write-tree"]);
    const written = await diffTrees(place, before, tree);
    const ref = written.length > 0 && await setAside(checkout, tree);
    await git(staged, ["read-tree", "-m", "-u", tree, before]);
    return { ref, written };
  });
  saveNotes(path, notes, { beforeSetup: null, setup: null, interrupted: ref ? { ref, written } : undefined });
}

/** Keeps a tree under a ref of the checkout, and gives the ref. */
export async function setAside({ place, notes }: TaskCheckout, tree: string): Promise<string> {
  const commit = await scratchCommit(place, tree, notes.fork);
  await git(place, ["update-ref", `${SET_ASIDE}/${commit}`, commit], { durable: true });
  return `${SET_ASIDE}/${commit}`;
}

export function treeOfEverything(checkout: TaskCheckout): Promise<string> {
  return withOwnIndex(checkout.place, async (staged) => {
    await stageEverything(checkout, staged);
    return await git(staged, ["write-tree"]);
  });
}
