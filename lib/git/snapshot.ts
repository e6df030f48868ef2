/** Reads what a checkout holds into a tree, through an index of its own, so that looking changes nothing. */
import { hash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { readIfPresent, replaceFile } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { RoostError } from "../protocol/errors.ts";
import { setExcluded } from "./borrowed_repository.ts";
import { saveNotes } from "./checkout_notes.ts";
import { type RawPath, statAt } from "./raw_path.ts";
import { looseTipOf } from "./ref_files.ts";
import { refOf } from "./repository.ts";
import { isKnownToBeOn } from "./repository_of.ts";
import { git, gitFailure, type GitPlace, tryGit } from "./run_git.ts";
import { hasSecretName } from "./screen.ts";
import { nestedProblem } from "./submodules.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import {
  type Commit,
  commitsBetween,
  copyIndex,
  type Difference,
  differences,
  entriesOf,
  type Entry,
  setEntries,
} from "./trees.ts";

export interface Snapshot {
  tree: string;
  /** A place whose index holds that tree. */
  staged: GitPlace & { index: string };
  /** Files that setup wrote and somebody has changed since. They are in the tree. */
  changedByproducts: RawPath[];
  /** Files that the worker took out of git and left in place, as they were when it did. They are not in the tree. */
  untracked: Difference[];
  /** Files that git had been told not to look at. They are in the tree as they are now. */
  unwatched: RawPath[];
}

/** Changes whenever the index of the checkout at `top` is written, or its HEAD leaves the commit or the branch. */
export function gitStateOf(top: string, branch: string): string | undefined {
  const head = isKnownToBeOn(top, branch) && looseTipOf(top, refOf(branch));
  return head && exists(`${top}/.git/index`) ? `${head} ${hash("sha1", readFileSync(`${top}/.git/index`))}` : undefined;
}

/** Runs `use` with a copy of the checkout's index. */
export async function withOwnIndex<Result>(
  place: GitPlace,
  use: (staged: Snapshot["staged"]) => Promise<Result>,
): Promise<Result> {
  const index = `${place.cwd}/.git/roost/index-${crypto.randomUUID()}`;
  copyIndex(`${place.cwd}/.git/index`, index);
  try {
    return await use({ ...place, index });
  } finally {
    rmSync(index, { force: true });
  }
}

/**
 * Stages every file that is not ignored, and gives those that git had been told not to look at: `git add` passes over a
 * file that is marked assume-unchanged or skip-worktree, and its edits would be lost with the checkout.
 */
export async function stageEverything(checkout: TaskCheckout, staged: GitPlace): Promise<RawPath[]> {
  const list = git(staged, ["ls-files", "-v", "--stage", "-z"], { raw: true });
  const [listing] = await Promise.all([list, addAll(checkout, staged)]);
  // A sparse checkout marks the files that it leaves out, which nobody has deleted.
  const unwatched = [...listing.matchAll(/(?:^|\0)([hsS]) (\d+ \w+) 0\t([^\0]+)/g)]
    .filter(([, mark, , path]) => mark === "h" || statAt(checkout.path, path!))
    .map(([, , entry, path]): [RawPath, Entry] => [path!, entry!]);
  if (unwatched.length === 0) return [];
  // A new entry has no mark, nor a time and a size by which git would take a quick edit for none.
  await setEntries(staged, unwatched);
  await addAll(checkout, staged);
  return unwatched.map(([path]) => path);
}

/** What setup left counts too, though the worker's git is told to ignore it. */
async function addAll({ path, notes, isInUse }: TaskCheckout, staged: GitPlace): Promise<void> {
  const file = `${path}/.git/info/exclude`;
  const excluded = notes.byproducts.length > 0 && !isInUse ? readIfPresent(file, "latin1") : undefined;
  if (excluded !== undefined) setExcluded(path, "setup", []);
  try {
    const result = await tryGit(staged, ["-c", "core.safecrlf=false", "add", "--all", "--sparse"]);
    const unborn = /'(.+)' does not have a commit checked out/.exec(result.stderr)?.[1];
    if (unborn) throw new RoostError("conflict", nestedProblem(unborn));
    if (!result.ok) throw gitFailure(staged, ["add"], result);
  } finally {
    if (excluded !== undefined) replaceFile(file, excluded, { encoding: "latin1" });
  }
}

/**
 * Runs `use` with the work that the checkout holds: all its files, less what only setup wrote and what the worker
 * took out of git.
 *
 * @param commits The checkout's commits since its fork.
 */
export function withSnapshot<Result>(
  checkout: TaskCheckout,
  commits: Commit[],
  use: (snapshot: Snapshot) => Promise<Result> | Result,
): Promise<Result> {
  const { place, notes } = checkout;
  return withOwnIndex(place, async (staged) => {
    const isAsMade = commits.length + notes.untracked.length === 0 && notes.madeAs !== undefined &&
      notes.madeAs === gitStateOf(checkout.path, checkout.branch);
    const [taken, unwatched] = isAsMade
      ? await addAll(checkout, staged).then((): [Difference[], RawPath[]] => [[], []])
      : await Promise.all([takenOutOfGit(checkout, commits), stageEverything(checkout, staged)]);
    const entries = taken.length + notes.byproducts.length > 0 ? await entriesOf(staged) : new Map<RawPath, string>();
    const entryAt = (path: RawPath): Entry => entries.get(path) ?? null;
    const untouched = notes.byproducts.filter(({ path, after }) => entryAt(path) === after);
    const changed = notes.byproducts.filter(({ path, before, after }) =>
      ![before, after, null].includes(entryAt(path))
    );
    const untracked = taken.filter(({ path }) => entries.has(path)).map((one) => ({
      ...one,
      after: entryAt(one.path),
    }));
    await setEntries(staged, [
      ...untouched.map(({ path, before }): [RawPath, Entry] => [path, before]),
      ...untracked.map(({ path }): [RawPath, Entry] => [path, null]),
    ]);
    const tree = await git(staged, ["write-tree"]);
    return await use({ tree, staged, changedByproducts: changed.map(({ path }) => path), untracked, unwatched });
  });
}

/**
 * Call it before an attempt that continues earlier work. To git, a file that was deleted and then written again looks
 * like one that was taken out of git, and would stay out of the change. One that may hold secrets is left to stay out.
 */
export async function rememberDeletions({ path: top, place, notes }: TaskCheckout): Promise<void> {
  const head = await tryGit(place, ["rev-parse", "--quiet", "--verify", "HEAD"]);
  // A worker may have left the checkout on a branch with no commit, which the next is told to put right.
  if (!head.ok) return;
  const earlier = new Set(notes.deleted);
  const found = await deletionsIn(place, await commitsBetween(place, notes.fork, head.stdout.trim()), "--no-renames");
  const gone = found.filter(({ path }) => (earlier.has(path) || !statAt(top, path)) && !hasSecretName(path));
  saveNotes(top, notes, { deleted: (await notTracked(place, gone)).map(({ path }) => path) });
}

/** Files that git no longer tracks, though it did and they are still there. Adding everything would undo that. */
async function takenOutOfGit({ path: top, place, notes }: TaskCheckout, commits: Commit[]): Promise<Difference[]> {
  const deleted = new Set(notes.deleted);
  // With renames looked for, a file that was moved and then written anew is no deletion.
  const found = (await deletionsIn(place, commits, "--find-renames")).filter(({ path }) => !deleted.has(path));
  const remembered = notes.untracked.map((path) => ({ path, before: null, after: null }));
  const present = [...remembered, ...found].filter(({ path }) => statAt(top, path)?.isDirectory() === false);
  return await notTracked(place, present);
}

/** What the checkout's index and its commits have deleted. */
async function deletionsIn(place: GitPlace, commits: Commit[], renames: string): Promise<Difference[]> {
  const flags = [renames, "--diff-filter=D"];
  const ids = commits.map(({ id }) => `${id}\n`).join("");
  const found = await Promise.all([
    differences(place, ["diff-index", "--cached", ...flags, "HEAD", "--"]),
    ids ? differences(place, ["diff-tree", "-r", "--stdin", "--no-commit-id", ...flags], ids) : [],
  ]);
  return found.flat();
}

/** Those of the files that the checkout's index lacks, each once. */
async function notTracked(place: GitPlace, files: Difference[]): Promise<Difference[]> {
  if (files.length === 0) return [];
  const tracked = await entriesOf(place);
  return [...new Map(files.map((one) => [one.path, one])).values()].filter(({ path }) => !tracked.has(path));
}
