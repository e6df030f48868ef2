/**
 * On another machine, checkouts borrow from a mirror of the user's repository. It has the base's history and what
 * shapes a commit. It has none of the user's other branches, remotes or credentials.
 */
import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { readIfPresent, removeFolder, replaceFile } from "../platform/files.ts";
import { findProgram } from "../platform/find_program.ts";
import { exists } from "../platform/home.ts";
import { quote } from "./borrowed_repository.ts";
import type { Lender } from "./lender.ts";
import { requireRecentGit } from "./repository.ts";
import type { RawPath } from "./raw_path.ts";
import { fieldsOf, git, type GitPlace } from "./run_git.ts";
import { type Difference, isFile } from "./trees.ts";

const SETTINGS = ["user.name", "user.email", "core.autocrlf", "core.eol", "commit.cleanup"];
/** The hooks that judge a commit. The others act on the user's machine. */
const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"];

const FILTER_KEY = /^filter\.(\S+)\.(?:clean|process)$/;

/** A host has no signing key. Nor may its Git LFS swap a file for a pointer, since only the pointer would come home. */
const FIXED_SETTINGS =
  '[commit]\n\tgpgSign = false\n[filter "lfs"]\n\tprocess =\n\tclean =\n\tsmudge =\n\trequired = false\n';

export interface Furnishings {
  objectFormat: string;
  /** A digest of the user's tags, which are sent again when it changes. */
  tags: string;
  /** By their paths in the git folder, with one character for each byte. */
  files: Record<string, string>;
}

export function furnishingsOf({ config, commonFolder, refs, top, place: { env } }: Lender): Furnishings {
  const expand = (path: string): string => resolve(top, path.replace(/^~(?=\/)/, env.HOME ?? "~"));
  const read = (path: string): string => readIfPresent(path, "latin1") ?? "";
  const hooksPath = config.get("core.hookspath");
  // A folder of hooks inside the checkout comes with the commit, or is made by setup.
  const isInCheckout = hooksPath !== undefined && !/^(\/|~|\.\.\/|\.git\/)/.test(hooksPath);
  const hooks = isInCheckout
    ? []
    : HOOKS.map((name) => [name, `${expand(hooksPath ?? `${commonFolder}/hooks`)}/${name}`]);
  const settings = [...SETTINGS, ...isInCheckout ? ["core.hookspath"] : []].filter((key) => config.has(key))
    .map((key) => `[${key.replace(".", "]\n\t")} = ${quote(config.get(key)!)}\n`);
  const filters = [...config].flatMap(([key, command]) => command && FILTER_KEY.exec(key)?.[1] || []);
  if (filters.length > 0) settings.push(`[roost]\n\tfilters = ${quote(filters.join(" "))}\n`);
  const ignored = config.get("core.excludesfile") ?? `${env.XDG_CONFIG_HOME || "~/.config"}/git/ignore`;
  const files = {
    "lent": Buffer.from(`${settings.join("")}${FIXED_SETTINGS}`).toString("latin1"),
    "info/exclude": `${read(expand(ignored))}\n${read(`${commonFolder}/info/exclude`)}`,
    "info/attributes": read(`${commonFolder}/info/attributes`),
    "shallow": read(`${commonFolder}/shallow`),
    ...Object.fromEntries(
      hooks.filter(([, path]) => findProgram(path!)).map((
        [name, path],
      ) => [`hooks/${name}`, readFileSync(path!, "latin1")]),
    ),
  };
  const tags = hash("sha256", refs.filter((ref) => ref.includes(" refs/tags/")).join("\n"));
  return { objectFormat: config.get("extensions.objectformat") ?? "sha1", tags, files };
}

/** The changed files that the user's git would have put through a filter, such as git-crypt's, which this host lacks. */
export async function unfilteredAmong({ config }: Lender, place: GitPlace, changes: Difference[]): Promise<RawPath[]> {
  const lacking = (config.get("roost.filters")?.split(" ") ?? [])
    .filter((name) => !config.get(`filter.${name}.clean`) && !config.get(`filter.${name}.process`));
  const input = changes.filter(({ after }) => isFile(after)).map(({ path }) => `${path}\0`).join("");
  if (lacking.length === 0 || !input) return [];
  const fields = fieldsOf(await git(place, ["check-attr", "-z", "--stdin", "filter"], { raw: true, input }));
  return fields.filter((_, at) => at % 3 === 0 && lacking.includes(fields[at + 2]!));
}

/** Tells how far back the history goes that these furnishings come with. A shallow clone can be deepened at any time. */
export function depthOf({ files }: Furnishings): string {
  return files.shallow ? hash("sha256", files.shallow) : "";
}

/** Gives the mirror just these tags on the history of `base`. */
export async function setTags(place: GitPlace, base: string, tags: [string, string][]): Promise<void> {
  const names = new Set(tags.map(([name]) => name));
  const gone = (await tagsIn(place, base)).filter(([name]) => !names.has(name));
  // Apart, since a new tag may have a deleted one's name for its folder.
  for (const lines of [gone.map(([name]) => `delete ${name}\n`), tags.map(([name, id]) => `update ${name} ${id}\n`)]) {
    if (lines.length > 0) await git(place, ["update-ref", "--stdin"], { input: lines.join("") });
  }
}

/** `[name, id]` for each tag on the history of `commit`. A build may well ask `git describe` for its version. */
export async function tagsIn(place: GitPlace, commit: string): Promise<[string, string][]> {
  const format = "--format=%(refname) %(objectname)";
  const listing = await git(place, ["for-each-ref", `--merged=${commit}`, format, "refs/tags"]);
  return listing.split("\n").filter(Boolean).map((line) => line.split(" ") as [string, string]);
}

export function digestOf(furnishings: Furnishings): string {
  return hash("sha256", JSON.stringify(furnishings));
}

/** Makes the mirror at `place` unless it is there, and gives it the user's settings as they are now. */
export async function furnishMirror(place: GitPlace, { objectFormat, files }: Furnishings): Promise<void> {
  const folder = `${place.cwd}/.git`;
  if (!exists(folder)) await createMirror(place, objectFormat);
  for (const name of ["shallow", "info/attributes", ...HOOKS.map((hook) => `hooks/${hook}`)]) {
    if (!files[name]) rmSync(`${folder}/${name}`, { force: true });
  }
  for (const [name, text] of Object.entries(files).filter(([, text]) => text !== "")) {
    replaceFile(`${folder}/${name}`, text, { encoding: "latin1" });
    if (name.startsWith("hooks/")) chmodSync(`${folder}/${name}`, 0o755);
  }
}

async function createMirror(place: GitPlace, objectFormat: string): Promise<void> {
  const unfinished = { ...place, cwd: `${place.cwd}.new` };
  await removeFolder(unfinished.cwd);
  mkdirSync(unfinished.cwd, { recursive: true });
  requireRecentGit(await git(unfinished, ["version"]));
  // HEAD names a branch that never comes to exist, so that no base counts as checked out.
  await git(unfinished, ["init", "--quiet", "--template=", `--object-format=${objectFormat}`, "-b", "roost-mirror"]);
  for (const folder of ["hooks", "info"]) mkdirSync(`${unfinished.cwd}/.git/${folder}`, { recursive: true });
  writeFileSync(`${unfinished.cwd}/.git/config`, "[include]\n\tpath = lent\n", { flag: "a" });
  renameSync(unfinished.cwd, place.cwd);
}

/** Those of `ids` that the repository has. */
export async function presentOf(place: GitPlace, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const listing = await git(place, ["cat-file", "--batch-check=%(objectname)"], { input: `${ids.join("\n")}\n` });
  return listing.split("\n").filter((line) => !line.includes(" "));
}
