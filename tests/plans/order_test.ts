import * as fc from "fast-check";
import assert from "node:assert/strict";
import { findLoop } from "../../lib/daemon/board/import/loops.ts";
import { atOnce } from "../../lib/daemon/store/slices.ts";
import { understand } from "../../lib/ui/plans/understanding.ts";
import { read, shape } from "./support.ts";

const PHASES = "## Phase 1: Dig\n- [ ] a\n- [ ] b\n## Phase 2: Pour\n- [ ] c\n## Phase 3: Build\n- [ ] d\n- [ ] e\n";

Deno.test("phases and numbered steps run in order, and bullets do not", () => {
  assert.deepEqual(shape(PHASES), ["a", "b", "c < a,b", "d < c", "e < c"]);
  assert.deepEqual(shape("1. a\n2. b\n3. c"), ["a", "b < a", "c < b"]);
  assert.deepEqual(shape("## Web\n- a\n- Task 2\n## Mobile\n- Task 3"), ["a", "Task 2", "Task 3"]);
  assert.deepEqual(shape("## Web\n1. a\n2. b\n## Mobile\n1. c"), ["a", "b < a", "c"]);
  assert.deepEqual(shape("## Web\n1. a\n2. b\n## Mobile\n3. c"), ["a", "b < a", "c < b"]);
  assert.deepEqual(shape(`${PHASES}## Rollout\n- [ ] f`).at(-1), "f < d,e");
  assert.deepEqual(shape("1. Dig\n   - [ ] a\n   - [ ] b\n2. Pour\n   - [ ] c"), ["a", "b", "c < a,b"]);
});

Deno.test("--parallel keeps only the order that is stated", () => {
  const options = { isParallel: true };
  assert.deepEqual(shape(PHASES.replace("] d", "] d (after: a)"), options), ["a", "b", "c", "d < a", "e"]);
  assert.deepEqual([read(PHASES).order, read(PHASES, options).order], [["phases"], []]);
});

Deno.test("a step that is marked parallel, or names its prerequisites, leaves the queue", () => {
  assert.deepEqual(shape("1. a\n2. b (parallel)\n3. c (parallel)\n4. d").slice(2), [
    "c (parallel) < a",
    "d < b (parallel),c (parallel)",
  ]);
  assert.deepEqual(shape("1. a\n2. b\n3. c (after: a)\n4. d (after: none)\n5. e"), [
    "a",
    "b < a",
    "c < a",
    "d",
    "e < b,c,d",
  ]);
  assert.deepEqual(shape(PHASES.replace("Build", "Build (parallel with Phase 2)")).slice(2), [
    "c < a,b",
    "d < a,b",
    "e < a,b",
  ]);
  assert.deepEqual(shape(PHASES.replace("Build", "Build\n**Depends on**: Phase 1 being over")).at(-1), "e < a,b");
  assert.deepEqual(shape("## Phase 1 (parallel)\n1. a\n2. b\n## Phase 2\n1. c"), ["a", "b", "c < a,b"]);
});

Deno.test("a step that was ticked out of turn lets nothing by, and a dropped one holds nothing back", () => {
  assert.deepEqual(shape("1. [ ] a\n2. [x] b\n3. [ ] c"), ["a", "✓b < a", "c < a,b"]);
  assert.deepEqual(shape("1. [ ] a\n2. [-] b\n3. [ ] c"), ["a", "✗b < a", "c < a"]);
  assert.deepEqual(shape("- [ ] a\n  - [-] b\n  - [ ] c"), ["a < c", "✗b", "c"]);
});

Deno.test("a prerequisite further down overrules the numbers", () => {
  assert.deepEqual(shape("1. a (after: c)\n2. b\n3. c"), ["a < c", "b", "c < b"]);
});

Deno.test("implied order makes no loop, and no phase starts before the one above it has finished", () => {
  const task = fc.record({
    mark: fc.constantFrom(" ", " ", "x", "-"),
    style: fc.constantFrom("-", "1.", "P"),
    isNested: fc.boolean(),
  });
  const phases = fc.array(fc.array(task, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 5 });
  fc.assert(
    fc.property(phases, fc.nat(), fc.nat(), (plan, from, to) => {
      const text = plan.map((tasks, phase) =>
        `## Phase ${phase}\n` +
        tasks.map(({ mark, style, isNested }, at) =>
          `${isNested && at > 0 ? "    " : ""}${style === "-" ? "-" : "1."} [${mark}] p${phase}t${at}${
            style === "P" ? " [P]" : ""
          }\n`
        ).join("")
      ).join("");
      const { items } = read(text);
      const open = [...items.keys()].filter((at) => items[at].state === "open");
      for (const position of open) {
        const blockers = new Set([position]);
        for (const one of blockers) {
          items[one].after.filter((other) => items[other].state !== "done").forEach((other) => blockers.add(other));
        }
        assert.ok([...blockers].every((one) => items[one].state === "open"));
        assert.ok(open.every((other) => items[other].title[1] >= items[position].title[1] || blockers.has(other)));
      }
      const [waiter, awaited] = [from, to].map((index) => items[index % items.length].title);
      const stated = text.replace(`] ${waiter}`, `$& (after: ${awaited})`);
      const loopIn = ({ items }) => atOnce(findLoop(items.keys(), (at) => items[at].after));
      if (!loopIn(read(stated, { isParallel: true }))) assert.equal(loopIn(read(stated)), undefined);
    }),
    { seed: 1 },
  );
});

Deno.test("the links of a plan in phases grow with its size", () => {
  for (const [phases, width] of [[2, 3000], [150, 40]]) {
    const plan = read(Array.from({ length: phases }, (_, at) => `# Phase ${at}\n${"- a\n".repeat(width)}`).join(""));
    const { counts, atOnce } = understand(plan);
    assert.ok(counts.prerequisites < 2 * counts.tasks, String(counts.prerequisites));
    assert.equal(atOnce, width);
  }
});

Deno.test("where every sub-task names its prerequisites, the groups do not hold them back", () => {
  const plan = (last) =>
    `- [ ] 1. a\n  - [ ] 1.1 b\n    - **Deps**: None\n  - [ ] 1.2 c\n    - **Deps**: 1.1\n- [ ] 2. d\n  - [ ] 2.1 e\n${last}`;
  assert.equal(shape(plan("    - **Deps**: 1.1"))[4], "2.1 e < 1.1 b");
  assert.equal(shape(plan("    - **Deps**: 1.1\n  - [ ] 2.2 f"))[4], "2.1 e < 1. a,1.1 b");
});

Deno.test("Validation tasks wait for the work before them", () => {
  assert.deepEqual(shape("## Work\n- [ ] a\n- [ ] b\n## Validation Tasks\n- [ ] c"), ["a", "b", "c < a,b"]);
});
