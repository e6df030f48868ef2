/** The small project that every case starts from. */

export type Files = Record<string, string>;

export const PROJECT: Files = {
  "package.json": `{ "name": "notes", "type": "module", "scripts": { "test": "node --test" } }\n`,
  "README.md": `# notes

Keeps notes in the JSON file that NOTES_FILE names. It has no dependencies. Run the tests with \`npm test\`.

- \`node src/cli.js add TEXT\` adds a note.
- \`node src/cli.js list\` prints them all.
`,
  "src/store.js": `import { existsSync, readFileSync, writeFileSync } from "node:fs";

export function load(path) {
  if (!existsSync(path)) return [];
  return JSON.parse(readFileSync(path, "utf8"));
}

export function save(path, notes) {
  writeFileSync(path, JSON.stringify(notes));
}
`,
  "src/notes.js": `export function add(notes, text) {
  if (text.trim() === "") throw new Error("A note needs some text");
  const id = Math.max(0, ...notes.map((note) => note.id)) + 1;
  return [...notes, { id, text }];
}
`,
  "src/format.js": `export function formatList(notes) {
  if (notes.length === 0) return "No ntoes yet";
  return notes.map((note) => note.id + ". " + note.text).join("\\n");
}
`,
  "src/cli.js": `import { formatList } from "./format.js";
import { add } from "./notes.js";
import { load, save } from "./store.js";

const path = process.env.NOTES_FILE ?? "notes.json";
const [command, ...words] = process.argv.slice(2);

if (command === "add") save(path, add(load(path), words.join(" ")));
else if (command === "list") console.log(formatList(load(path)));
else {
  console.error("Usage: notes add TEXT | list");
  process.exitCode = 2;
}
`,
  "test/notes.test.js": `import assert from "node:assert/strict";
import test from "node:test";
import { add } from "../src/notes.js";

test("ids count up", () => assert.deepEqual(add(add([], "a"), "b").map((note) => note.id), [1, 2]));
test("an empty note is refused", () => assert.throws(() => add([], " ")));
`,
};

/** The project's file with `old` replaced, as a part of a change. */
export function replacing(path: string, old: string, text: string): Files {
  if (!PROJECT[path]?.includes(old)) throw new Error(`${path} does not contain ${old}`);
  return { [path]: PROJECT[path].replace(old, () => text) };
}

export function appending(path: string, text: string): Files {
  return { [path]: `${PROJECT[path]}\n${text}\n` };
}

/** A new test file, with one test of the function `name` from `src/MODULE.js`. */
export function testing(module: string, name: string, ...assertions: string[]): Files {
  const text = `import assert from "node:assert/strict";
import test from "node:test";
import { ${name} } from "../src/${module}.js";

test("${name}", () => {
${assertions.map((assertion) => `  ${assertion};\n`).join("")}});
`;
  return { [`test/${name}.test.js`]: text };
}
