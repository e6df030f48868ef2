/** The lock on the index of the user's checkout, which keeps the user's own git out while a task lands. */
import { closeSync, linkSync, openSync, readdirSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { delay, later } from "../platform/delay.ts";
import { withoutSession } from "../platform/environment.ts";
import { readIfPresent, replaceFile } from "../platform/files.ts";
import { usersOfFolder } from "../platform/folder_user.ts";
import { exists } from "../platform/home.ts";
import { endTree } from "../platform/process_tree.ts";
import { identify, isAlive, type ProcessId, processTable } from "../platform/processes.ts";
import { errnoOf } from "../protocol/errors.ts";
import { gitFolderOf } from "./repository_of.ts";
import { type GitPlace, OWN_GIT_MARK } from "./run_git.ts";

const POLL_MS = 5;
/** How the name of a file begins that is about to become the lock. */
const DRAFT_PREFIX = "roost-claim-";
/** How long a git that may have read the old index is given to fail on the lock. */
const READER_PATIENCE_MS = 500;
/** Gits that outlasted that wait, such as one behind a pager, and so are not about to write the index. */
const bystanders = new Set<string>();

/** What roost writes in its lock, so that a lock whose owner has died is known for one. */
interface Claim {
  roost: ProcessId;
  /** The `NAME=value` that the owner's gits carry. */
  mark: string;
}

export interface IndexLock {
  /** For the gits that run under the lock. */
  place: GitPlace;
  /** Whether the lock was taken over from a roost that died, so that no git of the user's has had it since. */
  wasAbandoned: boolean;
  release(): void;
}

/** By checkout, the lock that is kept for this process's next landing there. */
const reserved = new Map<string, IndexLock>();

/** Keeps a lock for the next {@link lockIndex} in its checkout, for `forMs` at most. Gives the way to let go sooner. */
export function reserve(lock: IndexLock, forMs: number): () => void {
  const top = lock.place.cwd;
  const release = (): void => {
    cancelTimer();
    if (reserved.get(top) === lock && reserved.delete(top)) lock.release();
  };
  const cancelTimer = later(forMs, release);
  reserved.set(top, lock);
  return release;
}

/** Takes the lock, or gives undefined if the user's git has held it for `patienceMs`. */
export async function lockIndex(place: GitPlace, patienceMs: number): Promise<IndexLock | undefined> {
  const kept = reserved.get(place.cwd);
  if (reserved.delete(place.cwd)) return kept;
  const file = `${gitFolderOf(place.cwd)}/index.lock`;
  const id = crypto.randomUUID();
  const claim: Claim = { roost: identify(process.pid)!, mark: `ROOST_LANDING=${id}` };
  let wasAbandoned = false;
  for (const deadline = performance.now() + patienceMs; !tryCreate(file, JSON.stringify(claim));) {
    const abandoned = abandonedClaimOf(place.cwd);
    if (abandoned) {
      await endTree({ roots: [], mark: abandoned.mark });
      wasAbandoned = abandonedClaimOf(place.cwd)?.mark === abandoned.mark;
      if (wasAbandoned) {
        // The lock is never free in between, or the user's git could commit a half-done landing.
        replaceFile(file, JSON.stringify(claim));
        break;
      }
    } else if (performance.now() > deadline) return undefined;
    else await delay(POLL_MS);
    place.signal?.throwIfAborted();
  }
  removeDrafts(dirname(file));
  // Nothing may cut a landing short and leave the user's files half updated, so it drops the signal and the session's mark.
  const env = { ...withoutSession(place.env), ROOST_LANDING: id };
  return { place: { ...place, env, signal: undefined }, wasAbandoned, release: () => rmSync(file, { force: true }) };
}

/** The claim in the checkout's lock, if a roost has died holding that. */
export function abandonedClaimOf(top: string): Claim | undefined {
  const text = readIfPresent(`${gitFolderOf(top)}/index.lock`, "latin1");
  const claim: Claim | undefined = text?.startsWith('{"roost":') ? JSON.parse(text) : undefined;
  return claim && !isAlive(claim.roost) ? claim : undefined;
}

/**
 * Waits, with the lock held, for the user's gits that were already running in the checkout, since git holds the lock
 * for only a part of a command. `git reset` and `git switch` move HEAD after they have let go of it, so a landing waits
 * before it begins. `git commit` reads the index before it takes the lock, and would write the old one back, so a
 * landing waits again after it has changed the index.
 */
export async function outwaitReaders(top: string): Promise<void> {
  const keyOf = ({ pid, start }: ProcessId): string => `${pid} ${start}`;
  let readers = (await usersOfFolder(top, "git"))
    .filter((reader) => !bystanders.has(keyOf(reader)) && !processTable.carries(reader.pid, OWN_GIT_MARK));
  for (const deadline = performance.now() + READER_PATIENCE_MS; readers.length > 0 && performance.now() < deadline;) {
    await delay(1);
    readers = readers.filter(isAlive);
  }
  for (const reader of readers) bystanders.add(keyOf(reader));
}

/**
 * Creates the lock with its claim already in it. If roost were killed between making the file and writing it, the empty
 * lock would pass for one of the user's git, and nothing would ever clear it.
 */
function tryCreate(file: string, text: string): boolean {
  const folder = dirname(file);
  const draft = `${folder}/${DRAFT_PREFIX}${process.pid}`;
  try {
    writeFileSync(draft, text, { flag: "wx" });
    linkSync(draft, file);
  } catch (error) {
    // The lock is held, or its holder has just deleted this draft.
    if (errnoOf(error) === "EEXIST" || (errnoOf(error) === "ENOENT" && exists(folder))) return false;
    // Some file systems, such as FAT, have no hard links.
    return tryCreateThenWrite(file, text);
  } finally {
    rmSync(draft, { force: true });
  }
  return true;
}

/** Deletes the drafts of locks that killed processes have left. The caller holds the lock. */
function removeDrafts(folder: string): void {
  const drafts = readdirSync(folder).filter((name) => name.startsWith(DRAFT_PREFIX));
  for (const name of drafts) rmSync(`${folder}/${name}`, { force: true });
}

function tryCreateThenWrite(file: string, text: string): boolean {
  let fd: number;
  try {
    fd = openSync(file, "wx");
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
  try {
    writeSync(fd, text);
    return true;
  } catch (error) {
    rmSync(file);
    throw error;
  } finally {
    closeSync(fd);
  }
}
