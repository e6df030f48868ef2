import { chmodSync, closeSync, fsyncSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { flushDriveCache } from "../../platform/drive_cache.ts";
import { messageOf } from "../../protocol/errors.ts";

/** "roos", which tells roost's store from any other SQLite file. */
const APPLICATION_ID = 0x726f6f73;
/** Every commit rewrites whole pages, so small ones make it quicker. */
const PAGE_BYTES = 2048;
/** A store up to this size is checked page by page at each start. A larger one would make restarts slow. */
const CHECK_AT_START_MAX_BYTES = 16 * 1024 * 1024;

export const DURABILITY = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON";
/** A commit that leaves this many pages in the log copies them into the store's file. */
export const CHECKPOINT_PAGES = 2000;
/** The log is cut back to this size once it has been copied. */
export const LOG_KEPT_BYTES = 8 * 1024 * 1024;

export const RESTORE_ADVICE = "Restore a backup over it, or move roost.db* away to start with an empty board";

/**
 * Opens the store, creating it if there is none.
 *
 * @param migrations The SQL that leads from each format to the next. Their number is the current format.
 * @throws If the store is damaged, read-only or newer. It is then left as it was.
 */
export function openDatabase(path: string, migrations: readonly string[]): DatabaseSync {
  try {
    if (!statSync(path, { throwIfNoEntry: false })) create(path, migrations);
    inspect(path, migrations.length);
    for (const file of [path, `${path}-wal`, `${path}-shm`]) {
      if ((statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) chmodSync(file, 0o600);
    }
    const db = connectDatabase(path);
    secureRecoveredLog(db);
    migrate(db, migrations);
    return db;
  } catch (error) {
    const advice = isDamage(error) ? `. It is damaged and was left untouched. ${RESTORE_ADVICE}` : "";
    throw new Error(`Cannot open the store ${path}: ${messageOf(error)}${advice}`);
  }
}

/** One more connection to a store that is open. */
export function connectDatabase(path: string): DatabaseSync {
  const db = new DatabaseSync(path);
  db.exec(`PRAGMA journal_mode = WAL; ${DURABILITY}; PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -8192; PRAGMA journal_size_limit = ${LOG_KEPT_BYTES}; PRAGMA busy_timeout = 1000;
    PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
  return db;
}

/** A log that a crash left may end in a commit that was never fsynced, and a retry would be answered from its key. */
function secureRecoveredLog(db: DatabaseSync): void {
  try {
    db.exec("PRAGMA wal_checkpoint(PASSIVE)");
  } catch {
    // On a full disk the board should still be readable.
  }
}

/** Whether an error says that the file is corrupt. Deno gives SQLite's message but not always its code. */
export function isDamage(error: unknown): boolean {
  return /malformed|not a database|corrupt|truncated|is missing/.test(messageOf(error));
}

/** Built aside and then renamed, so that an empty or half-made `roost.db` can only mean damage. */
function create(path: string, migrations: readonly string[]): void {
  if (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) {
    throw new Error("the file is missing, though its write-ahead log is there");
  }
  const draft = `${path}.new`;
  rmSync(draft, { force: true });
  const db = new DatabaseSync(draft);
  try {
    db.exec(
      `PRAGMA page_size = ${PAGE_BYTES}; PRAGMA journal_mode = MEMORY; PRAGMA application_id = ${APPLICATION_ID}`,
    );
    migrate(db, migrations);
  } finally {
    db.close();
  }
  publish(draft, path);
}

/** Gives a finished file its name, durably. */
export function publish(draft: string, path: string): void {
  chmodSync(draft, 0o600);
  sync(draft);
  renameSync(draft, path);
  sync(dirname(path));
  flushDriveCache(dirname(path));
}

export function sync(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/**
 * Looks through a read-only connection, which cannot change the file even as it closes.
 *
 * @param options.isThorough Checks every page and index, whatever the size, and creates no file beside the store.
 */
export function inspect(path: string, currentFormat: number, { isThorough }: { isThorough?: boolean } = {}): void {
  const { size, mode } = statSync(path);
  if (size === 0) throw new Error("the file is empty, so it was truncated");
  if (!(mode & 0o200)) throw new Error(`the file is read-only. Run: chmod 600 ${path}`);
  const isAtRest = isThorough && !statSync(`${path}-wal`, { throwIfNoEntry: false });
  const location = isAtRest ? `file:${path.replace(/[%?#]/g, encodeURIComponent)}?immutable=1` : path;
  const db = new DatabaseSync(location, { readOnly: true });
  try {
    const format = pragma(db, "user_version") as number;
    if (format > currentFormat) {
      throw new Error(
        `a newer roost wrote it (format ${format}; this one reads up to ${currentFormat}). Upgrade roost`,
      );
    }
    if (pragma(db, "application_id") !== APPLICATION_ID) throw new Error("the file is not a database of roost's");
    if (size % (pragma(db, "page_size") as number) !== 0) throw new Error("the file is truncated");
    const check = isThorough ? "integrity_check(1)" : size <= CHECK_AT_START_MAX_BYTES && "quick_check(1)";
    if (check && pragma(db, check) !== "ok") throw new Error("some of its pages are corrupt");
  } finally {
    db.close();
  }
}

function migrate(db: DatabaseSync, migrations: readonly string[]): void {
  for (let format = pragma(db, "user_version") as number; format < migrations.length; format++) {
    try {
      db.exec(`BEGIN; ${migrations[format]}; PRAGMA user_version = ${format + 1}; COMMIT`);
    } finally {
      if (db.isTransaction) db.exec("ROLLBACK");
    }
  }
}

function pragma(db: DatabaseSync, name: string): unknown {
  return Object.values(db.prepare(`PRAGMA ${name}`).get() ?? {})[0];
}
