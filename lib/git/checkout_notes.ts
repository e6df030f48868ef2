import { readIfPresent, replaceFile } from "../platform/files.ts";
import type { RawPath } from "./raw_path.ts";
import type { Difference, Entry } from "./trees.ts";

/** A path that roost left in conflict for the worker. */
export interface Conflict {
  path: RawPath;
  /** What roost left there. */
  entry: Entry;
  /** Its sides, as lines for `update-index --index-info`. */
  stages: string[];
}

/** What roost remembers of a task's checkout. */
export interface CheckoutNotes {
  /** The commit of the base that the checkout's work stands on. */
  fork: string;
  /** The state of the index and of HEAD when the checkout was made. While that lasts, nothing is staged or hidden from git. */
  madeAs?: string;
  /** The tip that was last handed in from here. */
  published: string | null;
  /** The setup command that last succeeded here, and the fork that it ran on. */
  setup: { command: string | null; fork: string } | null;
  /** While setup runs: a tree of the files as they were before. */
  beforeSetup: string | null;
  /** What an interrupted setup wrote, and the ref that keeps it, until the next setup has run. */
  interrupted?: { ref: string; written: Difference[] };
  /** Since when the ignored files are the worker's, and not setup's. */
  setUpAt: number;
  /** The ignored files that workers had written before that. */
  earlierIgnored: RawPath[];
  /** The other files and folders that git ignored when setup had run. */
  ignoredAfterSetup?: RawPath[];
  /** What setup wrote. */
  byproducts: Difference[];
  /** Files that the worker took out of git and left in place. */
  untracked: RawPath[];
  /** Files that earlier attempts deleted. If one is there again, a worker has written it anew. */
  deleted: RawPath[];
  conflicts: Conflict[];
  /** Reasons for a review that an earlier checkout of the task has passed on. */
  doubts?: string[];
  /** While the work is being moved to a newer base: where it is going. */
  move: { fork: string; head: string; tree: string; unmerged: string[] } | null;
}

export const notesFileOf = (top: string): string => `${top}/.git/roost/notes`;

export function freshNotes(fork: string): CheckoutNotes {
  const nothing = { published: null, setup: null, beforeSetup: null, move: null };
  return {
    fork,
    ...nothing,
    setUpAt: Date.now(),
    earlierIgnored: [],
    byproducts: [],
    untracked: [],
    deleted: [],
    conflicts: [],
  };
}

/** Undefined if there are none, or if a power cut left the file empty. */
export function readNotes(top: string): CheckoutNotes | undefined {
  const text = readIfPresent(notesFileOf(top));
  return text ? JSON.parse(text) : undefined;
}

/** Changes `notes`, and the file. */
export function saveNotes(top: string, notes: CheckoutNotes, changes: Partial<CheckoutNotes> = {}): void {
  replaceFile(notesFileOf(top), JSON.stringify(Object.assign(notes, changes)), { durable: Boolean(changes.move) });
}
