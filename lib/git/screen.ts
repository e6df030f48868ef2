/** Looks through a change for what should not land unseen. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileAt, namesOf, type RawPath, statAt } from "./raw_path.ts";
import { fieldsOf, git, type GitPlace } from "./run_git.ts";
import { type Difference, idOf, isFile } from "./trees.ts";

const MB = 1024 * 1024;
export const FILE_MAX_BYTES = 10 * MB;
const NEW_FILES_MAX = 1000;
const TICKED_FILES_MAX = 5;
const BOX = /\[[ xX-]\]/g;
const MARKER = /^(<{7}|>{7})( |\r?$)/gm;
/** A key's header with its first line of data, since code that only handles keys names the header too. */
const PRIVATE_KEY = /-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\w-]+: .*)+[A-Za-z0-9+/]{16}/g;
const KEY_HEADER = /^-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----\r?$/gm;
const SECRET_NAME =
  /(^|\/)(\.env(\.[^/]*)?|[^/]*\.(env|p12|pfx|jks|keystore|ppk)|id_(rsa|dsa|ecdsa|ed25519)|\.netrc)$/i;
const EXAMPLE_NAME =
  /[._-](example|sample|template|dist|defaults|schema)(\.env)?$|(^|\/)(example|sample)\.env$|\.d\.ts$/i;

export interface Screening {
  /** Files that have gained conflict markers. */
  marked: RawPath[];
  /** Reasons for the user to look, a sentence each. */
  concerns: string[];
}

export function hasSecretName(path: RawPath): boolean {
  return SECRET_NAME.test(path) && !EXAMPLE_NAME.test(path);
}

export function hasPrivateKey(text: string): boolean {
  return text.includes("PRIVATE KEY") && [PRIVATE_KEY, KEY_HEADER].some((pattern) => text.search(pattern) >= 0);
}

/** Reads the changed files from the checkout at `place.cwd`, and asks git only about those that look wrong. */
export async function screen(place: GitPlace, changes: Difference[]): Promise<Screening> {
  const moved = new Set(changes.filter(({ after }) => after === null).map(({ before }) => before));
  const written = changes.filter(({ after }) => after !== null && !moved.has(after));
  const added = written.filter(({ before }) => before === null);
  const [large, keys, marked, converted]: [RawPath[], RawPath[], RawPath[], RawPath[]] = [[], [], [], []];
  for (const { path, before, after } of written.filter(({ after }) => isFile(after))) {
    const stats = statAt(place.cwd, path);
    if (!stats?.isFile()) continue;
    if (stats.size > FILE_MAX_BYTES) {
      // What git holds of a file in LFS is only a pointer.
      if (Number(await git(place, ["cat-file", "-s", idOf(after!)])) > FILE_MAX_BYTES) large.push(path);
      continue;
    }
    const text = readFileSync(fileAt(place.cwd, path), "latin1");
    if (isFile(before) && idOf(before!) !== idOf(after!) && isBlob(text, idOf(before!))) converted.push(path);
    const hasGained = async (pattern: RegExp): Promise<boolean> => {
      const count = text.match(pattern)?.length ?? 0;
      if (count === 0 || !isFile(before)) return count > 0;
      return count >
        ((await git(place, ["cat-file", "blob", idOf(before!)], { raw: true })).match(pattern)?.length ?? 0);
    };
    if (text.includes("PRIVATE KEY") && (await hasGained(PRIVATE_KEY) || await hasGained(KEY_HEADER))) keys.push(path);
    if (await hasGained(MARKER) && !await meansItsMarkers(place, path)) marked.push(path);
  }
  const secrets = changes.filter(({ path, before, after }) =>
    !before && after && hasSecretName(path) && !keys.includes(path)
  );
  const concerns = [
    large.length > 0 && `It has a file over ${FILE_MAX_BYTES / MB} MB: ${namesOf(large)}`,
    added.length > NEW_FILES_MAX &&
    `It adds ${added.length} files, such as ${namesOf(added.map(({ path }) => path), 3)}`,
    converted.length > 0 &&
    "It changes files that the worker left as they were, since git converts their line endings or filters them. " +
      `Commit \`git add --renormalize .\` to settle that: ${namesOf(converted)}`,
    keys.length > 0 && `It adds a private key: ${namesOf(keys)}`,
    secrets.length > 0 && `It adds a file that may hold secrets: ${namesOf(secrets.map(({ path }) => path))}`,
    await onlyTicks(place, changes) && `It only ticks boxes in ${namesOf(changes.map(({ path }) => path))}`,
  ];
  return { marked, concerns: concerns.filter((concern) => concern !== false) };
}

/** A worker that has ticked its task in the plan and done nothing else would pass every check. */
async function onlyTicks(place: GitPlace, changes: Difference[]): Promise<boolean> {
  const areEdits = changes.every(({ path, before, after }) => /\.md$/i.test(path) && isFile(before) && isFile(after));
  if (!areEdits || changes.length === 0 || changes.length > TICKED_FILES_MAX) return false;
  for (const { path, before, after } of changes) {
    if (idOf(before!) === idOf(after!) || (statAt(place.cwd, path)?.size ?? 0) > FILE_MAX_BYTES) return false;
    const [old, now] = await Promise.all(
      [before!, after!].map((entry) => git(place, ["cat-file", "blob", idOf(entry)], { raw: true })),
    );
    if (old!.replace(BOX, "[ ]") !== now!.replace(BOX, "[ ]")) return false;
  }
  return true;
}

/** Whether `id` names exactly these bytes, in a repository of either hash. */
function isBlob(bytes: string, id: string): boolean {
  const digest = createHash(id.length > 40 ? "sha256" : "sha1").update(`blob ${bytes.length}\0`).update(
    bytes,
    "latin1",
  );
  return digest.digest("hex") === id;
}

/** A file that is meant to hold such lines says so as it would to git, by asking for markers of another size. */
async function meansItsMarkers(place: GitPlace, path: RawPath): Promise<boolean> {
  const args = ["check-attr", "-z", "--stdin", "conflict-marker-size"];
  return Number(fieldsOf(await git(place, args, { raw: true, input: `${path}\0` }))[2]) > 7;
}
