/** Tells what a setup command wrote from the task's work, by the checkout's files before and after it. */
import { SET_ASIDE, setExcluded } from "./borrowed_repository.ts";
import { saveNotes } from "./checkout_notes.ts";
import { fieldsOf, git } from "./run_git.ts";
import { stageEverything, withOwnIndex } from "./snapshot.ts";
import { clearDeadLocks, type TaskCheckout } from "./task_checkout.ts";
import { diffTrees, scratchCommit } from "./trees.ts";

/** Runs `setUp`, and notes what it wrote, even if it fails or is interrupted. */
export async function recordingByproducts<Result>(
  checkout: TaskCheckout,
  setUp: () => Promise<Result>,
): Promise<Result> {
  const { path, notes } = checkout;
  const before = await treeOfEverything(checkout);
  saveNotes(path, notes, { beforeSetup: before });
  try {
    return await setUp();
  } finally {
    const unstoppable = { ...checkout, place: { ...checkout.place, signal: undefined } };
    await clearDeadLocks(unstoppable);
    const written = await diffTrees(unstoppable.place, before, await treeOfEverything(unstoppable));
    const all = new Map(notes.byproducts.map((one) => [one.path, one]));
    for (const one of written) {
      const earlier = all.get(one.path);
      all.set(one.path, earlier?.after === one.before ? { ...one, before: earlier.before } : one);
    }
    saveNotes(path, notes, { byproducts: [...all.values()], beforeSetup: null, setUpAt: Date.now() });
    await excludeByproducts(unstoppable);
  }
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
 * are set aside, and neither land nor get lost. Gives what to call after the next setup, which drops the copy if that
 * setup has written the very same.
 */
export async function undoInterruptedSetup(checkout: TaskCheckout): Promise<(() => Promise<void>) | undefined> {
  const { path, place, notes } = checkout;
  const before = notes.beforeSetup;
  if (before === null) return undefined;
  const { ref, written } = await withOwnIndex(place, async (staged) => {
    await stageEverything(checkout, staged);
    const tree = await git(staged, ["write-tree"]);
    const written = await diffTrees(place, before, tree);
    const ref = written.length > 0 && await setAside(checkout, tree);
    await git(staged, ["read-tree", "-m", "-u", tree, before]);
    return { ref, written };
  });
  saveNotes(path, notes, { beforeSetup: null, setup: null });
  return async () => {
    const again = new Map(notes.byproducts.map(({ path, after }) => [path, after]));
    if (ref && written.every(({ path, after }) => again.get(path) === after)) {
      await git(place, ["update-ref", "-d", ref]);
    }
  };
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
