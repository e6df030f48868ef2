import assert from "node:assert/strict";
import { readBacklog } from "../../lib/ui/plans/read_backlog.ts";
import { read, shape } from "./support.ts";

const STEPS = "- [ ] T1\n- [ ] T2\n- [ ] T3\n- [ ] T4\n- [ ] T5\n## Notes\n";
const CHAIN = ["T1", "T2 < T1", "T3 < T2", "T4 < T3", "T5 < T4"];

Deno.test("a note lets the steps that it names run at once, and no others", () => {
  assert.deepEqual(shape(`${STEPS}- T2-T4 can be done in any order`).slice(2), ["T3 < T1", "T4 < T1", "T5 < T2,T3,T4"]);
  assert.deepEqual(
    shape(`${STEPS}- T1 and T2 can run in parallel\n- T3, T4 can run in parallel`),
    ["T1", "T2", "T3 < T1,T2", "T4 < T1,T2", "T5 < T3,T4"],
  );
  assert.equal(shape(`${STEPS}- T4 can run in parallel with T2, T3`)[2], "T3 < T2");
  for (
    const note of ["T2, T3 cannot run in parallel", "T2, T3 can run in parallel if ready"]
  ) assert.deepEqual(shape(`${STEPS}- ${note}`), CHAIN, note);
  const stories = ["Setup", "User Story 1", "User Story 2", "Polish"].map((name, at) =>
    `## Phase ${at}: ${name}\n- [ ] T${at}\n`
  ).join("");
  assert.deepEqual(
    shape(`${stories}## Order\n- **US2 (Phase 2)**: Depends on Setup only - can run in parallel with US1`),
    ["T0", "T1 < T0", "T2 < T0", "T3 < T1,T2"],
  );
});

Deno.test("a sub-task is known by its number, though it is not indented", () => {
  assert.deepEqual(shape("- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 1.2 c\n- [ ] 2. d\n- [ ] 3.1 e"), [
    "1. a < 1.1 b,1.2 c",
    "1.1 b",
    "1.2 c < 1.1 b",
    "2. d < 1. a",
    "3.1 e < 2. d",
  ]);
});

Deno.test("a phase whose tasks are not spelled out is one task", () => {
  const plan = "## Phase 1\n### Step 1: a\n### Step 2: b\n## Phase 2: c\n- x\n## Phase 3 (future)\n- y";
  assert.deepEqual(shape(plan), ["Step 1: a", "Step 2: b < Step 1: a", "Phase 2: c < Step 2: b"]);
});

Deno.test("what follows the section of phases waits for them, and criteria are no tasks", () => {
  const phases = "## Timeline\n### Week 1\n- [ ] a\n### Week 2\n- [ ] b\n";
  const rest = "## Tests\n- [ ] c\n## MVP Success Criteria\n### Speed\n- [ ] x\n## Later\n- [ ] d";
  assert.deepEqual(shape(phases + rest), ["a", "b < a", "c < b", "d < b"]);
  assert.deepEqual(shape(phases + phases), ["a", "b < a", "a", "b < a"]);
  assert.deepEqual(shape("## 1. Flags\n- x\n## 2. Implementation Sequence\n1. a\n2. b"), ["a", "b < a"]);
  assert.deepEqual(shape("## Design\n- x\n## Changes required\n- a"), ["a"]);
});

Deno.test("a status finishes only what it is about", () => {
  const phases = "## Phase 1\n- a\n## Phase 2\n- b\n";
  assert.deepEqual(shape(`# Plan\n## How to tick\n- Status: done\n${phases}`), ["a", "b < a"]);
  assert.deepEqual(shape("## Task 1: a\n```\nstatus: done\n```\n## Task 2: b\n- Status: done"), [
    "Task 1: a",
    "✓Task 2: b < Task 1: a",
  ]);
  assert.deepEqual(shape("1. **[x] a** first\n2. [ ] b"), ["✓**a** first", "b < **a** first"]);
  const table = "| Phase | Status |\n|-|-|\n| 1. Dig | ✅ Complete |\n| 2. Pour | not done |\n";
  assert.deepEqual(shape(table + phases), ["✓a", "b < a"]);
  assert.deepEqual(shape({ userStories: [{ id: "US-1", title: "a", passes: "cancelled" }] }), ["✗a"]);
});

Deno.test("a phase follows those that the notes name, unless they are vague", () => {
  const phases = ["Setup", "User Story 1", "User Story 2", "User Story 3", "Polish"]
    .map((name, at) => `## Phase ${at}: ${name}\n- [ ] T${at}\n`).join("");
  const plan = (note) => `${phases}## Order\n- **US2**: ${note}\n- **US3 (Phase 3)**: Depends on US1, not on US2`;
  assert.deepEqual(shape(plan("Can start after Setup")), ["T0", "T1 < T0", "T2 < T0", "T3 < T1", "T4 < T2,T3"]);
  for (const note of ["Can start after Setup - may use US1", "Depends on Setup and all earlier stories"]) {
    assert.match(shape(plan(note))[2], /T1$/, note);
  }
  const loose = "Can start after Setup - may use US1\n- US1 and US2 can proceed in parallel";
  assert.equal(shape(plan(loose))[2], "T2 < T0");
  assert.deepEqual(shape("## Phase DB: x\n- [ ] a\n## Phase 2FA: y\n- [ ] b"), ["a", "b < a"]);
});

Deno.test("Kiro's waves give the order of sub-tasks", () => {
  const waves = JSON.stringify({ waves: [{ id: 0, tasks: ["1.1", "1.3"] }, { id: 1, tasks: ["1.2"] }] }, null, 1);
  const plan = `- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n  - [ ] 1.3 d\n## Graph\n\`\`\`json\n${waves}\n\`\`\``;
  assert.deepEqual(shape(plan).slice(1), ["1.1 b", "1.2 c < 1.1 b,1.3 d", "1.3 d"]);
});

Deno.test("Ralph: a status that contradicts `passes` is reported, and an empty plan is still Ralph's", () => {
  const { items, notices } = read({ userStories: [{ id: "US-1", title: "a", passes: true, status: "partial" }] });
  assert.equal(items[0].state, "done");
  assert.match(notices[0].text, /passes, so it is done, though its status is "partial"/);
  assert.equal(read({ userStories: [] }).format, "ralph");
});

Deno.test("Backlog.md: task-001 beside task-1 keeps its own sub-tasks", () => {
  const file = (id, more = "") => ({
    text: `---\nid: ${id}\ntitle: ${id}\nstatus: To Do\n${more}dependencies: []\n---\n`,
  });
  const { items } = readBacklog([file("task-1"), file("task-001"), file("task-2", "parent_task_id: task-001\n")]);
  assert.deepEqual(items.map(({ after }) => after), [[], [2], []]);
  assert.equal(new Set(items.map(({ name }) => name)).size, 3);
});

Deno.test("a phase is known after a chapter's number or a word on its state", () => {
  for (const first of ["Current sprint: Phase 1", "三、Phase 1：x", "3. Phase 1: x"]) {
    assert.deepEqual(shape(`## Tools\n- x\n## ${first}\n- a\n## Phase 2\n- b`), ["a", "b < a"], first);
  }
  assert.deepEqual(shape("## Slice 1\n- [ ] a\n## Slice 2\n- [ ] b"), ["a", "b < a"]);
});

Deno.test("Backlog.md: a heading may be glued to the end of the front matter", () => {
  const { format, items } = read("---\nid: task-1\ntitle: a\nstatus: Done\ndependencies: []\n---## Why\nSo.\n\n---\n");
  assert.deepEqual([format, items[0].state], ["backlog", "done"]);
  assert.match(items[0].detail, /^## Why\nSo\./);
});

Deno.test("other words for stories, for criteria and for running side by side", () => {
  assert.deepEqual(shape({ stories: [{ id: "S-1", title: "a", status: "done" }] }), ["✓a"]);
  assert.deepEqual(shape(`- [ ] a\n## Definition of "Done" for the fair\n- [ ] It flies`), ["a"]);
  const phases = [1, 2, 3].map((at) => `## Phase ${at}\n- [ ] T${at}\n`).join("");
  assert.equal(
    shape(`${phases}## Order\n- Phase 3: Depends on Phase 1, can parallelize with Phases 2-3`)[2],
    "T3 < T1",
  );
});

const STORIES = ["Setup", "User Story 1", "User Story 2", "User Story 3", "Polish"]
  .map((name, at) => `## Phase ${at + 1}: ${name}\n- [ ] T${at + 1}\n`).join("") + "## Order\n";

Deno.test("notes on order may name a range of stories, or stand in a table", () => {
  const fan = ["T1", "T2 < T1", "T3 < T1", "T4 < T1", "T5 < T2,T3,T4"];
  assert.deepEqual(shape(`${STORIES}- US1-3 can run in parallel`), fan);
  assert.deepEqual(shape(`${STORIES}| Phase | Depends on |\n|-|-|\n| US2 | Setup |\n| US3 | Phase 1 |`), fan);
  assert.equal(shape(`${STEPS}| Part | Note |\n|-|-|\n| Phase 1 | T2, T3 can run in parallel |`)[2], "T3 < T1");
});

Deno.test("Kiro's waves run across the groups, and a checkpoint still waits for all above it", () => {
  const graph = (...waves) =>
    `## Graph\n\`\`\`json\n${JSON.stringify({ waves: waves.map((tasks) => ({ tasks })) })}\n\`\`\``;
  const plan = "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n- [ ] 2. check\n- [ ] 3. d\n  - [ ] 3.1 e\n";
  assert.deepEqual(shape(plan + graph(["1.1", "3.1"], ["1.2", "1.1"])), [
    "1. a < 1.1 b,1.2 c",
    "1.1 b",
    "1.2 c < 1.1 b,3.1 e",
    "2. check < 1. a",
    "3. d < 2. check,3.1 e",
    "3.1 e",
  ]);
  assert.deepEqual(shape(plan + graph(["1", "3"], ["2"])).slice(3), ["2. check < 1. a,3. d", "3. d < 3.1 e", "3.1 e"]);
});

Deno.test("a story that is called independent does not wait for one that it may integrate with", () => {
  const second = (note) => shape(STORIES + note)[2];
  assert.equal(
    second("- US2: Can start after Setup - May integrate with US1 but is independently testable"),
    "T3 < T1",
  );
  assert.equal(second("- US2: Can start after Setup - Builds on US1 but is independently testable"), "T3 < T2");
  assert.equal(second("- US2: Can start after Setup - May integrate with US1 for navigation"), "T3 < T1");
  const chinese = STORIES.replace("Setup", "基礎層") + "- 使用者故事 2：基礎層完成後即可開始 - 無其他故事相依";
  assert.equal(shape(chinese)[2], "T3 < T1");
});

Deno.test("a note may let the tasks of several sub-headings run at once", () => {
  const plan = "## Phase 1\n### Types\n- [ ] T1 [P]\n### Tools\n- [ ] T2 [P]\n### Core\n- [ ] T3\n## Notes\n";
  assert.deepEqual(shape(`${plan}- T1-T2 can run in parallel`), ["T1 [P]", "T2 [P]", "T3 < T1 [P],T2 [P]"]);
});

Deno.test("a section on progress ticks the headings that it names", () => {
  const plan = "## Phase 1\n### Task 1\n## Phase 2\n### Task 2\n### Task 3\n" +
    "## Status\n### Phase 1 ✅\n### Phase 2 (partly done)\n- ✅ **Task 2**: sanded\n- ⏳ **Task 3**: wet";
  assert.deepEqual(shape(plan), ["✓Task 1", "✓Task 2 < Task 1", "Task 3 < Task 2"]);
});

Deno.test("a step that a note moves down holds back the steps after its new place", () => {
  assert.deepEqual(shape(`${STEPS}- T4 blocks T2`).slice(1), ["T2 < T1,T4", "T3 < T1", "T4 < T3", "T5 < T2,T4"]);
});

Deno.test("(P) marks a step as parallel", () => {
  assert.deepEqual(shape("- [ ] 1.1 (P) a\n- [ ] 1.2 (P) b\n- [ ] 1.3 c").slice(1), [
    "1.2 (P) b",
    "1.3 c < 1.1 (P) a,1.2 (P) b",
  ]);
});

Deno.test("a note in Chinese may name tasks by their number", () => {
  const plan = "### 任务 1.1: a\n### 任务 1.2: b\n## 执行顺序\n- 任务 1.1 和 1.2 可以并行";
  assert.deepEqual(shape(plan), ["任务 1.1: a", "任务 1.2: b"]);
});

Deno.test("advice against parallel work keeps the stories in line", () => {
  const notes = "- US2: Can start after Setup\n\nSince all tasks edit one file, sequential execution is recommended.";
  assert.equal(shape(STORIES + notes)[2], "T3 < T2");
});

Deno.test("a note that calls steps sequential takes back their [P]", () => {
  const plan = "- [ ] T1 [P]\n- [ ] T2 [P]\n## Notes\n- T1, T2 edit one file, so execute sequentially";
  assert.deepEqual(shape(plan), ["T1 [P]", "T2 [P] < T1 [P]"]);
});
