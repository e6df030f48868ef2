/** Files that a worker wrote and that no commit can hold. */
import { copyFileSync, mkdirSync, realpathSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { delay } from "../platform/delay.ts";
import { CLOCK_TICK_MS } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { excerpt } from "../protocol/text.ts";
import { saveNotes } from "./checkout_notes.ts";
import type { Lender } from "./lender.ts";
import { fileAt, filesUnder, namesOf, type RawPath, statAt, toRaw } from "./raw_path.ts";
import { refOf } from "./repository.ts";
import { gitFolderOf } from "./repository_of.ts";
import { fieldsOf, git, type GitPlace, tryGit } from "./run_git.ts";
import type { TaskCheckout } from "./task_checkout.ts";

/** An ignored folder that is larger than this is taken for a build's output or a cache. */
const FILES_MAX = 1000;
const BYTES_MAX = 10 * 1024 * 1024;
const LOOKS_MAX = 3;
const LANDING_PATIENCE_MS = 2000;
const CACHE_NAME = /(^|\/)(node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.venv)\/$/;

/** What git ignores in a checkout. A whole folder is one entry, which ends in a slash. */
export async function ignoredEntriesOf(place: GitPlace): Promise<RawPath[]> {
  const args = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
  return fieldsOf(await git(place, args, { raw: true }));
}

/** The ignored files that were written after a setup, and not by one. */
export async function ignoredWorkOf({ path: top, place, notes }: TaskCheckout): Promise<RawPath[]> {
  const entries = (await ignoredEntriesOf(place)).filter((entry) => !CACHE_NAME.test(entry));
  const byproducts = new Set(notes.byproducts.map(({ path }) => path));
  const earlier = new Set(notes.earlierIgnored);
  const isWork = ([path, stats]: [RawPath, Stats]): boolean =>
    stats.isFile() && (writtenAt(stats) > notes.setUpAt || earlier.has(path));
  const found = entries.flatMap((entry) => {
    const files = filesUnder(top, entry.replace(/\/$/, "")).take(FILES_MAX + 1).toArray();
    const isOutput = files.length > FILES_MAX || files.reduce((sum, [, { size }]) => sum + size, 0) > BYTES_MAX;
    return isOutput ? [] : files.filter(isWork);
  });
  return [...new Set(found.map(([path]) => path))].filter((path) => !byproducts.has(path));
}

/** Call it before setup runs again. Afterwards the age of a file no longer tells a worker's from setup's. */
export async function rememberIgnoredWork(checkout: TaskCheckout): Promise<void> {
  saveNotes(checkout.path, checkout.notes, { earlierIgnored: await ignoredWorkOf(checkout) });
}

/** Copies ignored work from the checkout at `top` to `folder`, and says so if there was any. */
export function saveIgnoredWork(top: string, ignored: RawPath[], folder: string): string | undefined {
  // The list may come from a sandbox, and must not lead out of the checkout.
  const realOf = (path: RawPath): RawPath => realpathSync(fileAt(top, path), "latin1");
  const paths = ignored.filter((path) => statAt(top, path)?.isFile() && realOf(path) === `${realOf(".")}/${path}`);
  for (const path of paths) {
    mkdirSync(fileAt(folder, dirname(path)), { recursive: true });
    copyFileSync(fileAt(top, path), fileAt(folder, path));
  }
  return paths.length > 0
    ? `Ignored files that the worker wrote are saved in ${folder}: ${namesOf(paths, 5)}`
    : undefined;
}

/** Why a task that changed nothing is in review, with whatever the worker did instead. */
export async function describeNoChange(
  checkout: TaskCheckout,
  { summary, since }: { summary: string; since: number },
  stray: string[],
): Promise<string> {
  const { lender, notes } = checkout;
  const [ignored, inUsers] = await Promise.all([ignoredWorkOf(checkout), editedByUserSince(lender, since)]);
  const branches = stray.filter((ref) => ref.startsWith(refOf(""))).map((ref) => toRaw(ref.replace(refOf(""), "")));
  const seen: [string, RawPath[]][] = [
    ["It wrote only files that git ignores", ignored],
    [`These files changed meanwhile in your own checkout, ${lender.top}`, inUsers],
    ["It left commits on other branches", branches],
    ["These files are as setup left them, and so do not count", notes.byproducts.map(({ path }) => path)],
  ];
  const lastWords = excerpt(summary.trim().split("\n").slice(-3).join(" "), 300);
  return [
    "The worker changed nothing that can be merged",
    ...seen.filter(([, paths]) => paths.length > 0).map(([what, paths]) => `${what}: ${namesOf(paths, 10)}`),
    ...lastWords ? [`Its last words: ${lastWords}`] : [],
  ].join(".\n");
}

/** The files of the user's own checkout that have uncommitted changes, and were written or deleted after `since`. */
export async function editedByUserSince({ place, top }: Lender, since: number): Promise<RawPath[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
  const changedAt = (path: RawPath): number =>
    writtenAt(statAt(top, path)) || (path === "." ? 0 : changedAt(dirname(path)));
  const look = async (): Promise<RawPath[]> => {
    const { stdout } = await tryGit({ ...place, cwd: top }, args, { raw: true, maxBytes: 1024 * 1024 });
    return fieldsOf(stdout).map((line) => line.slice(3)).filter((path) => changedAt(path) >= since - CLOCK_TICK_MS);
  };
  let edited = await look();
  // The files of a task that is landing look edited until the landing lets go of the index.
  for (let looks = 1; looks < LOOKS_MAX && edited.length > 0; looks++) {
    const deadline = performance.now() + LANDING_PATIENCE_MS;
    while (exists(`${gitFolderOf(top)}/index.lock`) && performance.now() < deadline) await delay(5);
    const again = new Set(await look());
    edited = edited.filter((path) => again.has(path));
  }
  return edited;
}

/** A file that was moved or unpacked keeps its old `mtime`, and Deno tells `ctime` only to the second. */
export function writtenAt(stats: Stats | undefined): number {
  return stats ? Math.max(stats.mtimeMs, stats.ctimeMs) : 0;
}
