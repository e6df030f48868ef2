import assert from "node:assert/strict";
import { read, shape } from "./support.ts";

const states = (plan) => read(plan).items.map(({ state }) => state).join(" ");

Deno.test("a box that is called put off is dropped, holds nothing back, and is reported", () => {
  for (
    const title of [
      "T2 (Deferred) Glaze the jug",
      "T2 Glaze the jug (deferred to v2)",
      "T2 [P] [SKIPPED] Glaze the jug",
      "T2 Glaze the jug — cancelled",
      "T2 Glaze the jug — deferred: the kiln is cold",
      "T2 ~~Glaze the jug~~ (not needed)",
    ]
  ) {
    const plan = `- [ ] T1\n- [ ] ${title}\n- [ ] T3`;
    assert.equal(states(plan), "open dropped open", title);
    assert.equal(shape(plan)[2], "T3 < T1", title);
    assert.deepEqual(read(plan).notices.map(({ line }) => line), [2], title);
  }
});

Deno.test("a box whose subject has such a word stays open", () => {
  for (
    const title of [
      "List cancelled orders",
      "Count the (skipped) rows too",
      "Add the states (cancelled, paid)",
      "Add the state `(cancelled)`",
      "Add a lid (deferred until the box is done)",
      "~~Sand~~ Oil the lid",
    ]
  ) assert.equal(states(`- [ ] ${title}`), "open", title);
});

Deno.test("a heading drops its boxes only if the word stands apart", () => {
  const under = (heading) => states(`## Phase 1\n- [ ] a\n## ${heading}\n- [ ] b\n- [x] c`);
  for (
    const heading of [
      "Phase 2: Glaze (deferred)",
      "Phase 2: Glaze — Cancelled",
      "Phase 2\n**Status:** deferred",
      "~~Phase 2~~",
    ]
  ) {
    assert.equal(under(heading), "open dropped done", heading);
  }
  for (const heading of ["Phase 2: Cancelled and refunded orders", "2. Orders: cancelled", "Phase 2: Skipped, slow"]) {
    assert.equal(under(heading), "open open done", heading);
  }
});

Deno.test("the unticked boxes under a dropped box are dropped too", () => {
  for (const title of ["2. B (deferred)", "~~2. B~~"]) {
    assert.equal(
      states(`- [ ] 1. A\n- [ ] ${title}\n  - [ ] 2.1 x\n  - [x] 2.2 y\n- [ ] 3. C`),
      "open dropped dropped done open",
    );
  }
});

Deno.test("a task keeps its name when it is put off or renumbered, so that importing again makes no twin", () => {
  const nameOf = (title) => read(`- [ ] ${title}`).items[0].name;
  for (const title of ["Oil (cancelled)", "[DEFERRED] Oil", "Oil — skipped", "Oil (deferred to v2)", "07-03: Oil"]) {
    assert.equal(nameOf(title), nameOf("Oil"), title);
  }
});

Deno.test("a tick that only says that the work can begin does not finish it", () => {
  assert.equal(states("## Task 1: Lid\nStatus: ✅ Endpoint exists\n## Task 2: Box\nStatus: ✅"), "open done");
});

Deno.test("a task that is listed again with its id and title makes no twin", () => {
  const plan = "## Phase 1\n- [ ] T1 Sand\n- [ ] T2 Oil\n## Still to do\n";
  assert.deepEqual(shape(`${plan}- [ ] T2 Oil`), ["T1 Sand", "T2 Oil < T1 Sand"]);
  assert.equal(read(`${plan}- [ ] T2 Paint`).items.length, 3);
  assert.deepEqual(shape("## Summary\n- [ ] T2 Oil\n## Phase 1\n- [ ] T1 Sand\n- [ ] T2 Oil"), [
    "T1 Sand",
    "T2 Oil < T1 Sand",
  ]);
  assert.equal(states("## Lid\n- [x] T1 Sand\n## Box\n- [ ] T1 Sand"), "done open");
});

Deno.test("numbered headings with a status are the tasks", () => {
  const plan = ["Implemented for v1", "Merged into main", "Planned"]
    .map((status, at) => `## ${at + 1}. Shelf ${at + 1}\nStatus: ${status}\n- a remark\n`).join("");
  assert.equal(states(plan), "done done open");
});

Deno.test("phases may have a longer name, or be the rows of a table", () => {
  assert.deepEqual(shape("## Release Slice 1\n- [ ] a\n## Release Slice 2\n- [ ] b"), ["a", "b < a"]);
  assert.equal(
    states("| Phase | Status |\n| - | - |\n| Sand | Done |\n| Oil | Planned |\n| Wax | Planned |"),
    "done open open",
  );
});

Deno.test("guidelines and a rollback plan are notes beside the work", () => {
  assert.deepEqual(shape("## Shelf\n- Sand\n## Coding guidelines\n- Be neat\n## Rollback plan\n- Revert"), ["Sand"]);
});

Deno.test("boxes take the order of the numbered headings that they list, and of numbers such as 07-02", () => {
  const details = "## Details\n### 1. Sand\nBy hand\n### 2. Oil\nTwice\n";
  assert.deepEqual(shape(`- [ ] Sand\n- [ ] Oil\n${details}`), ["Sand", "Oil < Sand"]);
  assert.deepEqual(shape(`- [ ] Sand\n- [ ] Wax\n${details}`), ["Sand", "Wax"]);
  assert.equal(shape(`- [ ] [Sand](#1-sand)\n- [ ] Oil\n- [ ] Wax\n${details}`)[2], "Wax < Oil");
  assert.equal(shape("- [ ] 07-01: a\n- [ ] 07-02: b\n- [ ] 07-03: c (after: 07-01)")[2], "07-03: c < 07-01: a");
  assert.equal(shape("- [ ] 07-01: Sand\n- [ ] 07-02: Oil")[1], "07-02: Oil < 07-01: Sand");
});

Deno.test("a checklist is the work once every phase is over, but criteria never are", () => {
  const phases = (sign) => `## ${sign}Phase 1\n- Sand\n## ${sign}Phase 2\n- Oil\n## Release checklist\n- [ ] Pack`;
  assert.deepEqual(shape(phases("✅ ")), ["Pack"]);
  assert.deepEqual(shape(phases("")), ["Sand", "Oil < Sand"]);
  for (const label of ["Validation Criteria", "Erfolgskriterien"]) {
    assert.deepEqual(shape(`## Shelf\n- [ ] Sand\n## ${label}\n- [ ] It is smooth`), ["Sand"], label);
  }
});
