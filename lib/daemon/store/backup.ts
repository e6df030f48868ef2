import { rmSync, statSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { exists } from "../../platform/home.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { publish } from "./open.ts";
import type { Store } from "./store.ts";

/**
 * Writes a consistent copy of the store to a new file, whole or not at all. Call it outside any change.
 *
 * @param redaction SQL that overwrites what the copy must not hold. A value that keeps its length is overwritten in place.
 */
export function backUp(store: Store, file: string, redaction: string): { file: string; bytes: number } {
  if (exists(file)) throw new RoostError("conflict", `${file} exists already. Choose a new name for the backup`);
  const draft = `${file}.${crypto.randomUUID()}.partial`;
  try {
    copy(store, draft);
    const db = new DatabaseSync(draft);
    try {
      db.exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; ${redaction}`);
    } finally {
      db.close();
    }
    publish(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new RoostError("internal", `Cannot write the backup ${file}: ${messageOf(error).replace(draft, file)}`);
  }
  return { file, bytes: statSync(file).size };
}

/** Without `secure_delete`, the copy's first page of each table would keep the bytes of rows that have moved out of it. */
function copy(store: Store, draft: string): void {
  const { secure_delete: before } = store.get<{ secure_delete: number }>("PRAGMA secure_delete")!;
  store.runAlone("PRAGMA secure_delete = ON");
  try {
    store.runAlone("VACUUM INTO ?", draft);
  } finally {
    store.runAlone(`PRAGMA secure_delete = ${before}`);
  }
}
