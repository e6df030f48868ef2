import { DatabaseSync } from "node:sqlite";
import { messageOf } from "../protocol/errors.ts";

/**
 * Takes an exclusive lock that the kernel frees when this process dies, however it dies. SQLite is the one way to a
 * file lock that both runtimes have.
 *
 * @param patienceMs Two takers can hold each other off for a moment, and a killed holder takes a moment to die.
 * @returns The lock, which must be kept from the garbage collector, or undefined if another process holds it.
 */
export function tryLock(path: string, patienceMs: number): { close(): void } | undefined {
  const lock = new DatabaseSync(path);
  try {
    lock.exec(`PRAGMA busy_timeout = ${patienceMs}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);
    return lock;
  } catch (error) {
    lock.close();
    if (messageOf(error).includes("locked")) return undefined;
    throw new Error(`Cannot lock ${path}: ${messageOf(error)}. If no daemon runs, that file can be deleted`);
  }
}
