import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { errnoOf } from "../protocol/errors.ts";

/** What roost remembers of a worktree, in a file beside it. */
export interface WorktreeNotes {
  /** Set while git checks the files out. If it is still set later, nobody has worked there. */
  halfMade: boolean;
  /** Whether the setup command has succeeded here. */
  setUp: boolean;
  /** The files that setup and verify commands left, each with its fingerprint at that time. */
  byproducts: [path: string, fingerprint: string][];
  /** The files in which roost last left conflicts for the worker. */
  conflicts: string[];
}

export const FRESH_NOTES: WorktreeNotes = { halfMade: false, setUp: false, byproducts: [], conflicts: [] };

export async function readNotes(worktree: string): Promise<WorktreeNotes | undefined> {
  try {
    return JSON.parse(await readFile(`${worktree}.json`, "utf8"));
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Changes some of the notes, atomically and durably. */
export async function updateNotes(worktree: string, changes: Partial<WorktreeNotes>): Promise<void> {
  const notes = { ...FRESH_NOTES, ...await readNotes(worktree), ...changes };
  await mkdir(dirname(worktree), { recursive: true });
  const file = await open(`${worktree}.json.new`, "w");
  try {
    await file.writeFile(JSON.stringify(notes));
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(`${worktree}.json.new`, `${worktree}.json`);
}

export function removeNotes(worktree: string): Promise<void> {
  return rm(`${worktree}.json`, { force: true });
}
