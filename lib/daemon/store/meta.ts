import type { Store } from "./store.ts";

export const META_SCHEMA = `
  CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  INSERT INTO meta VALUES ('id', lower(hex(randomblob(12))));`;

/** Tells this store's exports from another's. */
export function storeId(store: Store): string {
  return store.value<string>("SELECT value FROM meta WHERE name = 'id'")!;
}
