import assert from "node:assert/strict";
import { read, shape } from "./support.ts";

const DESIGN = "# Kiln\n## Problem\nIt cracks.\n## Architecture\n- Two walls\n## Airflow\n- It rises\n";

Deno.test("a document without boxes is refused with the remedy, and the remedy works", () => {
  assert.throws(() => read(DESIGN), /Line 5: this reads as a document.*"Two walls".*Put \[ \] before/);
  assert.throws(() => read(`# Kiln\n## Walls\n${"Prose.\n".repeat(30)}- a\n## Flue\n- b`), /reads as a document/);
  assert.throws(() => read(`${DESIGN}## Open questions\n- [ ] Gas?`), /reads as a document/);
  assert.deepEqual(shape(`${DESIGN}- [ ] Lay bricks`), ["Lay bricks"]);
  assert.deepEqual(shape(`${DESIGN}## Next steps\n1. a\n2. b`), ["a", "b < a"]);
});

Deno.test("plain bullets are tasks, also under headings and beside some prose", () => {
  assert.deepEqual(shape("# Kiln\nFor May.\n## Architecture\nBy eye.\n- a\n## Next steps\n- b"), ["a", "b"]);
  assert.deepEqual(shape(`${DESIGN}- Fire it (after: Two walls)`).at(-1), "Fire it < Two walls");
  assert.deepEqual(shape("## Open questions\n- [ ] Gas?"), ["Gas?"]);
});

Deno.test("a file whose work is mostly outside its phases is not half read", () => {
  assert.throws(() => read("## Phase 0\n- a\n## Door\n- b\n- c\n## Roof\n- d"), /Line 4: most items are outside/);
});

Deno.test("a schedule, an introduction and a list of progress are no tasks", () => {
  const items = "## Ideas\n### 7. Mug\n- Blue\n### 8. Jug\n- Tall\n";
  assert.deepEqual(shape(`${items}## Phase 1\n\`\`\`\n7. Mug 1h\n\`\`\`\n## Phase 2\n- 8. Jug`), [
    "7. Mug",
    "8. Jug < 7. Mug",
  ]);
  assert.deepEqual(shape(`${items}## Phase 1\n- a\n## Phase 2\n- b`), ["a", "b < a"]);
  const stages = (...numbers) => numbers.map((number) => `## Stage ${number}\nProse.\n`).join("");
  assert.deepEqual(shape(stages(2, 2.1, 2.2)), ["Stage 2.1", "Stage 2.2 < Stage 2.1"]);
  assert.deepEqual(shape(stages(2, 2.5)), ["Stage 2", "Stage 2.5 < Stage 2"]);
  assert.deepEqual(shape("- [ ] Phase 1: a\n- [ ] Phase 2: b\n- [ ] Phase 3: c\n## Phase 1\n- [ ] x"), [
    "Phase 2: b < x",
    "Phase 3: c < Phase 2: b",
    "x",
  ]);
  assert.deepEqual(shape("- [ ] a\n## Success metrics\n- [ ] Nobody frowns"), ["a"]);
});

Deno.test("Markdown that is quoted with fences of its own hides no task", () => {
  assert.deepEqual(shape("- [ ] a\n```md\n```sh\nls\n```\n- [ ] quoted\n```\n- [ ] b\n```sh\nls\n```"), ["a", "b"]);
  assert.deepEqual(shape("- [ ] a\n```md\n```sh\n```\n- [ ] b"), ["a", "b"]);
});

Deno.test("a checklist about the phases is no further work, and one chapter is no plan", () => {
  const phases = "## Phase 1\n### Week 1\n- [ ] a\n## Phase 2\n- [ ] b\n";
  for (const heading of ["Appendix\n### Phase 1 checklist", "Pre-flight checklist"]) {
    assert.deepEqual(shape(`${phases}## ${heading}\n- [ ] x`), ["a", "b < a"], heading);
  }
  assert.equal(shape(`## Pre-flight checklist\n- [ ] x\n${phases}## Phase 3 checklist\n- [ ] y`).length, 4);
  assert.throws(() => read("# Kiln\n## 1. Layout\nProse."), /holds no tasks/);
});

Deno.test("a plan that is wholly inside a markdown fence is read", () => {
  const [item] = read("```markdown\n## Kiln\n- [ ] a\n```\n").items;
  assert.deepEqual([item.title, item.line], ["a", 3]);
  assert.deepEqual(shape("```markdown\n- [ ] quoted\n```\n- [ ] a\n```\nls\n```"), ["a"]);
});

Deno.test("a plan that is only called done at its top keeps its tasks open, and says so", () => {
  const { items, notices } = read("# Kiln\n**Status:** Completed on May 3\n## Task 1: a");
  assert.equal(items[0].state, "open");
  assert.match(notices[0].text, /called done/);
  assert.deepEqual(read("# Kiln\n## Phase 1\nStatus: done\n- [x] a\n## Phase 2\n- [ ] b").notices, []);
});

Deno.test("a status that is plainly of all the work finishes a plan in which nothing is ticked", () => {
  const under = (status, first = " ") => shape(`# Kiln\n${status}\n\n- [${first}] a\n- [ ] b`);
  assert.deepEqual(under("**Execution status:** Completed on May 3"), ["✓a", "✓b"]);
  assert.deepEqual(under("Status: Implemented"), ["✓a", "✓b"]);
  assert.deepEqual(under("Status: Implemented", "x"), ["✓a", "b"]);
  for (
    const status of [
      "Implementation status: Complete (Phase 1)",
      "Implementation status: Done, except for the docs",
      "Implementation status: Not started",
      "Status: Superseded",
    ]
  ) assert.deepEqual(under(status), ["a", "b"], status);
  assert.match(read("# Kiln\nStatus: Superseded\n\n- [ ] a").notices[0].text, /given up/);
});
