import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { identify } from "../../lib/platform/processes.ts";
import { Checkout, NO_GIT_CONFIG } from "./scratch_repository.ts";

const ARCHIVE = fileURLToPath(new URL("../fixtures/format_1.tar.gz", import.meta.url));
/** Where `record_format_1.sh` made the home. */
const RECORDED_AT = "/tmp/roost-format-1";

/** Gives the world the home and the repository that 0.1.0 wrote, with their paths and environments made its own. */
export function unpackFormat1Home(world) {
  execFileSync("tar", ["-xzpf", ARCHIVE, "--no-same-owner", "-C", world.folder]);
  const relocate = (text) => text.replaceAll(RECORDED_AT, world.folder);
  const pointers = readdirSync(world.folder, { recursive: true }).filter((name) => /\/(\.git|gitdir)$/.test(name))
    .map((name) => join(world.folder, name)).filter((file) => statSync(file).isFile());
  for (const file of pointers) writeFileSync(file, relocate(readFileSync(file, "utf8")));
  // An archive keeps times to the second, and 0.1.0 knew a by-product by its time.
  for (const name of readdirSync(world.home.checkouts).filter((name) => name.endsWith(".json"))) {
    const notes = join(world.home.checkouts, name);
    for (const [path, fingerprint] of JSON.parse(readFileSync(notes, "utf8")).byproducts) {
      const seconds = fingerprint.split(" ")[1] / 1000;
      utimesSync(join(notes.slice(0, -".json".length), path), seconds, seconds);
    }
  }

  const store = new DatabaseSync(world.home.store);
  const columns = [
    "boards.path",
    "sessions.board",
    "sessions.cwd",
    "launches.launch",
    "schedules.launch",
    "feed.board",
    "workspaces.gate",
    "workspaces.origin",
  ];
  for (const [table, column] of columns.map((name) => name.split("."))) {
    store.prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`).run(RECORDED_AT, world.folder);
  }
  const env = JSON.stringify({ ...world.env, ...NO_GIT_CONFIG, TOP: world.folder });
  for (const [table, column] of [["launches", "launch"], ["workspaces", "origin"]]) {
    store.prepare(`UPDATE ${table} SET ${column} = json_set(${column}, '$.env', json(?))`).run(env);
  }
  // The asker's keeper lives on, in the shape of a process that does nothing, and the recording is of just now.
  const { pid, start } = identify(world.spawn(["sleep", "600"]).pid);
  store.prepare("UPDATE sessions SET keeperPid = ?, keeperStart = ? WHERE name = 'asker'").run(pid, start);
  store.prepare("UPDATE schedules SET nextAt = ?").run(Date.now() + 3_600_000);
  store.close();

  Object.assign(world.env, NO_GIT_CONFIG, { TOP: world.folder });
  return new Checkout(world.cwd = join(world.folder, "repo"));
}
