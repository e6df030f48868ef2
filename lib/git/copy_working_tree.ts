import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { errnoOf } from "../protocol/errors.ts";
import { createRepository } from "./borrowed_repository.ts";
import type { Lender } from "./lender.ts";
import { fieldsOf, git, type GitPlace, tryGit } from "./run_git.ts";

/** Copies the checkout at `place` to the new folder `top`, with its history and its uncommitted files, but none that is ignored. */
export async function copyWorkingTree(lender: Lender, place: GitPlace, top: string): Promise<void> {
  const head = await tryGit(place, ["rev-parse", "--quiet", "--verify", "HEAD"]);
  if (head.ok) {
    createRepository(lender, top, head.stdout.trim());
    await git({ ...place, cwd: top }, ["read-tree", "HEAD"]);
  } else await git(place, ["init", "--quiet", top]);
  // A submodule's own `.git` would lead back into the user's repository.
  const options = { recursive: true, verbatimSymlinks: true, filter: (path: string) => basename(path) !== ".git" };
  for (const path of new Set(fieldsOf(await git(place, ["ls-files", "-z", "-co", "--exclude-standard"])))) {
    place.signal?.throwIfAborted();
    await cp(join(place.cwd, path), join(top, path), options).catch((error) => {
      if (!["ENOENT", "ENOTDIR", "EACCES"].includes(errnoOf(error) ?? "")) throw error;
    });
  }
}
