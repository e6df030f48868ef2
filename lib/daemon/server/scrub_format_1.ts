import { messageOf } from "../../protocol/errors.ts";
import type { Environments, Use } from "../store/environments.ts";
import type { Store } from "../store/store.ts";

/** The JSON columns in which format 1, or the SQL that leads from it, has an `env`. */
const PLACES: { use: Use; table: string; id: string; column: string }[] = [
  { use: "session", table: "launches", id: "session", column: "launch" },
  { use: "origin", table: "origins", id: "id", column: "origin" },
  { use: "schedule", table: "schedules", id: "id", column: "launch" },
  { use: "concierge", table: "concierge", id: "id", column: "launch" },
];

/**
 * Finishes the step to format 2: moves the environments to their files, and rewrites the store so that no free page and
 * no frame of its log has one. The mark that asks for this is removed last, so the next start repeats what was interrupted.
 */
export function scrubFormat1(store: Store, environments: Environments): void {
  if (!store.get("SELECT 1 FROM meta WHERE name = 'unscrubbed'")) return;
  store.changeNow(() => {
    // The workers of a pool that has ended never run again.
    store.run(`UPDATE launches SET launch = json_remove(launch, '$.env') WHERE session IN
      (SELECT sessions.id FROM sessions JOIN pools ON pools.id = pool WHERE pools.endedAt IS NOT NULL AND sessions.endedAt IS NOT NULL)`);
    for (const { use, table, id, column } of PLACES) {
      const holdsOne = `${column} -> '$.env' IS NOT NULL`;
      const sql = `SELECT ${id} AS owner, ${column} -> '$.env' AS env FROM ${table} WHERE ${holdsOne}`;
      for (const { owner, env } of store.all<{ owner: string | number; env: string }>(sql)) {
        environments.keep(use, owner, JSON.parse(env) ?? {});
      }
      store.run(`UPDATE ${table} SET ${column} = json_remove(${column}, '$.env') WHERE ${holdsOne}`);
    }
  });
  try {
    store.rewrite();
    store.changeNow(() => store.run("DELETE FROM meta WHERE name = 'unscrubbed'"));
  } catch (error) {
    // The rewrite needs room for a copy of the store, and the board should be usable without it.
    store.log(`Could not scrub old environments from the store. The next start tries again: ${messageOf(error)}`);
  }
}
