import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const BASE = ["protocol", "platform"];
const STORE = [...BASE, "store", "feed"];
const CORE = [...STORE, "board", "fleet"];

/** What each part may import besides itself. */
const MAY_IMPORT = {
  protocol: [],
  platform: ["protocol"],
  store: BASE,
  feed: [...BASE, "store"],
  board: STORE,
  fleet: STORE,
  pools: CORE,
  schedules: CORE,
  workspaces: [...CORE, "pools"],
  concierge: [...CORE, "schedules"],
  daemon: [...CORE, "pools", "schedules", "workspaces", "concierge"],
  client: BASE,
  agents: [...BASE, "client"],
  cli: [...BASE, "client", "agents", "hub", "stress"],
  hub: [...BASE, "client", "agents", "cli"],
  stress: [...BASE, "client", "cli"],
};
/** `roost serve` has to start the daemon, and `roost doctor` has to examine a store that no daemon can open. */
const EXCEPTIONS = [
  "lib/cli/commands/daemon.ts → lib/daemon/serve.ts",
  "lib/cli/doctor/check_home.ts → lib/daemon/examine_store.ts",
];

const partOf = (file) => file.replace(/^lib\//, "").split("/")[0];

function importsOf(file, pattern = /(?:from|import\()\s*"([^"]+)"/g) {
  return [...readFileSync(join(ROOT, file), "utf8").matchAll(pattern)]
    .map(([, target]) => target.startsWith(".") ? relative(ROOT, join(ROOT, dirname(file), target)) : target);
}

Deno.test("imports point down, and the client side meets the daemon side only in the protocol", () => {
  const sources = ["lib", "stress"].flatMap((top) =>
    readdirSync(join(ROOT, top), { recursive: true }).filter((name) => name.endsWith(".ts")).map((name) =>
      `${top}/${name}`
    )
  );
  const wrong = sources.flatMap((file) =>
    importsOf(file)
      .filter((target) => /^(lib|stress|tests)\//.test(target))
      .filter((target) => partOf(target) !== partOf(file) && !MAY_IMPORT[partOf(file)].includes(partOf(target)))
      .map((target) => `${file} → ${target}`)
  );
  assert.deepEqual(wrong.sort(), EXCEPTIONS);
});

Deno.test("a one-shot task command loads no schema, no library and no costly built-in", () => {
  const loaded = new Set(["lib/cli/main.ts", "lib/cli/commands/task_change.ts", "lib/cli/commands/task_read.ts"]);
  for (const file of loaded) {
    if (file.endsWith(".ts")) {
      importsOf(file, /^import (?!type )[^;]*?"([^"]+)"/gm).forEach((target) => loaded.add(target));
    }
  }
  assert.ok(loaded.has("lib/protocol/line_reader.ts"));
  const outside = [...loaded].filter((name) => !/\.(ts|json)$/.test(name));
  assert.deepEqual(outside.sort(), ["node:process"]);
});
