/**
 * A repository that borrows the user's objects and config, and has its own refs, stash, index and locks. Its files are
 * written as gitrepository-layout(5) describes them, which spares the two calls of git that would make them.
 */
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readIfPresent, replaceFile } from "../platform/files.ts";
import { type Lender, lfsFolderOf } from "./lender.ts";
import { type RawPath, toRaw } from "./raw_path.ts";
import { refOf } from "./repository.ts";
import { LENDER_FILE } from "./repository_of.ts";
import { git, type GitPlace } from "./run_git.ts";

/** Holds the ids of commits that are no work of the checkout's own, or that are accounted for. */
const KNOWN_COMMITS = "roost/known";
/** In the git folder, the settings that hold only between attempts, for the user's own git. */
export const OUTSIDE_CONFIG = "roost/outside";

/** Makes the git folder of `top`, with a copy of the user's refs. HEAD is `commit`, on `branch` if one is given. */
export function createRepository(lender: Lender, top: string, commit: string, branch?: string): void {
  const heads = dirname(refOf(branch ?? "none"));
  for (const folder of ["objects/info", "objects/pack", heads, "refs/tags", "info", "roost"]) {
    mkdirSync(`${top}/.git/${folder}`, { recursive: true });
  }
  const files = {
    config: configFilesOf(lender).config,
    "packed-refs": lender.refs.map((ref) => `${ref}\n`).join(""),
    ...branch && { [refOf(branch)]: `${commit}\n` },
    "info/exclude": readIfPresent(`${lender.commonFolder}/info/exclude`, "latin1") ?? "",
    HEAD: `${branch ? `ref: ${refOf(branch)}` : commit}\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(`${top}/.git/${name}`, text, "latin1");
  if (lender.sparse !== undefined) writeFileSync(`${top}/.git/info/sparse-checkout`, lender.sparse, "latin1");
  addKnownCommits(top, lender.refs.map((ref) => ref.split(" ")[0]!));
  linkRepository(lender, top);
}

/** The repository's own config, which a worker may add to, and the file that it includes, which roost keeps up to date. */
export function configFilesOf(lender: Lender): Record<"config" | "roost/config", string> {
  const { config, configFiles } = lender;
  const format = config.get("extensions.objectformat");
  const hooksPath = config.get("core.hookspath");
  const settings = [
    "[include]",
    ...configFiles.map((file) => `path = ${quote(file)}`),
    "[core]",
    ...["bare = false", "logAllRefUpdates = true", "fsmonitor = false", "splitIndex = false", "ignoreStat = false"],
    ...hooksPath?.startsWith("../") ? [`hooksPath = ${quote(resolve(lender.top, hooksPath))}`] : [],
    ...["[index]", "sparse = false", "[gc]", "auto = 0", "[maintenance]", "auto = false"],
    "[lfs]",
    `storage = ${quote(lfsFolderOf(lender))}`,
  ];
  return {
    "config": `[core]\n\trepositoryformatversion = ${format ? 1 : 0}\n` +
      (format ? `[extensions]\n\tobjectformat = ${format}\n` : "") +
      `[include]\n\tpath = roost/config\n\tpath = ${OUTSIDE_CONFIG}\n`,
    "roost/config": `${settings.join("\n")}\n`,
  };
}

/** Points the repository at `top` at the user's, which may have moved or changed since it was made. */
export function linkRepository(lender: Lender, top: string): void {
  const { commonFolder } = lender;
  const write = (name: string, text: string): void => {
    if (readIfPresent(`${top}/.git/${name}`) !== text) replaceFile(`${top}/.git/${name}`, text);
  };
  write("objects/info/alternates", `${commonFolder}/objects\n`);
  write("roost/config", configFilesOf(lender)["roost/config"]);
  write(LENDER_FILE, lender.place.cwd);
  for (const name of ["shallow", "info/attributes"]) {
    const text = readIfPresent(`${commonFolder}/${name}`);
    if (text !== undefined) write(name, text);
  }
}

/** Brings the copies of the user's refs up to date. A ref that the worker has moved is left alone, unless it is the base. */
export async function refreshRefs(lender: Lender, place: GitPlace, base: string): Promise<void> {
  const known = knownCommits(place.cwd);
  const listing = await git(place, ["for-each-ref", "--format=%(objectname) %(refname)"], { raw: true });
  const current = new Map(listing.split("\n").map((line) => line.split(" ").reverse() as [string, string]));
  const updates = lender.refs.map((ref) => ref.split(" ") as [string, string]).filter(([id, name]) => {
    const own = current.get(name);
    return own !== undefined && own !== id && (known.has(own) || name === toRaw(refOf(base)));
  });
  if (updates.length === 0) return;
  const displaced = updates.map(([, name]) => current.get(name)!).filter((id) => !known.has(id));
  const lines = [
    ...updates.map(([id, name]) => `update ${name} ${id}`),
    ...displaced.map((id) => `update ${SET_ASIDE}/${id} ${id}`),
  ];
  addKnownCommits(place.cwd, updates.map(([id]) => id));
  await git(place, ["update-ref", "--no-deref", "--stdin"], { raw: true, input: `${lines.join("\n")}\n` });
}

/** Below this ref lies work that roost had to move out of the way. A checkout that has any is kept. */
export const SET_ASIDE = "refs/roost/set-aside";

export function addKnownCommits(top: string, ids: string[]): void {
  appendFileSync(`${top}/.git/${KNOWN_COMMITS}`, ids.map((id) => `${id}\n`).join(""));
}

export function knownCommits(top: string): Set<string> {
  return new Set(readIfPresent(`${top}/.git/${KNOWN_COMMITS}`)?.split("\n").filter(Boolean));
}

/** Replaces one of roost's blocks in the checkout's own exclude file. The worker's lines there stay. */
export function setExcluded(top: string, block: "hooks" | "setup", paths: RawPath[]): void {
  const file = `${top}/.git/info/exclude`;
  const [begin, end] = [`\n# roost: from ${block}\n`, `# roost: end of ${block}\n`];
  const text = readIfPresent(file, "latin1") ?? "";
  const [from, to] = [text.indexOf(begin), text.indexOf(end)];
  const rest = from < 0 || to < 0 ? text : text.slice(0, from) + text.slice(to + end.length);
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`);
  const next = paths.length > 0 ? rest + begin + patterns.join("") + end : rest;
  // Another git of roost's may be reading the file, and fails if it shrinks meanwhile.
  if (next !== text) replaceFile(file, next, { encoding: "latin1" });
}

/** A value as a config file spells it. */
export function quote(value: string): string {
  return `"${value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
