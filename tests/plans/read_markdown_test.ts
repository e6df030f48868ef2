import assert from "node:assert/strict";
import { readPlan } from "../../lib/ui/plans/read_plan.ts";

const read = (text) => readPlan(new TextEncoder().encode(text));
const titles = (text) => read(text).items.map(({ title }) => title);
/** Each item as "title < prerequisites". */
function shape(text) {
  const { items } = read(text);
  return items.map(({ title, after }) => after.length ? `${title} < ${after.map((at) => items[at].title)}` : title);
}

const PLAN = `# Launch

- [ ] Build the café page (priority: 1) (labels: web)
  Use the new layout.

  \`\`\`sh
  - not a task
    after: nothing real
  \`\`\`
  - [x] Draft
  - [ ] Review (after: Draft)
- [ ] Announce
  after: Build the café page
`;

Deno.test("a checklist gives states, details, sub-items and prerequisites", () => {
  const [build, draft, review, announce] = read(PLAN).items;
  assert.deepEqual(shape(PLAN), [
    "Build the café page < Draft,Review",
    "Draft",
    "Review < Draft",
    "Announce < Build the café page",
  ]);
  assert.equal(build.detail, "Use the new layout.\n\n```sh\n- not a task\n  after: nothing real\n```");
  assert.deepEqual([build.line, draft.state, review.state, announce.detail], [3, "done", "open", ""]);
  assert.deepEqual([review.priority, review.labels, announce.priority], [1, ["web"], 2]);
  assert.deepEqual(read(PLAN).notices, []);
});

Deno.test("a plan reads the same however it was saved", () => {
  const variants = {
    crlf: PLAN.replaceAll("\n", "\r\n"),
    cr: PLAN.replaceAll("\n", "\r"),
    bom: `\ufeff${PLAN}`,
    decomposed: PLAN.normalize("NFD"),
    "no-break spaces": PLAN.replaceAll(" ", "\u00a0"),
    "trailing spaces": PLAN.replaceAll("\n", " \n"),
    indented: PLAN.replace(/^/gm, "    "),
    "upper case": PLAN.replace("[x]", "[X]").replace("after: Draft", "After : DRAFT"),
    stars: PLAN.replaceAll("- [", "* ["),
    "no space": PLAN.replaceAll("- [", "-["),
  };
  for (const [name, text] of Object.entries(variants)) assert.deepEqual(read(text), read(PLAN), name);
});

Deno.test("items nest by their indentation, whatever its width", () => {
  for (const indent of ["  ", "   ", "    ", "\t", "        "]) {
    const text = `1. a\n${indent}- b\n${indent}${indent}- c\n${indent}- d\n2. e`;
    assert.deepEqual(shape(text), ["a < b,d", "b < c", "c", "d", "e < a"], JSON.stringify(indent));
  }
  assert.deepEqual(shape("- a\n - b\n- c"), ["a", "b", "c"]);
});

Deno.test("code, quotes, comments and front matter hold no tasks", () => {
  const text =
    "---\ntags:\n  - x\n---\n<!--\n- old\n-->\n> - quoted\n\nSay:\n\n    - code\n\n<details>\n- a --> b\n</details>\n\n* * *";
  assert.deepEqual(titles(text), ["a --> b"]);
  assert.equal(read("- a\n\n      - code\n\n  > - quoted").items[0].detail, "    - code\n\n> - quoted");
});

Deno.test("boxes set the state, and an item without one is text", () => {
  const { items, notices } = read(
    "- [x] a\n  - b\n  - [ ] c\n- [-] d\n- [ ] ~~e~~\n- [?] f\n- [x](url) g\n- [1] h\n- [ ]",
  );
  assert.deepEqual(items.map(({ title, state }) => `${title} ${state}`), [
    "a done",
    "c open",
    "d dropped",
    "e dropped",
    "f open",
  ]);
  assert.equal(items[0].detail, "- b");
  assert.deepEqual(notices.map(({ line }) => line), [6, 7, 9]);
  assert.match(notices[1].text, /Read 2 bullets as notes and not as tasks/);
  assert.deepEqual(read("- ✅ a\n  - b\n- ~~c~~\n- d").items.map(({ state }) => state), [
    "done",
    "done",
    "dropped",
    "open",
  ]);
});

Deno.test("prerequisites are named by title, id, position, heading or task id", () => {
  assert.deepEqual(
    shape("- Cut, then fold (id: x)\n- f(n)\n- c (after: cut, then fold, f(n))\n- d (after: x, previous)"),
    [
      "Cut, then fold",
      "f(n)",
      "c < Cut, then fold,f(n)",
      "d < Cut, then fold,c",
    ],
  );
  assert.deepEqual(shape("## One\n- a\n- b\n## Two (after: One)\n- c\n  - d"), ["a", "b", "c < d", "d < a,b"]);
  assert.deepEqual(shape("- a\n- b\n  - **Depends on:** a\n  - c"), ["a", "b < c,a", "c < a"]);
  assert.deepEqual(shape("- a\n  - t\n  - u (after: t)\n- b\n  - t").slice(2, 3), ["u < t"]);
  assert.deepEqual(read("- a (after: #7; priority: high)").items[0].afterTasks, [7]);
  assert.equal(read("- a\n  Before: slow\n  After: fast").items[0].detail, "Before: slow\nAfter: fast");
});

Deno.test("attributes are found anywhere in a title, but not in code", () => {
  assert.deepEqual(shape("- Add find(id: number)\n- **Ship (after: previous)** now\n- Parse ` (after: x)`"), [
    "Add find(id: number)",
    "**Ship** now < Add find(id: number)",
    "Parse ` (after: x)`",
  ]);
  assert.match(read("- a\n- b (depends on a)").notices[0].text, /"\(depends on a\)" is only text/);
});

Deno.test("an item keeps its identity when the plan is reordered or extended", () => {
  const identities = (text) => read(text).items.map(({ name, place }) => `${name}/${place}`);
  const before = identities("- a\n  - test\n- b\n  - test");
  const later = identities("- new\n- ✅ B\n  - test\n    More.\n- a\n  - test");
  assert.equal(new Set(before).size, 4);
  assert.deepEqual(later.filter((identity) => !before.includes(identity)), ["new/"]);
});

Deno.test("errors name the line", () => {
  const cases = [
    ["- a\n- b (after: c)", "not_found", /^Line 2: nothing in the plan is called "c"/],
    ["- a\n- a\n- b\n  after: a", "bad_request", /^Line 4: "a" is on both line 1 and line 2/],
    ["- a (id: x)\n- b (id: X)", "bad_request", /^Line 2: the id "X" is also on line 1/],
    ["- a (priority: 9)", "bad_request", /^Line 1: the priority is "9"/],
    ["- a\n  ```\n- b", "bad_request", /^Line 2: this code fence is never closed/],
    ["- a\n<!--\n- b", "bad_request", /^Line 2: this comment is never closed/],
    ["-\n  - b", "bad_request", /^Line 1: the item has no title/],
    [`\n- ${"x".repeat(501)}`, "limit", /^Line 2: the title is longer/],
    [`- a\n  ${"x".repeat(300_000)}`, "limit", /^Line 1: the text of "a" is larger/],
    ["- a (after: b", "bad_request", /^Line 1: the bracket at .* is not closed/],
    [" \n", "bad_request", /is empty/],
    ["Only prose.", "bad_request", /holds no tasks/],
  ];
  for (const [text, code, message] of cases) assert.throws(() => read(text), { code, message });
  assert.throws(() => readPlan(new Uint8Array([0x2d, 0x20, 0xe9, 0x0a])), /not UTF-8/);
});

Deno.test("deep nesting and long chains are read whole", () => {
  const nested = read(Array.from({ length: 3000 }, (_, depth) => `${"\t".repeat(depth)}- level ${depth}`).join("\n"));
  assert.deepEqual([nested.items.length, nested.items[2998].after], [3000, [2999]]);
  const chain = read("- first\n" + "- step (after: previous)\n".repeat(10_000));
  assert.deepEqual(chain.items[10_000].after, [9999]);
});
