import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { columnsOf } from "../lib/daemon/board/status.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const SHARED = ["protocol", "platform", "git", "client", "github"];

/** What each top folder may import besides itself. The three kinds of process never import each other. */
const MAY_IMPORT = {
  protocol: [],
  platform: SHARED.slice(0, 1),
  git: SHARED.slice(0, 2),
  client: SHARED.slice(0, 3),
  github: SHARED.slice(0, 3),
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

function filesIn(top) {
  return readdirSync(join(ROOT, top), { recursive: true }).map((name) => `${top}/${name}`)
    .filter((file) => /\.tsx?$/.test(file)).sort();
}

/** The files of lib whose text passes `test`. */
const filesOfLib = (test) => filesIn("lib").filter((file) => test(readFileSync(join(ROOT, file), "utf8")));

const IMPORTS = ["lib", "stress"].flatMap(filesIn)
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
  const outside = [...loaded].filter((name) => !/\.ts$/.test(name));
  // Even `node:process` adds a twentieth to a call, which the global `process` does not.
  assert.deepEqual(outside, []);
});

Deno.test("only Moves saves a task's status", () => {
  const [moves, tasks] = ["lib/daemon/board/moves.ts", "lib/daemon/board/tasks.ts"];
  assert.deepEqual(filesOfLib((text) => /\b(saveMove|saveSilently)\b/.test(text)), [moves, tasks]);
  // `Store.update` writes its SQL itself, from the names of a table and of its columns.
  assert.deepEqual(filesOfLib((text) => /\.update\(\s*["'`]tasks["'`]/.test(text)), [tasks]);
});

Deno.test("no SQL outside the migrations updates a task's status", () => {
  const assignments = /\b(?:UPDATE(?: OR \w+)?\s+tasks\b|INTO\s+tasks\b[^`";]*?DO UPDATE)[^`";]*?\bSET\b([^`";]*)/gi;
  // A column whose name is put in at run time could be any.
  const column = `(\\b(${Object.keys(columnsOf({ stage: "done" })).join("|")})\\b|\\$\\{[^}]*\\})`;
  const status = new RegExp(`^\\s*${column}|,\\s*${column}\\s*=|^\\s*\\([^)]*${column}`, "i");
  const updatesStatus = (text) =>
    /REPLACE\s+INTO\s+tasks\b/i.test(text) || text.matchAll(assignments).some(([, set]) => status.test(set));
  for (const set of ["state = 1", "rev = 2,\n holder = NULL", "(rev, stage) = (1, 2)", "${name} = ?"]) {
    assert.ok(updatesStatus(`UPDATE tasks SET ${set} WHERE id = 1`), set);
  }
  assert.ok(!updatesStatus("UPDATE tasks SET unmet = 0 WHERE state = 'open'"));
  assert.deepEqual(filesOfLib(updatesStatus), ["lib/daemon/server/format_2.ts"]);
});

Deno.test("the model of the life cycle imports nothing but its own rules", () => {
  const files = ["tests/board/model.ts", ...filesIn("tests/board/rules")];
  assert.deepEqual(files.flatMap((file) => importsOf(file)).filter((target) => !files.includes(target)), []);
});
