/** Trees, commits and index entries. Nothing here touches a branch or a working file. */
import { copyFileSync, rmSync, statSync, utimesSync } from "node:fs";
import type { Environment } from "../platform/environment.ts";
import { driversOf, keepsBothSides, withoutDrivers } from "./merge_drivers.ts";
import type { RawPath } from "./raw_path.ts";
import { FALLBACK_IDENTITY } from "./repository.ts";
import { fieldsOf, git, gitFailure, type GitPlace, tryGit } from "./run_git.ts";

/** What a tree has at a path: `MODE ID`, or null for nothing. */
export type Entry = string | null;

export interface Difference {
  path: RawPath;
  before: Entry;
  after: Entry;
}

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** The variables that give another commit the same author. */
  author: Environment;
  message: string;
}

export interface Merged {
  /** Its conflicted files hold markers where git can write them, and else one side. */
  tree: string;
  /** Undefined for a clean merge. For each conflicted path, its lines for `update-index --index-info`. */
  conflicts?: Map<RawPath, string[]>;
}

/** For commits that are only a means to a merge or a backup, and that no branch of the user's ever has. */
const SCRATCH_AUTHOR = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, FALLBACK_IDENTITY.name],
    [`GIT_${role}_EMAIL`, FALLBACK_IDENTITY.email],
  ]),
);
/** A submodule that the user's config ignores is still a part of a change. */
const RAW_DIFF = ["--raw", "-z", "--ignore-submodules=none"];

/** About 2,000 files. */
const LARGE_INDEX_BYTES = 160 * 1024;

export const isSubmodule = (entry: Entry): boolean => entry?.startsWith("160000") ?? false;
export const isFile = (entry: Entry): boolean => entry?.startsWith("100") ?? false;
export const idOf = (entry: string): string => entry.slice(entry.indexOf(" ") + 1);

/** Runs one of git's `diff-*` commands, which must not be asked to show renames. */
export async function differences(
  place: GitPlace,
  [command, ...args]: string[],
  input?: string,
): Promise<Difference[]> {
  const fields = fieldsOf(await git(place, [command!, ...RAW_DIFF, ...args], { raw: true, input }));
  const entryOf = (mode: string, id: string): Entry => mode === "000000" ? null : `${mode} ${id}`;
  return Array.from({ length: fields.length / 2 }, (_, at) => {
    const [oldMode, newMode, oldId, newId] = fields[2 * at]!.slice(1).split(" ") as [string, string, string, string];
    return { path: fields[2 * at + 1]!, before: entryOf(oldMode, oldId), after: entryOf(newMode, newId) };
  });
}

/** The queue asks for a candidate's difference twice in a row, and that of two ids never changes. */
let lastDiff: { key: string; found: Difference[] } | undefined;

export async function diffTrees(place: GitPlace, from: string, to: string): Promise<Difference[]> {
  const key = `${from} ${to} ${place.cwd}`;
  if (lastDiff?.key === key) return [...lastDiff.found];
  const found = await differences(place, ["diff-tree", "-r", from, to, "--"]);
  if (/^([0-9a-f]{40,} ){2}/.test(key)) lastDiff = { key, found };
  return [...found];
}

/** The entries of the place's index, or of `tree`. An unmerged path has one of its sides. */
export async function entriesOf(place: GitPlace, tree?: string): Promise<Map<RawPath, string>> {
  const args = tree ? ["ls-tree", "-r", "-z", tree] : ["ls-files", "--stage", "-z"];
  return new Map(
    fieldsOf(await git(place, args, { raw: true })).map((line) => {
      const [mode, second, third] = line.slice(0, line.indexOf("\t")).split(" ");
      return [line.slice(line.indexOf("\t") + 1), `${mode} ${tree ? third : second}`];
    }),
  );
}

/** The unmerged paths of the place's index, each with its lines for `update-index --index-info`. */
export async function unmergedOf(place: GitPlace): Promise<Map<RawPath, string[]>> {
  return byPath(fieldsOf(await git(place, ["ls-files", "--unmerged", "-z"], { raw: true })));
}

function byPath(stages: string[]): Map<RawPath, string[]> {
  return Map.groupBy(stages, (line) => line.slice(line.indexOf("\t") + 1));
}

/** Sets or removes entries of the place's index, then adds the lines of `stages`. */
export async function setEntries(place: GitPlace, entries: [RawPath, Entry][], stages: string[] = []): Promise<void> {
  const removed = entries.filter(([, entry]) => entry === null).map(([path]) => `${path}\0`);
  const lines = [...entries.flatMap(([path, entry]) => entry ? `${entry}\t${path}` : []), ...stages];
  if (removed.length > 0) {
    await git(place, ["update-index", "--force-remove", "-z", "--stdin"], { raw: true, input: removed.join("") });
  }
  if (lines.length === 0) return;
  const input = lines.map((line) => `${line}\0`).join("");
  await git(place, ["update-index", "--add", "--replace", "-z", "--index-info"], { raw: true, input });
}

/** Copies an index with its age, by which git knows the files that it must compare by their content. */
export function copyIndex(from: string, to: string): void {
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats) return rmSync(to, { force: true });
  copyFileSync(from, to);
  const age = new Date(Math.floor(stats.mtimeMs));
  utimesSync(to, age, age);
}

/** Whether the index has so many files that a further git costs less than a look at each. */
export function isLargeIndex(file: string): boolean {
  return (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > LARGE_INDEX_BYTES;
}

/** The commits that `tip` has and `fork` has not, the newest first. */
export async function commitsBetween(place: GitPlace, fork: string, tip: string): Promise<Commit[]> {
  return fork === tip ? [] : await readCommits(place, [tip, `^${fork}`]);
}

/** The commits that `revisions` name as they would for `git rev-list`, the newest first. */
export async function readCommits(place: GitPlace, revisions: string[], max: number = -1): Promise<Commit[]> {
  const format = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B%x00";
  const args = [
    "rev-list",
    "--topo-order",
    "--no-commit-header",
    "--encoding=UTF-8",
    format,
    `--max-count=${max}`,
    "--stdin",
    "--",
  ];
  return fieldsOf(await git(place, args, { input: `${revisions.join("\n")}\n` })).map((record) => {
    const [id = "", tree = "", parents = "", name = "", email = "", date = "", ...lines] = record.trimStart().split(
      "\n",
    );
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    return { id, tree, parents: parents.split(" "), author, message: lines.join("\n") };
  });
}

export function treeOf(place: GitPlace, commit: string): Promise<string> {
  return git(place, ["rev-parse", "--verify", `${commit}^{tree}`]);
}

export function scratchCommit(
  place: GitPlace,
  tree: string,
  parent: string,
  date?: string,
  message: string = "Kept by roost",
): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, `${tree}^{tree}`];
  return git(place, args, {
    variables: { ...SCRATCH_AUTHOR, ...date && { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } },
  });
}

/**
 * Applies the difference from `fork` to `tip` to the commit `onto`, whether or not `onto` descends from `fork`.
 * The user's merge drivers only get to settle a conflict, and only by keeping the lines of both sides.
 *
 * @param label Stores the two sides under names for the conflict markers, and gives those names.
 */
export async function mergeTrees(
  place: GitPlace,
  { fork, tip }: { fork: string; tip: string },
  onto: string,
  label: (base: string, task: string) => string[] = (...sides) => sides,
): Promise<Merged> {
  // Before git 2.40 a merge's base cannot be named, so `onto` is given `fork` as its only parent.
  const [scratch, drivers] = await Promise.all([scratchCommit(place, onto, fork), driversOf(place)]);
  const sides = label(scratch, tip);
  const merge = async ({ flags = [], variables }: Partial<ReturnType<typeof withoutDrivers>>): Promise<Merged> => {
    const args = ["merge-tree", "--write-tree", "--no-messages", "-z", ...sides];
    const result = await tryGit(place, [...flags, ...args], { raw: true, durable: true, variables });
    const [tree, ...stages] = fieldsOf(result.stdout);
    if (!tree || (!result.ok && result.status !== 1)) throw gitFailure(place, args, result);
    return result.ok ? { tree } : { tree, conflicts: byPath(stages) };
  };
  const plain = await merge(withoutDrivers(drivers, sides));
  if (!plain.conflicts) return plain;
  const driven = await merge({}).catch(() => plain);
  const settled = [...plain.conflicts].filter(([path]) => !driven.conflicts?.has(path));
  if (settled.length === 0) return plain;
  const results = new Map((await diffTrees(place, plain.tree, driven.tree)).map(({ path, after }) => [path, after]));
  for (const [path, stages] of settled) {
    const result = results.get(path);
    if (!result || !await keepsBothSides(place, stages, idOf(result))) return plain;
  }
  return results.keys().every((path) => plain.conflicts!.has(path)) ? driven : plain;
}
