import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readPlan } from "../../lib/ui/plans/read_plan.ts";
import { read, shape } from "./support.ts";

const waits = (text) => read(text).items.map(({ after }) => after.toSorted());

Deno.test("UTF-16 with a byte order mark is read in both orders, unless it is cut short", () => {
  const bytes = Buffer.from('\ufeff[\r\n{"number": 1, "title": "Glaze č 🏺", "state": "OPEN"}]\r\n', "utf16le");
  for (const each of [bytes, Buffer.from(bytes).swap16()]) assert.equal(readPlan(each).items[0].title, "Glaze č 🏺");
  assert.throws(() => readPlan(bytes.subarray(0, -1)), /not UTF-8/);
});

Deno.test("a box may be written as code, and a label of criteria may have a remark", () => {
  assert.deepEqual(shape("- `[x]` a\n- `[ ]` b\n- note"), ["✓a", "b"]);
  assert.deepEqual(shape("- [ ] a\n\nAcceptance — tried by hand:\n\n- [ ] it stands"), ["a"]);
});

Deno.test("a note may put a task before an earlier one, but makes no loop", () => {
  const tasks = "- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c\n## Notes\n- **T003 (clay)** blocks **T002** (see T001)\n";
  assert.deepEqual(waits(tasks), [[], [0, 2], [0]]);
  const both = tasks + "- T002 blocks T003\n";
  assert.deepEqual(waits(both), [[], [0], [1]]);
  assert.ok(read(both).notices.some(({ text }) => /"T002 b" does not wait for "T003 c"/.test(text)));
});

Deno.test("a note on parallel work may name its tasks in brackets", () => {
  const tasks = "- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c\n## Notes\n- ";
  assert.deepEqual(waits(tasks + "Door (T001) and flue (T002) can be built in parallel"), [[], [], [0, 1]]);
  assert.deepEqual(waits(tasks + "These can run in parallel (T001-T003)"), [[], [], []]);
});

Deno.test('the English "todos" is not the Spanish word for all', () => {
  const phases = [1, 2, 3].map((at) => `## Phase ${at}\n- [ ] a\n`).join("");
  assert.deepEqual(waits(phases + "## Notes\n- Phase 3 depends on Phase 1 for saved todos"), [[], [0], [0]]);
});

Deno.test("labelled steps are the work, beside goals and beside a list of checks", () => {
  const feature = (name) =>
    `## ${name}\n- **Goal:** heat\n- **Steps:**\n  1. ${name} one\n     - how\n- **Risks:**\n  - smoke\n`;
  assert.deepEqual(shape(feature("Door") + feature("Flue")), ["Door one", "Flue one"]);
  assert.deepEqual(shape("## Tasks\n- a\n- b\n## Checklist before merging\n- [ ] It builds"), ["a", "b"]);
});

Deno.test("steps in plain text are headings", () => {
  const text = ["1: a", "2 — b", "3: c"].map((step) => `Step ${step}\nUse:\n• clay\n`).join("");
  assert.deepEqual(shape(text), ["Step 1: a", "Step 2 — b < Step 1: a", "Step 3: c < Step 2 — b"]);
});

Deno.test("levels of priority, and a few releases among other entries, give no order", () => {
  for (const names of [["Priority P0", "Priority P1"], ["Release 1.1", "Repair", "Release 1.2", "Tidy", "Paint"]]) {
    assert.deepEqual(read(names.map((name) => `## ${name}\n- [ ] a\n`).join("")).order, []);
  }
});

Deno.test("a subtask with no status has its task's, and an issue's state may be a board's column", () => {
  const subtasks = [{ id: 1, title: "b" }, { id: 2, title: "c", status: "pending" }];
  assert.deepEqual(shape({ tasks: [{ id: 1, title: "a", status: "done", subtasks }] }), ["✓a < b,c", "✓b", "c"]);
  const issues = ["DONE", "IN_PROGRESS", "TODO"].map((state, at) => ({ number: at + 1, title: "a", state }));
  assert.deepEqual(shape(issues), ["✓a", "a", "a"]);
});
