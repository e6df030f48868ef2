import assert from "node:assert/strict";
import { read, shape } from "./support.ts";

const noticesOf = (text) => read(text).notices.map(({ text }) => text).join("\n");
const STORIES = ["Setup", "User Story 1", "User Story 2", "User Story 3"]
  .map((name, at) => `## Phase ${at}: ${name}\n- [ ] T${at}\n`).join("") + "## Order\n";
const STEPS = "- [ ] T1\n- [ ] T2\n- [ ] T3\n- [ ] T4\n## Notes\n";

Deno.test("any series runs in order, but priorities, tracks and sentences with a number do not", () => {
  for (const pair of ["Month 1,Month 2", "v0.9 Clay,v1.0 Glaze", "A. Clay,B. Glaze", "一、土,二、釉"]) {
    const [first, second] = pair.split(",");
    assert.deepEqual(shape(`## ${first}\n- [ ] a\n## ${second}\n- [ ] b`), ["a", "b < a"], pair);
  }
  for (const [first, second] of [["A.1.1 a", "A.1.2 b"], ["S1-1: a", "S1-2: b"], ["POT-1 a", "POT-2 b"]]) {
    assert.equal(shape(`- [ ] ${first}\n- [ ] ${second}`)[1], `${second} < ${first}`);
  }
  for (const pair of ["P0: a,P1: b", "Track 1: a,Track 2: b", "Fire 2 pots,Fire 3 jugs", "POT-4 a,POT-9 b"]) {
    assert.deepEqual(shape(pair.replace(/^|,/g, "\n- [ ] ")), pair.split(","));
  }
});

Deno.test("phases go by their numbers, and may be lines in bold", () => {
  assert.deepEqual(shape("## Phase 10\n- [ ] b\n## Phase 9\n- [ ] a"), ["b < a", "a"]);
  assert.deepEqual(shape("## 3.1 Phase 1: x\n- a\n## 3.2 Phase 2: y\n- b\n## Tools\n- c"), ["a", "b < a"]);
  const bold = "## Route\n**Phase 1: Dig** (a day)\n- a\n**Phase 2: Pour**\n- b\n";
  assert.deepEqual(shape(`## Architecture\n### Stage 1\nIn.\n### Stage 2\nOut.\n${bold}`), ["a", "b < a"]);
  assert.deepEqual(shape("## Phase 1\n- a\n## Phase 2\n- b\n## Timeline\n### Week 1\n- x\n### Week 2\n- y"), [
    "a",
    "b < a",
  ]);
});

Deno.test("what has no number does not start before the steps around it", () => {
  assert.equal(shape("- [ ] T1\n- [ ] T2\n- [ ] Look\n- [ ] T3").slice(2).join(" | "), "Look < T2 | T3 < Look");
  assert.deepEqual(shape("## Prerequisites\n- [ ] a\n## Phase 1\n- [ ] b"), ["a", "b < a"]);
  assert.deepEqual(shape("## Web\n- [ ] a\n## App\n- [ ] b\n## Verification\n- [ ] c"), ["a", "b", "c < a,b"]);
  assert.equal(shape("1. [ ] a\n2. [ ] b\n### Gate\n- [ ] c")[2], "c < b");
});

Deno.test("a heading over numbers that run on does not overrule a step's own prerequisites", () => {
  assert.equal(shape("## Web\n1. a\n2. b\n## App\n3. c (after: a)")[2], "c < a");
});

Deno.test("a prerequisite is found by words of its title, and an unclear one takes the safe order", () => {
  const plan = (needs) => `- [ ] Mix the clay\n- [ ] Build the kiln\n- [ ] Fire\n  - **Dependencies**: ${needs}`;
  assert.equal(shape(plan("Kiln ready"))[2], "Fire < Build the kiln");
  for (const needs of ["kiln, dry weather", "All previous work"]) {
    assert.equal(shape(plan(needs))[2], "Fire < Mix the clay,Build the kiln");
    assert.match(noticesOf(plan(needs)), /Cannot tell which tasks .* waits for all that stands before it/);
  }
  assert.equal(shape("## Phase 1\n- a\n## Phase 2\nDependencies: no new packages\n- b")[1], "b < a");
  assert.equal(shape("- [ ] T1 [P]\n- [ ] T2 [P]\n```\nT1 → T2\n```")[1], "T2 [P] < T1 [P]");
});

Deno.test("where the notes on a phase differ, it waits, and the import says so", () => {
  const free = "- US2: Can start after Setup\n- US3: Can start after Setup\n";
  assert.deepEqual(shape(STORIES + free).slice(2), ["T2 < T0", "T3 < T0"]);
  for (const note of ["User Stories 2-3: All depend on US1", "US1 blocks US2 and US3", "US1 → US2, US3"]) {
    assert.deepEqual(shape(`${STORIES}${free}- ${note}`).slice(2), ["T2 < T1", "T3 < T1"], note);
    assert.match(noticesOf(`${STORIES}${free}- ${note}`), /notes differ on whether "Phase 2/);
  }
  assert.equal(shape(`${STORIES}- US2: Depends on US1\n- US1 and US2 can run in parallel`)[2], "T2 < T1");
  assert.equal(shape(`${STORIES}- 阶段 3：依赖 阶段 1 完成`)[3], "T3 < T1");
});

Deno.test("a note on parallel work is read in any wording, but two strands stay in line", () => {
  for (const note of ["`T2` and `T3` may be worked in parallel", "Phase 1: T2 (lid), T3 - parallel", "T2、T3 可并行"]) {
    assert.equal(shape(`${STEPS}- ${note}`)[3], "T4 < T2,T3", note);
  }
  assert.equal(shape(`${STEPS}- T1-T2 and T3-T4 can run in parallel`)[1], "T2 < T1");
});

Deno.test("a title or a status tells the state of what has no box", () => {
  const stateOf = (title) => read(`## Task 1: ${title}`).items[0].state;
  for (const title of ["a [COMPLETED]", "a — complete", "a（已完成）", "a\n> **Status:** ✅ Done (May)"]) {
    assert.equal(stateOf(title), "done", title);
  }
  for (const title of ["Complete the lid", "a ✅ [PARTIALLY COMPLETED]", "a\nStatus: not done", "Fixed handles"]) {
    assert.equal(stateOf(title), "open", title);
  }
  assert.equal(stateOf("a\nStatus: cancelled"), "dropped");
  assert.deepEqual(shape("# Pots\n## Completed\n- a\n## Open\n- b"), ["✓a", "b"]);
  assert.deepEqual(shape("  ⎿  ✅ a\n     ☐ b"), ["✓a", "b"]);
});

Deno.test("without boxes, a series of headings or a list of milestones is the work", () => {
  assert.deepEqual(shape("# Pots\n## F1 Mug — ✅\n- Blue\n## F2 Jug — ⬜\n- Tall\n## Next steps\n- Sell"), [
    "✓F1 Mug — ✅",
    "F2 Jug — ⬜ < F1 Mug — ✅",
    "Sell < F2 Jug — ⬜",
  ]);
  assert.deepEqual(shape("# Pots\n## Design\n- x\n## 9) Milestones\n- **Dig.** ✅ Done. Deep.\n- Pour"), [
    "✓**Dig.** ✅ Done. Deep.",
    "Pour",
  ]);
  assert.deepEqual(shape("1. Phase 1: a\n   - **Aim:** x\n2. Phase 2: b"), ["Phase 1: a", "Phase 2: b < Phase 1: a"]);
});

Deno.test("no part of the work is lost to code, to a checklist or to the headings beside it", () => {
  assert.deepEqual(shape("## Phase 1\nTasks:\n1. a\n```\nls\n```\n2. b\n## Phase 2\n- c").length, 3);
  assert.deepEqual(shape("# Pots\n## Steps\n1. a\n2. b\n## Test checklist\n- [ ] x"), ["a", "b < a"]);
  assert.equal(shape("# Pots\n## Task 1: a\n## Paper tasks\n- [ ] b\n## Checks\n- [ ] x")[1], "b < Task 1: a");
  assert.deepEqual(shape("## Phase 1\n### Lid\nRound.\n### Foot\n- x\n## Phase 2\n- b"), ["Phase 1", "b < Phase 1"]);
  assert.match(noticesOf("## Phase 1\n- [ ] a\n## Phase 2\n- b"), /Found no task in "Phase 2"/);
});

Deno.test("a design is no list of tasks, whatever its title", () => {
  const lists = ["In", "Out", "Faults"].map((name) => `## ${name}\nThe kiln then reports each of these:\n- x\n`).join(
    "",
  );
  assert.throws(() => read(`# Implementation plan\n${lists}`), /reads as a document/);
  assert.deepEqual(shape(`# Kiln\n${lists}## Changes\n- a`), ["a"]);
});

Deno.test("the rows of a table are tasks, unless it only sums up the phases", () => {
  const table =
    "| ID | Task | Depends on | Status |\n|-|-|-|-|\n| T1 | a | - | ✅ |\n| T2 | b | T1 | |\n| T3 | c | T1 | Deferred |";
  assert.deepEqual(shape(`- A note\n\n${table}`), ["✓T1: a", "T2: b < T1: a", "✗T3: c < T1: a"]);
  assert.equal(read(table).items[1].detail, "**Depends on:** T1");
  const phases = [1, 2].map((at) => `## Phase ${at}\n| Task | Days |\n|-|-|\n| Pot ${at} up | 2 |\n`).join("");
  assert.deepEqual(shape(`${phases}## Approval\n- [ ] x`), ["Pot 1 up", "Pot 2 up < Pot 1 up"]);
  const log = "| Phase | Status |\n|-|-|\n| 1. Dig | done |\n| 2. Pour | not started |\n## Phase 1\n- It rained\n";
  assert.deepEqual(shape(log), ["✓Phase 1. Dig", "Phase 2. Pour < Phase 1. Dig"]);
  assert.deepEqual(shape(`${log}## Phase 2\n- b`), ["✓It rained", "b < It rained"]);
});

Deno.test("Ralph's stories may stand in phases and have steps, and an issue may require another", () => {
  const phases = [
    { name: "Dig", tasks: [{ name: "a", completed: true, microtasks: [{ name: "a1" }, { name: "a2" }] }] },
    { name: "Pour", tasks: [{ name: "b" }] },
  ];
  assert.deepEqual(shape({ project: { name: "Pond" }, phases }), ["✓a < a1,a2", "✓a1", "✓a2 < a1", "b < a"]);
  assert.deepEqual(shape([{ number: 1, title: "a" }, { number: 2, title: "b", body: "Requires: #1" }]), ["a", "b < a"]);
});

Deno.test("[P] reaches across sub-headings of one kind, and not from tests to code", () => {
  const sections = ["Lid tests", "Foot tests", "Code"].map((name, at) => `### ${name}\n- [ ] T${at + 1} [P]\n`);
  assert.deepEqual(shape(`## Phase 1\n${sections.join("")}`), ["T1 [P]", "T2 [P]", "T3 [P] < T1 [P],T2 [P]"]);
});

Deno.test("the parts of a document are no phases, and its steps may be named in another language", () => {
  const parts = [1, 2, 3].map((at) => `## Part ${at}\n- x\n`).join("");
  assert.deepEqual(shape(`${parts}## Part 4\n### Phase 1\n- a\n### Phase 2\n- b`), ["a", "b < a"]);
  assert.deepEqual(shape("## Notas\n- x\n## Pasos de montaje\n| Nº | Pieza |\n|-|-|\n| 1 | Asa |\n| 2 | Tapa |"), [
    "1. Asa",
    "2. Tapa < 1. Asa",
  ]);
});

Deno.test("a remark in a sub-heading does not make two kinds of work alike", () => {
  const sections = ["Models", "Services"].map((name, at) => `### ${name} - all parallel\n- [ ] T${at + 1} [P]\n`);
  assert.equal(shape(`## Phase 1\n${sections.join("")}`)[1], "T2 [P] < T1 [P]");
});

Deno.test("a box may follow the number, a ticked remark is no task, and a stray number gives no order", () => {
  assert.deepEqual(shape("- **T1**: [X] a\n- **T2**: [ ] b"), ["✓**T1**: a", "**T2**: b < **T1**: a"]);
  assert.deepEqual(shape("- [x] a\n- ✅ It held"), ["✓a"]);
  const titles = ["14.2 is wrong", "21. is gone", "a", "b", "c", "d"];
  assert.deepEqual(shape(titles.map((title) => `- [ ] ${title}`).join("\n")), titles);
});

Deno.test("lists called Tasks are not lost to a few boxes, and a design is known in any language", () => {
  const phases = "## Phase 0\n- [x] a\n## Phase 1\nTasks:\n- b\n## Phase 2\nTasks:\n- c\n\nChecks:\n- [ ] x";
  assert.deepEqual(shape(phases), ["✓a", "b < a", "c < b"]);
  const design = `# Uuni\n## Osat\n${"### Osa\n- **Luukku**: rautaa\n".repeat(6)}`;
  assert.throws(() => read(design), /reads as a document/);
});

Deno.test("ids tell the tasks of a plan that has no boxes, and no bullets either", () => {
  assert.deepEqual(shape("## Clay\nT01 ✅ a\nT02 b\nT03 c\n## Notes\n- T01 before T03\n- Wash up").slice(0, 2), [
    "✓T01 ✅ a",
    "T02 b < T01 ✅ a",
  ]);
  assert.equal(shape("## Clay\n- T1 a\n- T2 b\n- T3 c\n## Order\n- T1 is first\n- Wash up").length, 3);
});

Deno.test("a note may name sections by their numbers, and joins marked steps to another", () => {
  assert.deepEqual(shape("## 1.1 x\n- [ ] a\n## 1.2 y\n- [ ] b\n## Notes\n- 1.1 and 1.2 can run in parallel"), [
    "a",
    "b",
  ]);
  const marked = "- [ ] T1\n- [ ] T2 [P]\n- [ ] T3 [P]\n## Notes\n- T2 and T3 can run in parallel with T1";
  assert.deepEqual(shape(marked), ["T1", "T2 [P]", "T3 [P]"]);
});

Deno.test("headings with ids are of the design, unless the phases hold or name them", () => {
  const fixes = "## Lessons\n### FIX-1: x\n### FIX-2: y\n";
  assert.deepEqual(shape(`${fixes}## Phase 1\n- a\n## Phase 2\n- b`), ["a", "b < a"]);
  assert.equal(shape(`${fixes}## Phase 1\n- FIX-1\n## Phase 2\n- FIX-2`)[0], "FIX-1: x");
});

Deno.test("a second phase waits for the section before it, a parallel phase frees its parts, and a skip is dropped", () => {
  assert.deepEqual(shape("## Now\n- [ ] a\n## Phase 2\n- [ ] b"), ["a", "b < a"]);
  assert.deepEqual(shape("## Phase 1 (parallel)\n### Kiln 1: x\n- [ ] a\n### Kiln 2: y\n- [ ] b"), ["a", "b"]);
  assert.deepEqual(shape("1. [⏭️] a\n2. [ ] b"), ["✗a", "b"]);
});

Deno.test("a series may count in letters after its number, and a numbered step is never an attribute", () => {
  const parts = "## Phase 1\n### Firing 1a: x\n### Firing 1b: y\n### Firing 1c: z\nDepends on: 1a";
  assert.equal(shape(parts)[2], "Firing 1c: z < Firing 1a: x");
  assert.equal(shape("## Steps\n1. Dependencies: add clay\n2. Fire").length, 2);
});

Deno.test("the headings of a section of changes are its tasks", () => {
  const changes =
    "# Kiln\n## Proposed changes\n### Door\n#### [NEW] hinge.ts\n- Oil it\n### Flue\nWider.\n## Checks\n- x";
  assert.deepEqual(shape(changes), ["Door", "Flue"]);
});

Deno.test("a box without a bullet may hold any mark, a state may follow a dash, and a table of work is mentioned", () => {
  assert.deepEqual(shape("[x] T1 a\n[#] T2 b"), ["✓T1 a", "T2 b < T1 a"]);
  const states = read("- a — Completed (May) — log\n- b — Status (9:30): Done\n- c - complete the lid").items;
  assert.deepEqual(states.map(({ state }) => state), ["done", "done", "open"]);
  assert.match(noticesOf("- [x] a\n\n| Item | Status |\n|-|-|\n| Glaze | open |"), /table as notes.*"Glaze"/);
});

Deno.test("a hollow square is a box, and two releases in a long log give it no order", () => {
  assert.deepEqual(shape("- Note\n- ◻ a\n- □ b"), ["a", "b"]);
  const log = ["Release 1.1", "Release 1.0", ...Array(11).fill("Repair")].map((name) => `# ${name}\n- [ ] a\n`);
  assert.deepEqual(read(log.join("")).order, []);
});

Deno.test("nothing is passed over for standing one level deeper", () => {
  const list = (title) => ({ tasks: [{ id: 1, title, status: "pending" }] });
  assert.deepEqual(shape({ tags: { master: list("a") }, sprint: list("b") }), ["a", "b"]);
  const changes = "# Kiln\n## Proposed changes\n### Project structure\nx\n### Components\n#### Door\nx\n#### Flue\nx";
  assert.deepEqual(shape(changes), ["Door", "Flue"]);
});

Deno.test("letters after a phase's number give an order, and marked files show a section of changes", () => {
  assert.deepEqual(shape("## 3-A. x\n- [ ] a\n## 3-B. y\n- [ ] b"), ["a", "b < a"]);
  assert.deepEqual(shape("# Uuni\n## Miksi\n- x\n## Muutokset\n### [NEW] a.ts\n### [MODIFY] b.ts"), [
    "[NEW] a.ts",
    "[MODIFY] b.ts",
  ]);
});

Deno.test("the steps of trying a change are not the change", () => {
  const plan =
    "# Kiln\n## Proposed changes\n### Door\nx\n### Flue\ny\n## Testing\n### Step 1: Light it\n### Step 2: Wait";
  assert.deepEqual(shape(plan), ["Door", "Flue"]);
});

Deno.test("numbered headings are the tasks if several have a status, also across sections", () => {
  const plan = "## Urgent\n### 1. a ✅\n- x\n### 2. b ✅\n- y\n## Later\n### 3. c\n- z\n## 完成标准\n- [ ] It holds";
  assert.deepEqual(shape(plan), ["✓1. a ✅", "✓2. b ✅ < 1. a ✅", "3. c < 2. b ✅"]);
});

Deno.test("bullets that only finish a sentence are its detail", () => {
  assert.deepEqual(shape("- Add tests for:\n  - `glaze`\n  - cold kilns\n- Kiln:\n  - light it"), [
    "Add tests for:",
    "Kiln: < light it",
    "light it",
  ]);
});

Deno.test("a phase that only lists what to verify is one task", () => {
  assert.deepEqual(shape("## Phase 1\n- a\n## Phase 2\n### Verification\n- It holds"), ["a", "Phase 2 < a"]);
});

Deno.test("headings under Tasks completed are done", () => {
  assert.deepEqual(shape("## Tasks Completed\n### Task 1\n## Left\n### Task 2"), ["✓Task 1", "Task 2 < Task 1"]);
});

Deno.test("a box after a number such as 7.1. needs no bullet", () => {
  assert.deepEqual(shape("7. [ ] a\n   7.1. [x] b\n   7.2. [ ] c"), [
    "a < 7.1. b,7.2. c",
    "✓7.1. b",
    "7.2. c < 7.1. b",
  ]);
});
