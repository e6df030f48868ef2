/** Checkouts that hold one commit and nothing else. With 50,000 files a new one takes seconds, so they are reused. */
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder } from "../platform/files.ts";
import { exists, realPathOf } from "../platform/home.ts";
import { createRepository } from "./borrowed_repository.ts";
import type { Lender } from "./lender.ts";
import { git, type GitPlace } from "./run_git.ts";
import { submodulesOf } from "./submodules.ts";
import { copyIndex } from "./trees.ts";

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
  const fill = async (isReused: boolean): Promise<void> => {
    await removeFolder(isReused ? `${top}/.git` : top);
    if (isReused) await emptySubmodules(place);
    createRepository(lender, top, commit, branch);
    if (isReused) {
      // If this is cut short, the next use finds no index and starts from nothing.
      renameSync(pristineIndexOf(top), `${top}/.git/index`);
      await removeUntracked(place, cache);
    }
    await git(place, ["-c", "checkout.workers=0", "read-tree", "--reset", "-u", commit]);
    // Whatever ran here may have hidden a submodule from the first look, and its config must not be obeyed.
    if (isReused) { for (const path of await emptySubmodules(place)) mkdirSync(join(top, path)); }
    copyIndex(`${top}/.git/index`, pristineIndexOf(top));
  };
  if (!exists(top) || !exists(pristineIndexOf(top))) return await fill(false);
  await fill(true).catch(() => {
    place.signal?.throwIfAborted();
    return fill(false);
  });
}

/** Deletes the folders of the checkout's submodules, and gives their paths. */
async function emptySubmodules(place: GitPlace): Promise<string[]> {
  const paths = (await submodulesOf(place)).map(({ path }) => path).filter((path) => exists(join(place.cwd, path)));
  for (const path of paths) await removeBelow(place.cwd, path);
  return paths;
}

async function removeUntracked(place: GitPlace, cache: string[]): Promise<void> {
  await git(place, ["clean", "-ffdxq", ...cache.map((pattern) => `--exclude=${pattern}`)]);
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
