import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const SHARED = ["protocol", "platform", "git", "client"];

/** What each top folder may import besides itself. The three kinds of process never import each other. */
const MAY_IMPORT = {
  protocol: [],
  platform: SHARED.slice(0, 1),
  git: SHARED.slice(0, 2),
  client: SHARED.slice(0, 3),
  daemon: SHARED.slice(0, 3),
  keeper: SHARED,
  ui: SHARED,
  stress: [...SHARED, "ui"],
};

const topOf = (file) => file.replace(/^lib\//, "").split("/")[0];
/** A file's subject: its top folder, or the folder below that. */
const subjectOf = (file) => dirname(file).split("/").slice(0, 3).join("/");

function importsOf(file, pattern = /(?:from|import\()\s*"([^"]+)"/g) {
  return [...readFileSync(join(ROOT, file), "utf8").matchAll(pattern)]
    .map(([, target]) => target.startsWith(".") ? relative(ROOT, join(ROOT, dirname(file), target)) : target);
}

const IMPORTS = ["lib", "stress"]
  .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((name) => `${top}/${name}`))
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => importsOf(file).filter((to) => /^(lib|stress|tests)\//.test(to)).map((to) => [file, to]));

Deno.test("the daemon, the keeper and the screens meet only in the folders below them", () => {
  const wrong = IMPORTS.filter(([from, to]) =>
    topOf(from) !== topOf(to) && !MAY_IMPORT[topOf(from)].includes(topOf(to))
  );
  assert.deepEqual(wrong, []);
});

Deno.test("no folder of lib is part of a cycle", () => {
  let edges = IMPORTS.filter(([from]) => from.startsWith("lib/")).map((files) => files.map(subjectOf))
    .filter(([from, to]) => from !== to);
  assert.notEqual(edges.length, 0);
  // An edge into a folder that imports nothing cannot be on a cycle, so such edges are peeled off until none is left.
  for (let before = Infinity; edges.length < before;) {
    before = edges.length;
    const importers = new Set(edges.map(([from]) => from));
    edges = edges.filter(([, to]) => importers.has(to));
  }
  assert.deepEqual([...new Set(edges.map((edge) => edge.join(" → ")))], []);
});

Deno.test("a one-shot task command loads no schema, no library and no costly built-in", () => {
  const loaded = new Set([
    "lib/ui/cli/main.ts",
    "lib/ui/cli/commands/task_change.ts",
    "lib/ui/cli/commands/task_verbs.ts",
    "lib/ui/cli/commands/task_read.ts",
  ]);
  for (const file of loaded) {
    if (file.endsWith(".ts")) {
      importsOf(file, /^import (?!type )[^;]*?"([^"]+)"/gm).forEach((target) => loaded.add(target));
    }
  }
  assert.ok(loaded.has("lib/protocol/line_reader.ts"));
  const outside = [...loaded].filter((name) => !/\.(ts|json)$/.test(name));
  assert.deepEqual(outside.sort(), ["node:process"]);
});
