/** Puts the user's checkout back as it was, after a landing that stopped halfway. */
import { readdirSync, readFileSync, readlinkSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { CLOCK_TICK_MS, readIfPresent } from "../platform/files.ts";
import type { Candidate } from "../protocol/gate.ts";
import { type IndexLock, outwaitReaders } from "./index_lock.ts";
import { fileAt, fromRaw, type RawPath, statAt } from "./raw_path.ts";
import { isAncestor, recentTipsOf, refOf } from "./repository.ts";
import { commonFolderOf, gitFolderOf } from "./repository_of.ts";
import { fieldsOf, git, type GitPlace, tryGit } from "./run_git.ts";
import { copyIndex, type Difference, diffTrees, entriesOf, idOf, isFile, isSubmodule, setEntries } from "./trees.ts";

/** Lies in the checkout's git folder from before its first file is touched until its branch has moved. */
export interface Journal extends Candidate {
  base: string;
  startedAt: number;
}

export const journalFileOf = (top: string): string => `${gitFolderOf(top)}/roost-landing.json`;

/** Runs `edit` on a copy of the checkout's index, which then takes the index's place. The caller holds its lock. */
export async function editIndex(place: GitPlace, edit: (draft: GitPlace) => Promise<void>): Promise<void> {
  const [real, index] = [`${gitFolderOf(place.cwd)}/index`, `${gitFolderOf(place.cwd)}/roost-index`];
  try {
    rmSync(`${index}.lock`, { force: true });
    copyIndex(real, index);
    await edit({ ...place, index });
    renameSync(index, real);
  } finally {
    rmSync(index, { force: true });
  }
}

/** Undoes the landing that the journal tells of, if there is one and its branch never moved. The caller holds the lock. */
export async function undoLanding({ place, wasAbandoned }: IndexLock): Promise<void> {
  const top = place.cwd;
  const text = readIfPresent(journalFileOf(top));
  if (text === undefined) return;
  const journal: Journal | undefined = text ? JSON.parse(text) : undefined;
  if (journal && wasAbandoned) removeRefLocks(top, journal);
  if (journal && await isHalfDone(place, journal, wasAbandoned)) {
    const changes = await diffTrees(place, journal.onto, journal.commit);
    // The new files go first, since a full disk has no room for anything else until they have.
    for (const change of changes) if (await isLandingsFile(place, change, journal)) removeFile(top, change.path);
    await editIndex(place, async (draft) => {
      const entries = await entriesOf(draft);
      const landed = changes.filter(({ path, after }) => (entries.get(path) ?? null) === after);
      await setEntries(draft, landed.map(({ path, before }) => [path, before]));
      const missing = changes.filter(({ path, before }) => before !== null && !statAt(top, path));
      const skipped = new Set(
        fieldsOf(await git(draft, ["ls-files", "-t", "-z"], { raw: true })).filter((line) => line[0] === "S"),
      );
      const input = missing.filter(({ path }) => !skipped.has(`S ${path}`)).map(({ path }) => `${path}\0`).join("");
      await git(draft, ["checkout-index", "--index", "-z", "--stdin"], { raw: true, input });
    });
    await outwaitReaders(top);
  }
  rmSync(journalFileOf(top));
}

/** Whether the base has been at `commit`, even if the user has removed that since. */
export async function hasLanded(place: GitPlace, base: string, commit: string): Promise<boolean> {
  if (await isAncestor(place, commit, refOf(base))) return true;
  // git writes the reflog before it moves the branch, so the newest entry alone proves nothing.
  const [_tip, _newest, ...earlier] = await recentTipsOf(place, base);
  return earlier.includes(commit);
}

async function isHalfDone(place: GitPlace, { base, onto, commit }: Journal, wasAbandoned: boolean): Promise<boolean> {
  if (await hasLanded(place, base, commit)) return false;
  // The user can move HEAD without the lock, as `git reset --soft` does, but the index is then as the landing left it.
  if (wasAbandoned) return true;
  const head = await tryGit(place, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
  return head.stdout === `${onto}\n${refOf(base)}\n`;
}

/** Whether the file holds what the landing wrote, or the start of it. Anything else is the user's, and stays. */
async function isLandingsFile(place: GitPlace, { path, after }: Difference, { startedAt }: Journal): Promise<boolean> {
  const stats = statAt(place.cwd, path);
  if (!after || isSubmodule(after) || !stats || stats.isDirectory() || stats.mtimeMs < startedAt - CLOCK_TICK_MS) {
    return false;
  }
  const file = fileAt(place.cwd, path);
  const found = stats.isSymbolicLink() ? readlinkSync(file, "latin1") : readFileSync(file, "latin1");
  const args = isFile(after) ? ["--filters", `--path=${fromRaw(path)}`] : ["blob"];
  const { stdout } = await tryGit(place, ["cat-file", ...args, idOf(after)], { raw: true, maxBytes: found.length });
  return stdout === found;
}

/** Deletes a file, and the folders that this leaves empty. */
function removeFile(top: string, path: RawPath): void {
  rmSync(fileAt(top, path));
  for (
    let folder = dirname(path);
    folder !== "." && readdirSync(fileAt(top, folder)).length === 0;
    folder = dirname(folder)
  ) {
    rmdirSync(fileAt(top, folder));
  }
}

/** A git that was killed while it held the branch has left the landing's commit in the branch's lock. */
function removeRefLocks(top: string, { base, commit }: Journal): void {
  const branchLock = `${commonFolderOf(top)}/${refOf(base)}.lock`;
  if (readIfPresent(branchLock)?.trim() !== commit) return;
  for (const lock of [branchLock, `${gitFolderOf(top)}/HEAD.lock`]) rmSync(lock, { force: true });
}
