import { once } from "node:events";
import { statSync } from "node:fs";
import { messageOf } from "../../protocol/errors.ts";
import { CHECKPOINT_PAGES, DURABILITY, LOG_KEPT_BYTES } from "./open.ts";
import type { Store } from "./store.ts";

/** A thread and not a process, so that it cannot outlive the daemon's lock. */
const THREAD = `
  const { workerData } = process.getBuiltinModule("node:worker_threads");
  const db = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(workerData);
  db.exec("${DURABILITY}; PRAGMA wal_checkpoint(PASSIVE)");
  db.close();`;

/**
 * Copies a long log into the store's file on another thread. Otherwise the next commit would, which takes 300 ms after
 * an import of 100,000 tasks. If the thread fails, a later commit still does.
 */
export async function checkpointAside(store: Store): Promise<void> {
  try {
    if (statSync(`${store.path}-wal`).size <= LOG_KEPT_BYTES) return;
    store.runAlone("PRAGMA wal_autocheckpoint = 0");
    try {
      const { Worker } = await import("node:worker_threads");
      await once(new Worker(THREAD, { eval: true, workerData: store.path }), "exit");
    } finally {
      store.runAlone(`PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
    }
  } catch (error) {
    if (!store.isClosed) store.log(`Could not copy the log into the store: ${messageOf(error)}`);
  }
}

/** Copies the log into the store's file here and now, as far as that can be done. `TRUNCATE` then empties it. */
export function checkpoint(store: Store, mode: "PASSIVE" | "TRUNCATE"): void {
  try {
    store.runAlone(`PRAGMA wal_checkpoint(${mode})`);
  } catch (error) {
    store.log(`Could not copy the log into the store: ${messageOf(error)}`);
  }
}
