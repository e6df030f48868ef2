import * as fc from "fast-check";
import assert from "node:assert/strict";
import { findLoop } from "../../lib/daemon/board/import/loops.ts";
import { atOnce } from "../../lib/daemon/store/slices.ts";
import { read, shape } from "./support.ts";

const boxes = (...ids) => ids.map((id) => `- [ ] T${id}\n`).join("");
const STEPS = `${boxes(1, 2, 3, 4, 5)}## Notes\n`;
const CHAIN = "T1 | T2 < T1 | T3 < T2 | T4 < T3 | T5 < T4";
const PHASES = ["Setup", "User Story 1", "User Story 2", "User Story 3", "Polish"]
  .map((name, at) => `## Phase ${at + 1}: ${name}\n${boxes(at + 1)}`).join("") + "## Order\n";
const order = (plan) => shape(plan).join(" | ");
const code = (...lines) => `\`\`\`\n${lines.join("\n")}\n\`\`\`\n`;

Deno.test("steps that run together need not be neighbours, and the next step waits for them all", () => {
  assert.equal(order(`${STEPS}- T2, T4 can run in parallel`), "T1 | T2 < T1 | T3 < T2 | T4 < T1 | T5 < T3,T4");
});

Deno.test("a run of steps keeps its order beside another", () => {
  assert.equal(order(`${STEPS}Run in parallel:\n- T1–T2 lid\n- T3–T4 box`), "T1 | T2 < T1 | T3 | T4 < T3 | T5 < T2,T4");
  assert.equal(shape(`${STEPS}- T1 and T2 can run in parallel with T3`)[1], "T2 < T1");
  assert.equal(order(`${STEPS}- T1-T2 can run in parallel with T3-T4`), "T1 | T2 < T1 | T3 | T4 < T3 | T5 < T2,T4");
  assert.equal(
    order(`${STEPS}- T2 can be done while T3-T4 are in progress`),
    "T1 | T2 < T1 | T3 < T1 | T4 < T3 | T5 < T2,T4",
  );
});

Deno.test("a step that runs beside one of another section still follows the steps of its own", () => {
  const plan = `## Phase 1\n### Clay\n${boxes(1, 2)}### Glaze\n${boxes(3, 4)}## Notes\n- T2 and T4 can run in parallel`;
  assert.equal(order(plan), "T1 | T2 < T1 | T3 < T2 | T4 < T3");
});

Deno.test("running together is known in its usual wordings", () => {
  for (
    const note of [
      "- T3 can start alongside T2",
      "- T2 and T3 can start together after T1",
      "- T2-T3 can be split across files",
      "- T2 and T3 are independent reviews",
      "- **T2 ∥ T3**: two kilns",
      "- T2, T3 (Phase 1) — fully parallel",
      "- T2・T3: 並列実行可",
      "### Parallel opportunities\n- T2 with T3 - two kilns",
      "### Parallel opportunities\n- **Phase 1**: T2, T3 change separate files",
      code("# Launch these together:", 'Task: "T2 Sand the lid"', 'Task: "T3 Sand the box"'),
    ]
  ) assert.equal(order(STEPS + note), "T1 | T2 < T1 | T3 < T1 | T4 < T2,T3 | T5 < T4", note);
  const titled = "- [ ] T1 Sand the lid\n- [ ] T2 Oil the hinge well\n## Example\n";
  assert.equal(
    shape(titled + code("# Launch together:", 'Task: "Sand the lid"', 'Task: "Oil the hinge"'))[1],
    "T2 Oil the hinge well",
  );
});

Deno.test("a note that hedges, or only shares out the work, frees nothing", () => {
  for (
    const note of [
      "- T2 and T3 can run in parallel, but they share a file",
      "- T2 and T3 can run in parallel (two parts of the\n  lid, so sequential is better)",
      "- T3 can run in parallel with T2's preparation",
      "- T2, T3 change separate files",
      "### Parallel team strategy\n- T2, T3 go to the first potter",
      "### Parallel opportunities\n- T2, T3 come after the firing",
      "### Parallel opportunities\n- Marked tasks follow their prerequisites (e.g. T2 for lids, T4 for boxes)",
      "- T3 can run in parallel with T2 once the frame exists",
      "### Parallel opportunities\n- T2, T3 can be done together in one sitting",
      code("# Launch together:", "T2 + T3", "T4 + T5"),
      "Can run in parallel:\n- T2 goes with the lid of T1\n- T3 goes with the box of T1",
      "- Critical path: T1 → T3 → T5",
      code("# Then sequentially:", "T2: lid", "T3: box"),
      code("# Launch together:", "T2: lid", "", "T3: box"),
    ]
  ) assert.deepEqual(reach(read(STEPS + note)), reach(read(STEPS)), note);
  assert.equal(order(STEPS), CHAIN);
});

Deno.test("the tasks that a note on parallel work starts from are no part of that work", () => {
  for (const note of ["T4 and T5 can run in parallel after T2-T3", "T4 与 T5 可在 T2-T3 后并行实现"]) {
    assert.equal(order(`${STEPS}- ${note}`), "T1 | T2 < T1 | T3 < T2 | T4 < T2,T3 | T5 < T2,T3", note);
  }
  assert.equal(order(`${STEPS}- T2 の後、T4・T5 は並列`).split(" | ")[3], "T4 < T3");
});

Deno.test("a task that is put after another stays there, whatever else is said to run together", () => {
  const together = code("# Launch together:", "T2: lid", "T3: box", "T4: hinge");
  assert.equal(shape(`${STEPS}- T2, T4 can run in parallel (two files; T3 after T2)\n${together}`)[2], "T3 < T2");
  assert.equal(shape(`${PHASES}- Polish: Can start after Phase 2; T5 should run after all stories`)[4], "T5 < T4");
});

Deno.test("a note on what one task needs only adds waits, and is not read past its statement", () => {
  const marked = STEPS.replace(/T\d/g, "$& [P]");
  assert.deepEqual(reach(read(`${marked}- T2 depends on T1, T4 waits for T2..T3`)), [[], [0], [], [0, 1, 2], []]);
  assert.deepEqual(reach(read(`${marked}- T1 is a prerequisite for T2; T4 (can start after T3)`)), [
    [],
    [0],
    [],
    [2],
    [],
  ]);
  for (
    const note of [
      "T4 depends on T2",
      "T2 after T1 (test first), then T4 as a check",
      "T2 depends on T1, T3 depends on T2 and T4 depends on T3",
    ]
  ) assert.deepEqual(reach(read(`${STEPS}- ${note}`)), reach(read(STEPS)), note);
  assert.equal(shape(`${STEPS}- T2 depends on T5\n- T5 depends on T4`)[1], "T2 < T1");
});

Deno.test("a drawing of tasks only adds waits, and only on earlier tasks", () => {
  for (const note of [code("T1 → T2", "T3 → T4"), code("T1 → T3 ─┐", "T2 ──────┴→ T4"), "- Renamed T5 → T2"]) {
    assert.deepEqual(reach(read(STEPS + note)), reach(read(STEPS)), note);
  }
});

Deno.test("a note that forbids parallel work, or is struck out, frees nothing", () => {
  for (
    const note of [
      ...["can't", "can’t", "must never", "can no longer", "are unsafe to"].map((no) =>
        `- T2 and T3 ${no} run in parallel`
      ),
      "- Avoid running T2 and T3 in parallel",
      "- Running T2 and T3 in parallel will break the build",
      "- T2 y T3 no pueden ejecutarse en paralelo",
      "- T2・T3 は並列実行できない",
      "- ~~T2 and T3 can run in parallel~~",
      "<!--\nT2 and T3 can run in parallel\n-->",
      ...["T2-T4 can run in sequence", "T3 waits for T1, T2", "T2-T3: the lid", "T1-T2 (lid) || T3-T4 (box)"]
        .map((line) => `### Parallel opportunities\n- ${line}`),
    ]
  ) assert.deepEqual(reach(read(STEPS + note)), reach(read(STEPS)), note);
});

Deno.test("a note that keeps work apart outweighs one that lets it run together, and the mark [P]", () => {
  for (
    const wording of [
      "A and B cannot run in parallel",
      "A and B can't run in parallel with each other",
      "B must not run in parallel with A",
      "A should never be run concurrently with B",
      "Do not run A and B together",
      "Don't run A and B in parallel",
      "Avoid running A and B in parallel",
      "A and B edit the same file",
      "Run B and A sequentially",
      "Sequential: A, B",
      "A then B",
      "A must complete before B",
    ]
  ) {
    const note = (a, b) => `- ${wording.replace(/\bA\b/, a).replace(/\bB\b/, b)}\n`;
    assert.equal(shape(`${STEPS}- T2 and T3 can run in parallel\n${note("T2", "T3")}`)[2], "T3 < T2", wording);
    assert.ok(reach(read(STEPS.replace(/T\d/g, "$& [P]") + note("T2", "T3")))[2].includes(1), wording);
    assert.equal(shape(`${PHASES}${note("US2", "US3")}- US2 and US3 can run in parallel`)[3], "T4 < T3", wording);
  }
});

Deno.test("a choice of order, or a conflict with another task, keeps nothing apart", () => {
  for (
    const note of [
      "Or run T2 and T3 sequentially",
      "Single developer: T2 then T3",
      "T2 and T3 cannot run in parallel with T4",
      "T2 and T3 do not share a file",
    ]
  ) assert.equal(shape(`${STEPS}- T2 and T3 can run in parallel\n- ${note}`)[2], "T3 < T1", note);
});

Deno.test("a note on parallel work that names a task which the plan lacks frees nothing", () => {
  for (const note of ["T2, T4, T9 can run in parallel", "T2 and T3 can run in parallel after T9"]) {
    assert.equal(order(`${STEPS}- ${note}`), CHAIN, note);
  }
});

Deno.test("tasks that run together after another all wait for it", () => {
  for (
    const note of [
      "T2 and T4 can run in parallel after T3",
      "T2 and T4 can run in parallel once T3 is done",
      "After T3, T2 and T4 can run in parallel",
      "T2 and T4 can run in parallel (both depend on T3)",
    ]
  ) assert.deepEqual(reach(read(`${STEPS}- ${note}`)).slice(1, 4), [[0, 2], [0], [0, 2]], note);
  assert.ok(reach(read(`${PHASES}- US3 can run in parallel with US1 after US2`))[3].includes(2));
});

Deno.test("a phase keeps its place when its note is only partly understood, and waits on all that is said of it", () => {
  for (
    const note of [
      "- US3: Can start after Phase 2\n  - Requires US2",
      "- US3: Depends on US1 & 2",
      "- US3: Depends on US1\n- US2 tasks are required to make lids for US3",
      "- US3: Depends on US1. Needs US2 before T4\n- US2 and US3 can run in parallel",
      "- US3 can run in parallel with US2 on the backend",
      "- T3 and T4 can run in parallel",
      "- US3: Depends on US1\n- T3 and T4 edit one file: run them sequentially",
      "- US3: Depends on US1 and the Cart story",
      "- US3: Depends on Phase 2 and the rest",
      code("Phase 2", "  ├── Phase 3", "  └── Phase 4 [needs Phase 2+3]"),
    ]
  ) assert.ok(reach(read(PHASES + note))[3].includes(2), note);
  const own = PHASES.replace("Story 3\n", "Story 3\n**Dependencies**: Phase 2\n");
  assert.deepEqual(reach(read(own))[3], [0, 1]);
  assert.deepEqual(reach(read(`${own}Phase 3 → Phase 4`))[3], [0, 1, 2]);
  const inserted = `## Phase 1\n${boxes(1)}## Phase 1.5\n${boxes(2)}## Phase 2\n${boxes(3)}## Order\n`;
  assert.deepEqual(reach(read(`${inserted}- Phase 2: Depends on Phase 1`))[2], [0, 1]);
});

Deno.test("a phase is never taken for the task with its number", () => {
  const plan = `## Build Phase 1\n${boxes(1, 2)}## Build Phase 2\n**Prerequisites**: Build Phase 1 complete\n${
    boxes(3)
  }`;
  assert.deepEqual(reach(read(plan))[2], [0, 1]);
});

Deno.test("a range in a drawing, or one that is given prerequisites, keeps its own order", () => {
  for (const note of [code("T1 → T2-T4 → T5"), "- T2-T5 depend on T1", "- T3 through T5 depend on T1-T2"]) {
    assert.deepEqual(reach(read(STEPS + note)), reach(read(STEPS)), note);
  }
});

Deno.test("an order for one worker holds back nothing that may run together", () => {
  const plan = `${STEPS}- T2 and T3 can run in parallel\n### Single developer\n${code("T1 → T2 → T3")}`;
  assert.equal(shape(plan)[2], "T3 < T1");
});

Deno.test("a phase that holds two stories is known by either", () => {
  const plan = PHASES.replace("Story 1", "Stories 1 & 4");
  assert.equal(shape(`${plan}- US3: Depends on US1+US4`)[3], "T4 < T2");
});

Deno.test("a phase waits for the one that it branches off, and the closing phase for them all", () => {
  const fan = "T1 | T2 < T1 | T3 < T2 | T4 < T2 | T5 < T3,T4";
  const tree = code("Phase 1", "  └── US1", "        ├── US2", "        └── US3", "              └── Polish");
  assert.equal(order(PHASES + tree), fan);
  assert.equal(order(PHASES + code("Setup -> US1 -> US2 -> Polish", "             └-----> US3")), fan);
  assert.equal(order(PHASES + code("US1 ─┐", "     ├→ US3", "US2 ─┘")), CHAIN);
});

Deno.test("a phase may wait on tasks, or on no other story", () => {
  assert.equal(shape(`${PHASES}- **US3**: Depends on T2`)[3], "T4 < T2");
  assert.equal(shape(`${PHASES}- US3: No dependencies on other stories`)[3], "T4 < T1");
  assert.equal(shape(`${PHASES}- US3: Depends on Phases 1 (tools), 3 (clay)`)[3], "T4 < T3");
});

Deno.test("prerequisites may follow a task in square brackets, or the list of a section", () => {
  assert.equal(shape(`${boxes(1, 2, 3)}  [effort: 1] [deps: T1]`)[2], "T3 < T1");
  assert.equal(
    shape(`## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b\n## Phase 3\n- [ ] c\n\n**Dependencies**: Phase 1`)[2],
    "c < a",
  );
});

Deno.test("tasks that run beside a dropped one, or after a done one, are held back by the right tasks", () => {
  const note = "## Notes\n- T4 and T5 can run in parallel";
  assert.equal(shape(`- [ ] T1\n- [x] T2\n- [ ] ~~T3~~\n${boxes(4, 5)}${note}`)[4], "T5 < T1,T2");
});

Deno.test("many tasks that wait on many have few links, also once notes have freed some", () => {
  const phase = (at) => `## Phase ${at}\n${Array.from({ length: 300 }, (_, id) => `- [ ] p${at}t${id}\n`).join("")}`;
  const { items } = read(`${[1, 2, 3].map(phase).join("")}## Notes\n- Phases 2 and 3 can run in parallel`);
  assert.ok(items.flatMap(({ after }) => after).length < 2 * items.length);
  assert.deepEqual(reach({ items }).at(-1), reach({ items })[300]);
});

Deno.test("notes on parallel work add no wait and make no loop, and every task still waits on what it names", () => {
  const id = fc.integer({ min: 1, max: 9 });
  const task = fc.record({ isDone: fc.boolean(), isMarked: fc.boolean(), opens: fc.boolean(), after: fc.option(id) });
  const tasks = fc.array(task, { minLength: 9, maxLength: 9 });
  fc.assert(
    fc.property(tasks, fc.array(fc.tuple(id, id), { maxLength: 5 }), (tasks, pairs) => {
      const plan = tasks.map(({ isDone, isMarked, opens, after }, at) =>
        `${opens || at === 0 ? `## Phase ${at}\n` : ""}- [${isDone ? "x" : " "}] T${at + 1}${isMarked ? " [P]" : ""}` +
        `${after && after <= at ? ` (depends on T${after})` : ""}\n`
      ).join("");
      const freed = read(
        `${plan}## Notes\n${pairs.map(([a, b]) => `- T${a} and T${b} can run in parallel\n`).join("")}`,
      );
      assert.equal(atOnce(findLoop(freed.items.keys(), (at) => freed.items[at].after)), undefined);
      const before = reach(read(plan));
      reach(freed).forEach((waits, at) => {
        assert.ok(waits.every((other) => before[at].includes(other)));
        if (tasks[at].after && tasks[at].after <= at) assert.ok(freed.items[at].after.includes(tasks[at].after - 1));
      });
    }),
    { seed: 1 },
  );
});

Deno.test("no mix of notes makes a loop", () => {
  const id = fc.integer({ min: 1, max: 8 });
  const wording = fc.constantFrom(
    (a, b) => `T${a} depends on T${b}`,
    (a, b) => `Phase ${a % 4}: Depends on Phase ${b % 4}`,
    (a, b) => `T${a} and T${b} share a file: run them sequentially`,
    (a, b) => `T${a} cannot run in parallel with T${b}`,
    (a, b) => `Phase ${a % 4} must not run in parallel with T${b}`,
    (a, b) => `Phase ${a % 4} and Phase ${b % 4} edit the same file`,
    (a, b, c) => `T${a} and T${b} can run in parallel after T${c}`,
    (a, b, c) => `Phase ${a % 4} can run in parallel with Phase ${b % 4} after T${c}`,
  );
  const notes = fc.array(fc.tuple(wording, id, id, id), { maxLength: 5 });
  fc.assert(
    fc.property(notes, id, (notes, free) => {
      const phases = [0, 1, 2, 3].map((at) =>
        `## Phase ${at}\n${at === free ? "**Dependencies**: none\n" : ""}${boxes(2 * at + 1, 2 * at + 2)}`
      );
      const { items } = read(
        `${phases.join("")}## Notes\n${notes.map(([word, ...ids]) => `- ${word(...ids)}\n`).join("")}`,
      );
      assert.equal(atOnce(findLoop(items.keys(), (at) => items[at].after)), undefined);
    }),
    { seed: 1 },
  );
});

/** For each task, the positions of all that it waits on, directly or not. */
function reach({ items }) {
  return items.map(({ after }) => {
    const found = new Set(after);
    for (const other of found) items[other].after.forEach((next) => found.add(next));
    return [...found].sort((a, b) => a - b);
  });
}
