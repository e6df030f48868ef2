/** Checkouts that hold one commit and nothing else. With 50,000 files a new one takes seconds, so they are reused. */
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder } from "../platform/files.ts";
import { exists, realPathOf } from "../platform/home.ts";
import { createRepository } from "./borrowed_repository.ts";
import type { Lender } from "./lender.ts";
import { git, type GitPlace, tryGit } from "./run_git.ts";
import { submodulesOf } from "./submodules.ts";
import { copyIndex, isLargeIndex } from "./trees.ts";

/** Beside a checkout lies its index as roost last wrote it. Whatever ran there since may have changed the inner one. */
const pristineIndexOf = (top: string): string => `${top}.index`;

/**
 * Makes the folder `place.cwd` a checkout of `commit`, whatever it held. Only files that differ are written.
 *
 * @param options.cache Patterns, as in `.gitignore`, of untracked paths that may stay.
 */
export async function resetCheckout(
  lender: Lender,
  place: GitPlace,
  commit: string,
  { branch, cache = [] }: { branch?: string; cache?: string[] },
): Promise<void> {
  const top = place.cwd;
  const index = `${top}/.git/index`;
  const reuse = async (): Promise<void> => {
    await emptySubmodules(place);
    // If this is cut short, the next use finds no index and starts from nothing.
    renameSync(pristineIndexOf(top), index);
    const cleaning = git(place, ["clean", "-ffdxq", ...cache.map((pattern) => `--exclude=${pattern}`)]);
    const isRestored = isLargeIndex(index) && lender.sparse === undefined && await restoreAltered(place, cleaning);
    await cleaning;
    if (!isRestored || !(await tryGit(place, readTree("-m", commit))).ok) await git(place, readTree("--reset", commit));
    // Whatever ran here may have hidden a submodule from the first look, and its config must not be obeyed.
    for (const path of await emptySubmodules(place)) mkdirSync(join(top, path));
  };
  const isReused = exists(top) && exists(pristineIndexOf(top)) &&
    await inNewRepository(lender, top, commit, branch, reuse).then(() => true, () => false);
  if (!isReused) {
    place.signal?.throwIfAborted();
    await removeFolder(top);
    createRepository(lender, top, commit, branch);
    await git(place, readTree("--reset", commit));
  }
  copyIndex(index, pristineIndexOf(top));
}

const readTree = (
  how: string,
  commit: string,
): string[] => ["-c", "checkout.workers=0", "read-tree", how, "-u", commit];

/** Gives the checkout at `top` a new git folder, and deletes the old one while `use` runs. */
async function inNewRepository(
  lender: Lender,
  top: string,
  commit: string,
  branch: string | undefined,
  use: () => Promise<void>,
): Promise<void> {
  // Wherever a kill leaves the old folder, the next reset deletes it.
  const [aside, old] = [`${top}/.git-${crypto.randomUUID()}`, `${top}/.git/old`];
  renameSync(`${top}/.git`, aside);
  createRepository(lender, top, commit, branch);
  renameSync(aside, old);
  const removing = removeFolder(old);
  removing.catch(() => {});
  await use().finally(() => removing);
}

/**
 * Writes the files again that differ from the index, and tells whether it could. `read-tree --reset` would do that too,
 * but looks at one file at a time and only after the cleaning, which takes 70 ms longer with 50,000 files on two cores.
 */
async function restoreAltered(place: GitPlace, cleaning: Promise<unknown>): Promise<boolean> {
  const look = tryGit(place, ["diff-files", "--name-only", "-z", "--ignore-submodules=dirty"], { raw: true });
  const [{ ok, stdout: input }] = await Promise.all([look, cleaning]);
  // `checkout-index` would obey attributes that have been altered.
  if (!ok || /\.gitattributes/i.test(input)) return false;
  return input === "" ||
    (await tryGit(place, ["checkout-index", "-f", "-u", "-z", "--stdin"], { raw: true, input })).ok;
}

/** Deletes the folders of the checkout's submodules, and gives their paths. */
async function emptySubmodules(place: GitPlace): Promise<string[]> {
  const paths = (await submodulesOf(place)).map(({ path }) => path).filter((path) => exists(join(place.cwd, path)));
  for (const path of paths) await removeBelow(place.cwd, path);
  return paths;
}

/** Moves a checkout, with its pristine index. */
export function moveCheckout(from: string, to: string): void {
  renameSync(from, to);
  if (exists(pristineIndexOf(from))) renameSync(pristineIndexOf(from), pristineIndexOf(to));
}

export async function deleteCheckout(top: string): Promise<void> {
  rmSync(pristineIndexOf(top), { force: true });
  await removeFolder(top);
}

/** Deletes a path of a checkout, unless a link on the way leads out of it. */
export async function removeBelow(top: string, path: string): Promise<void> {
  const target = join(realPathOf(top), path);
  if (exists(target) && realPathOf(dirname(target)) === dirname(target)) await removeFolder(target);
}
