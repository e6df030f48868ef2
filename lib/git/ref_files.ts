/**
 * Reads refs from their files, as gitrepository-layout(5) describes them. A task asks for refs eight times, and starting
 * git takes 2 ms each time. Whatever is unusual or large gives undefined, and is left to git.
 */
import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { readIfPresent } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { orNothing } from "../platform/processes.ts";
import { commonFolderOf } from "./repository_of.ts";

const ID = /^([0-9a-f]{40}|[0-9a-f]{64})\n$/;
/** A name that git would accept, and that is the same as text and as bytes. */
const PLAIN_NAME = /^refs(\/\w[\w+@-]*(\.[\w+@-]+)*)+$/;
const PACKED_MAX_BYTES = 64 * 1024;
const LOOSE_MAX = 100;

/** The commit of a ref that has a file of its own. */
export function looseTipOf(top: string, ref: string): string | undefined {
  const [text = ""] = orNothing(() => [readFileSync(`${commonFolderOf(top)}/${ref}`, "latin1")]);
  return ID.test(text) ? text.trim() : undefined;
}

/** The ids of the refs that have one of these names or lie below one, by their names and in git's order. */
export function refsInFiles(top: string, names: string[]): Map<string, string> | undefined {
  // A file that goes missing meanwhile has been packed or deleted, and git knows which.
  return orNothing(() => [readRefs(commonFolderOf(top), names)])[0];
}

function readRefs(folder: string, names: string[]): Map<string, string> | undefined {
  if (!exists(`${folder}/HEAD`) || exists(`${folder}/reftable`) || !names.every(isPlain)) return undefined;
  const loose = names.flatMap((name) => filesAt(folder, name)).filter((name) => !name.endsWith(".lock"));
  if (loose.length > LOOSE_MAX || !loose.every(isPlain)) return undefined;
  const texts = loose.map((name): [string, string] => [name, readFileSync(`${folder}/${name}`, "latin1")]);
  // git packs a ref before it removes its file, so this order misses none.
  if ((statSync(`${folder}/packed-refs`, { throwIfNoEntry: false })?.size ?? 0) > PACKED_MAX_BYTES) return undefined;
  const packed = (readIfPresent(`${folder}/packed-refs`, "latin1") ?? "").matchAll(/^(\w+) ([^\n]+)/gm)
    .map(([, id, name]): [string, string] => [name!, `${id}\n`])
    .filter(([ref]) => names.some((name) => `${ref}/`.startsWith(`${name}/`)));
  const all = new Map([...packed, ...texts]);
  const refs = new Map<string, string>();
  for (const name of [...all.keys()].sort()) {
    const text = all.get(name)!;
    const id = text.startsWith("ref: ") ? all.get(text.slice("ref: ".length).trim()) : text;
    if (!id || !ID.test(id)) return undefined;
    refs.set(name, id.trim());
  }
  return refs;
}

function isPlain(name: string): boolean {
  return PLAIN_NAME.test(name);
}

function filesAt(folder: string, name: string): string[] {
  const stats = statSync(`${folder}/${name}`, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [name] : [];
  return readdirSync(`${folder}/${name}`, { withFileTypes: true })
    .flatMap((entry) => entry.isDirectory() ? filesAt(folder, `${name}/${entry.name}`) : `${name}/${entry.name}`);
}

/** Whether the repository's one checkout is at `top`, so that its file HEAD names the only branch that is checked out. */
export function isOnlyCheckout(top: string): boolean {
  // A bare repository's HEAD names a branch too, so only one with an index counts.
  return exists(`${top}/.git/index`) && !exists(`${top}/.git/worktrees`) &&
    lstatSync(`${top}/.git/HEAD`, { throwIfNoEntry: false })?.isFile() === true;
}
