import assert from "node:assert/strict";
import { read, shape } from "./support.ts";

const jsonLines = (...records) => records.map((record) => JSON.stringify(record)).join("\n");

Deno.test("Taskmaster: subtasks name their siblings, and wait on what their task depends on", () => {
  const subtasks = [
    { id: 1, title: "Strain", status: "pending", dependencies: [], acceptanceCriteria: "- Clear\n- Cool" },
    { id: 2, title: "Pour", status: "in-progress", dependencies: [1, 3] },
    { id: 4, title: "Scent", status: "cancelled", dependencies: ["3.2"] },
  ];
  const tasks = [
    { id: 1, title: "Melt", description: "Slowly.", testStrategy: "Stir it", status: "done", dependencies: [] },
    { id: 3, title: "Cast", status: "pending", priority: "high", dependencies: ["1", 9], subtasks },
  ];
  const expected = ["✓Melt", "Cast < Melt,Strain,Pour", "Strain < Melt", "Pour < Melt,Strain", "✗Scent < Melt,Pour"];
  for (const file of [{ tasks }, { master: { tasks }, empty: { tasks: [] } }, { master: tasks }, tasks]) {
    assert.deepEqual(shape(file), expected);
  }
  const { format, items: [melt, , strain], notices } = read({ tasks });
  assert.deepEqual([format, melt.detail], ["taskmaster", "Slowly.\n\nHow to test it: Stir it"]);
  assert.deepEqual([strain.accept, strain.priority, strain.line], [["Clear", "Cool"], 1, 21]);
  assert.match(notices[0].text, /depends on "9", which is not in the file/);
  const tagged = read({
    master: { tasks },
    next: { tasks: [{ id: 1, title: "Wick" }, { id: 2, title: "Trim", dependencies: [1] }] },
  });
  assert.deepEqual([tagged.items[6].after, tagged.items[6].labels], [[5], ["next"]]);
});

Deno.test("a loop among finished tasks is left out", () => {
  const tasks = [[1, 2, "done"], [2, 1, "done"], [3, 1, "pending"]]
    .map(([id, other, status]) => ({ id, title: `t${id}`, status, dependencies: [other] }));
  assert.deepEqual(shape({ tasks }), ["✓t1", "✓t2", "t3 < t1"]);
});

Deno.test("Ralph: stories run by priority, unless they name their prerequisites", () => {
  const userStories = [
    { id: "US-002", title: "Fire", priority: 20, passes: false, acceptanceCriteria: ["No cracks"] },
    { id: "US-001", title: "Throw", priority: 3, passes: true },
    { id: "US-003", title: "Label", priority: 30, passes: false, dependsOn: ["US-001"] },
  ];
  const file = { project: "Mug", description: "Holds tea.", userStories };
  assert.deepEqual(shape(file), ["✓Throw", "Fire < Throw", "Label < Throw"]);
  assert.deepEqual(shape(file, { isParallel: true }), ["✓Throw", "Fire", "Label < Throw"]);
  const { format, items: [, fire] } = read(file, { path: "prd.json" });
  assert.deepEqual([format, fire.accept], ["ralph", ["No cracks"]]);
  assert.match(fire.context, /prd.json, under: Mug[^]*> Holds tea./);
  assert.deepEqual(shape([{ description: "Glaze", steps: ["Dip"], passes: false }]), ["Glaze"]);
});

Deno.test("GitHub: states, labels, criteria, blockers and sub-issues", () => {
  const issues = [
    {
      number: 9,
      title: "Tune",
      state: "OPEN",
      labels: [{ name: "P1" }],
      body: "Flat.\r\n\r\n## Acceptance criteria\r\n- [ ] In key\r\n\r\n## Blocked by\r\n- #7\r\n- #2",
    },
    {
      number: 8,
      title: "Peg",
      state: "OPEN",
      parent: { number: 9 },
      blockedBy: { nodes: [{ number: 6 }, { number: 1, state: "CLOSED" }] },
    },
    { number: 7, title: "String", state: "OPEN", body: "```\nnever closed, and not done" },
    { number: 6, title: "Carve", state: "CLOSED", stateReason: "COMPLETED" },
    { number: 5, title: "Gild", state: "CLOSED", stateReason: "NOT_PLANNED" },
  ];
  assert.deepEqual(shape(issues), ["Tune < Peg,String", "Peg < String,Carve", "String", "✓Carve", "✗Gild"]);
  const { format, items: [tune, peg] } = read(issues);
  assert.deepEqual([format, tune.labels, tune.priority, tune.accept], ["github", ["P1"], 1, ["In key"]]);
  assert.deepEqual([tune.detail, tune.afterNames, peg.afterNames], [
    "Flat.\n\n## Blocked by\n- #7\n- #2",
    ["#2"],
    undefined,
  ]);
});

Deno.test("beads: what it would offer to no worker is not ready here", () => {
  const issue = (id, more, ...links) => ({
    id,
    title: id,
    status: "open",
    dependencies: links.map(([type, depends_on_id]) => ({ type, depends_on_id })),
    ...more,
  });
  const text = jsonLines(
    issue("gate", { issue_type: "gate" }),
    issue("epic", {}, ["blocks", "gate"]),
    issue("part", {}, ["parent-child", "epic"]),
    issue("bit", {}, ["parent-child", "part"], ["blocks", "epic"]),
    issue("sum", {}, ["waits-for", "epic"]),
    issue("later", { defer_until: "2999-01-01T00:00:00Z" }),
    issue("its part", {}, ["parent-child", "later"]),
    issue("due", { defer_until: "2001-01-01T00:00:00Z" }),
    issue("fallback", {}, ["conditional-blocks", "due"]),
    issue("abroad", {}, ["blocks", "external:mill:flour"]),
    issue("mail", { issue_type: "message" }),
  );
  assert.deepEqual(shape(text), [
    "✗gate",
    "epic < gate,part",
    "part < bit",
    "bit < gate",
    "sum < part",
    "✗later",
    "✗its part",
    "due",
    "✗fallback < due",
    "✗abroad",
  ]);
});

Deno.test("Backlog.md: a file is one task", () => {
  const text = `---
id: task-1.10
title: "Thatch: the ridge"
status: In Progress
assignee: [@ann, "@bob"]
labels:
  - roof
dependencies: [TASK-007]
priority: high
---

## Description

Use sedge.

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 No drips
<!-- AC:END -->

## Implementation Plan

1. Climb
`;
  const { format, items } = read(text);
  const [{ name, title, state, labels, priority, accept, afterNames, detail }] = items;
  assert.deepEqual([format, items.length, name, title, state], [
    "backlog",
    1,
    "task-1.10",
    "Thatch: the ridge",
    "open",
  ]);
  assert.deepEqual([labels, priority, accept, afterNames], [["roof"], 1, ["No drips"], ["task-7"]]);
  assert.equal(
    detail,
    "## Description\n\nUse sedge.\n\n## Implementation Plan\n\n1. Climb\n\nBacklog.md id: task-1.10",
  );
  assert.throws(() => read(text.replace("  - roof", "  - [roof")), /not valid YAML/);
});

Deno.test("Taskmaster: a subtask that repeats its task's prerequisite does not mean a later sibling", () => {
  const subtasks = [{ id: 1, title: "Strain", dependencies: [2] }, { id: 2, title: "Pour", dependencies: [1] }];
  const tasks = [{ id: 2, title: "Melt" }, { id: 3, title: "Cast", dependencies: [2], subtasks }];
  assert.deepEqual(shape({ tasks }), ["Melt", "Cast < Melt,Strain,Pour", "Strain < Melt", "Pour < Melt,Strain"]);
});

Deno.test("beads: a molecule is work only through its steps", () => {
  const issue = (id, more) => JSON.stringify({ id, title: id, status: "open", issue_type: "molecule", ...more });
  const step = issue("b-3", { issue_type: "task", dependencies: [{ depends_on_id: "b-2", type: "parent-child" }] });
  assert.deepEqual(shape([issue("b-1"), issue("b-2"), step].join("\n")), ["✗b-1", "b-2 < b-3", "b-3"]);
});

Deno.test("beads: links that are called blocked-by or parent count as its own", () => {
  const issue = (id, type) =>
    JSON.stringify({ id, title: id, status: "open", dependencies: type ? [{ depends_on_id: "b-1", type }] : [] });
  const lines = [issue("b-1"), issue("b-2", "blocked-by"), issue("b-3", "parent")];
  assert.deepEqual(shape(lines.join("\n")), ["b-1 < b-3", "b-2 < b-1", "b-3"]);
});

Deno.test("GitHub: the field repository tells issues of one number apart", () => {
  const issue = (nameWithOwner, number, body) => ({
    repository: { nameWithOwner },
    number,
    title: nameWithOwner,
    body,
  });
  assert.deepEqual(shape([issue("a/x", 1), issue("a/y", 1), issue("a/y", 2, "Blocked by #1")])[2], "a/y < a/y");
});

Deno.test("GitHub: the issues may stand under a key, if that is the only list", () => {
  const open_issues = [{ number: 1, title: "a" }];
  assert.deepEqual(shape({ saved: "today", open_issues }), ["a"]);
  assert.throws(() => read({ open_issues, closed_issues: [{ number: 2, title: "b" }] }), /cannot read as a plan/);
});
