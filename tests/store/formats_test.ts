import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { MIGRATIONS } from "../../lib/daemon/server/migrations.ts";
import { openDatabase } from "../../lib/daemon/store/open.ts";
import { worldTest } from "../support/world.ts";

/** A fingerprint of each released format's SQL. Users' stores were made by it, so a change needs a new migration. */
const RELEASED = ["1081dbdf894f71e7", "0b4d17e3f2e048f7"];

Deno.test("the SQL of a released store format does not change", () => {
  const fingerprint = (sql) => hash("sha256", sql.replace(/--.*/g, "").replace(/\s+/g, " ")).slice(0, 16);
  assert.deepEqual(MIGRATIONS.slice(0, RELEASED.length).map(fingerprint), RELEASED);
});

worldTest("a migration keeps the data, and one that fails leaves the store as it was", async (world) => {
  await world.ok("task", "add", "Kept");
  await world.ok("shutdown");
  const addColumn = "ALTER TABLE tasks ADD COLUMN later TEXT";
  assert.throws(
    () => openDatabase(world.home.store, [...MIGRATIONS, `${addColumn}; NOT SQL`]),
    /Cannot open the store/,
  );
  assert.equal((await world.json("task", "add", "Still writable")).id, 2);
  await world.ok("shutdown");
  const db = openDatabase(world.home.store, [...MIGRATIONS, addColumn]);
  assert.deepEqual({ ...db.prepare("SELECT title, later FROM tasks").get() }, { title: "Kept", later: null });
  db.close();
});
