import assert from "node:assert/strict";
import { readPlan } from "../../lib/ui/plans/read_plan.ts";

const read = (text, name) => readPlan(new TextEncoder().encode(text), { path: name });
const jsonLines = (...records) => records.map((record) => JSON.stringify(record)).join("\n");
const link = (id, type) => ({ depends_on_id: id, type });

const BEADS = jsonLines(
  { id: "k-1.1", title: "Wall", status: "closed", close_reason: "built", dependencies: [link("k-1", "parent-child")] },
  { _type: "memory", key: "style", value: "brick" },
  { id: "k-2", title: "Paint\nit", status: "in_progress", priority: 0, dependencies: [link("k-1", "blocks")] },
  { id: "k-1", title: "Shed", description: "Small.", status: "open", acceptance_criteria: "Dry", labels: ["yard"] },
  { id: "k-3", title: "Pond", status: "deferred", dependencies: [link("k-2", "related"), link("z-9", "blocks")] },
);

Deno.test("beads links, states and extra fields are mapped or kept", () => {
  const { format, items: [wall, paint, shed, pond], notices } = read(BEADS, "plan.md");
  assert.equal(format, "beads");
  assert.deepEqual([wall.state, wall.result, wall.after], ["done", "built", []]);
  assert.deepEqual([paint.title, paint.state, paint.priority, paint.after], ["Paint it", "open", 0, [2]]);
  assert.deepEqual([shed.after, shed.labels], [[0], ["yard"]]);
  assert.deepEqual([shed.detail, shed.accept], ["Small.\n\nBeads id: k-1", ["Dry"]]);
  assert.deepEqual([pond.state, pond.after, pond.afterNames], ["dropped", [], ["z-9"]]);
  assert.match(pond.detail, /Link \(related\): k-2\nWaits on: z-9/);
  assert.deepEqual(notices.map(({ line }) => line), [2, 3, 5, 5]);
});

Deno.test("a beads export reads the same however it was saved", () => {
  const items = (text) => read(text, "issues.jsonl").items.map((item) => ({ ...item, line: 0 }));
  for (
    const text of [
      `\ufeff${BEADS.replaceAll("\n", "\r\n  \r\n")}`,
      JSON.stringify(BEADS.split("\n").map((line) => JSON.parse(line)), null, 2),
      BEADS.replaceAll('"title"', '"Title "').replace('"closed"', '"CLOSED"').replace(
        '"priority":0',
        '"priority":"P0"',
      ),
      `\`\`\`jsonl\n${BEADS}\n\`\`\`\n`,
    ]
  ) assert.deepEqual(items(text), items(BEADS));
});

const TASKS = `{
  "store": "abc", "next": 9,
  "tasks": [
    { "id": 4, "title": "One\\ttwo", "state": "claimed", "rev": 3, "createdAt": 50, "holder": "me" },
    // Added by hand, as a copy.
    { "id": 9, "title": "New", "after": [4, "#2"], "rev": 3, "createdAt": 50, "owner": "Ann", },
  ]
}`;

Deno.test("tasks.json tells exported tasks from those added by hand", () => {
  const { format, store, items: [old, added], notices } = read(TASKS);
  assert.deepEqual([format, store], ["roost", "abc"]);
  assert.deepEqual([old.line, old.title, old.state, old.version], [4, "One two", undefined, 3]);
  assert.deepEqual(old.origin, { id: 4, createdAt: 50 });
  assert.deepEqual([added.line, added.origin, added.after, added.afterTasks], [6, undefined, [0], [2]]);
  assert.equal(added.detail, "Owner: Ann");
  assert.equal(notices.length, 2);
  assert.deepEqual(read(`{"next":1,"tasks":[]}`).items, []);
});

Deno.test("errors in JSON name the line", () => {
  const cases = [
    [TASKS.replace('"New",', '"New"'), /^Line 6: this is not valid JSON: comma expected/],
    [TASKS.replace('"New"', '"New'), /^Line 6: this is not valid JSON/],
    [TASKS.slice(0, -5), /^Line 6: .*cut short/],
    [TASKS.replace('"id": 9', '"id": 4'), /^Line 6: the id 4 is also on line 4/],
    [TASKS.replace("claimed", "finished"), /^Line 4: the state is "finished"/],
    [TASKS.replace('"#2"', "2.5"), /^Line 6: "after" holds 2.5/],
    [TASKS.replace('"New"', '" "'), /^Line 6: the task has no title/],
    [BEADS.replace('"brick"}', '"brick",'), /^Line 2: .*cut short/],
    [BEADS.replace('{"_type"', '<<<<<<< HEAD\n{"_type"'), /^Line 2: expected a JSON object/],
    [BEADS.replace('"id":"k-3"', '"id":"k-2"'), /^Line 5: the id "k-2" is also on line 3/],
    [`{"tasks":${"[".repeat(100_000)}`, /^Line 1: /],
  ];
  for (const [text, message] of cases) assert.throws(() => read(text), { code: "bad_request", message });
});
