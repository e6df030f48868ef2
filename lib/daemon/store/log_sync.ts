import { fdatasync, fdatasyncSync, openSync } from "node:fs";
import { flushDriveCache } from "../../platform/drive_cache.ts";

/**
 * Syncs the write-ahead log on another thread, for commits that SQLite has only written. In WAL mode that sync is all
 * that `synchronous = FULL` adds to `NORMAL`.
 */
export class LogSync {
  #fd: number | undefined;
  /** Whoever waits for the sync that is under way, if one is. */
  #waiting: (() => void)[] | undefined;

  /** @param onFailure A commit that is not synced cannot be rolled back, so this must end the process. */
  constructor(private readonly path: string, private readonly onFailure: (error: unknown) => void) {}

  get isRunning(): boolean {
    return this.#waiting !== undefined;
  }

  /** Runs `next` when the sync that is under way has ended; at once if there is none. */
  after(next: () => void): void {
    if (this.#waiting) this.#waiting.push(next);
    else next();
  }

  /** The earlier sync must have ended. */
  start(onSynced: () => void): void {
    const waiting = this.#waiting = [onSynced];
    fdatasync(this.#open(), (error) => {
      if (error) this.onFailure(error);
      else if (this.#waiting === waiting) this.#end();
    });
  }

  /** Syncs on this thread, which also ends the wait for a sync that is under way. */
  now(): void {
    try {
      fdatasyncSync(this.#open());
    } catch (error) {
      return this.onFailure(error);
    }
    this.#end();
  }

  #open(): number {
    return this.#fd ??= openSync(this.path, "r");
  }

  #end(): void {
    flushDriveCache(this.path);
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const next of waiting) next();
  }
}
