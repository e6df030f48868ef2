import assert from "node:assert/strict";
import { read, shape } from "./support.ts";

const SPEC_KIT = `# Tasks: Lantern
**Prerequisites**: plan.md, spec.md

## Format
- **[P]**: runs beside its neighbours

## Phase 1: Frame
**Purpose**: something to hang the paper on
- [x] T001 Soak the cane
- [ ] T002 [P] Bend the top ring
- [ ] T003 [P] Bend the bottom ring

## Phase 2: Paper (Priority: P6)
### Tests
- [ ] T004 [P] Try the glue
### Work
- [ ] T005 [P] Cut the panels
  - Leave a margin
  - id: string
- [ ] T006 [P] Paint them
- [ ] T007 Glue them (depends on T004-T005)
- [ ] T008 Hang it

## Dependencies
- T005 blocks T006

## Validation checklist
- [ ] Every ring has a test
- [ ] SC-001: It glows
`;

Deno.test("spec-kit: ids, [P], phases and stated prerequisites give the order", () => {
  const { format, items } = read(SPEC_KIT, { path: "specs/lantern/tasks.md" });
  assert.equal(format, "spec-kit");
  assert.deepEqual(items.map(({ after }) => after.map((at) => at + 1).sort()), [
    [],
    [1],
    [1],
    [2, 3],
    [4],
    [4, 5],
    [4, 5],
    [5, 6, 7],
  ]);
  assert.deepEqual([items[0].state, items[4].detail, items[4].priority], ["done", "- Leave a margin\n- id: string", 4]);
  assert.match(items[1].context, /^From the plan specs\/lantern\/tasks.md, under: Tasks: Lantern > Phase 1: Frame\n/);
  assert.match(items[1].context, /> \*\*Prerequisites\*\*: plan.md[^]*> \*\*Purpose\*\*: something to hang/);
  assert.doesNotMatch(items[4].context, /Purpose/);
});

Deno.test("Kiro: a dash is work in progress, and a star is optional", () => {
  const text =
    "- [x] 1. Plane\n  - _Requirements: 1.1_\n- [-] 2. Join\n  - [ ] 2.1 Cut\n  - [ ]* 2.2 Test\n- [ ] 3. Oil";
  const { format, items, notices } = read(text);
  assert.deepEqual(shape(text), [
    "✓1. Plane",
    "2. Join < 2.1 Cut,2.2 Test",
    "2.1 Cut < 1. Plane",
    "2.2 Test < 2.1 Cut",
    "3. Oil < 2. Join",
  ]);
  assert.deepEqual([format, items[0].detail, items[3].labels], ["kiro", "- _Requirements: 1.1_", ["optional"]]);
  assert.match(notices[0].text, /work in progress/);
});

Deno.test("OpenSpec: sections and their steps run in order", () => {
  const text = "## 1. Warp\n- [x] 1.1 Wind\n- [ ] 1.2 Thread\n## 2. Weft\n- [ ] 2.1 Weave";
  assert.deepEqual(shape(text), ["✓1.1 Wind", "1.2 Thread < 1.1 Wind", "2.1 Weave < 1.2 Thread"]);
  assert.equal(read(text).format, "openspec");
});

const HEADINGS = `# Sundial
**Goal:** tell the time.

### Task 1: Cast
- [x] **Step 1: Melt**
- [x] **Step 2: Pour**

### Task 2: Engrave
**Files:**
- Create: \`dial.svg\`
- Modify: \`hours.ts:10-20\`

**Model**: bronze

- [x] **Step 1: Scribe**
\`\`\`\`md
### Task 9: Quoted
\`\`\`\`

**Acceptance criteria:**
- [ ] Noon points
  north

### Task 3: Mount
**Depends on:** Task 1 (not Task 2)

## Final checks
- [ ] It casts a shadow
`;

Deno.test("headings that are tasks keep their steps as detail", () => {
  const { format, items: [, engrave] } = read(HEADINGS);
  assert.deepEqual(shape(HEADINGS), [
    "✓Task 1: Cast",
    "Task 2: Engrave < Task 1: Cast",
    "Task 3: Mount < Task 1: Cast",
  ]);
  assert.deepEqual([format, engrave.touches, engrave.accept], ["headings", ["dial.svg", "hours.ts"], [
    "Noon points north",
  ]]);
  assert.equal(engrave.model, "");
  assert.match(engrave.detail, /^\*\*Files:\*\*\n[^]*Step 1: Scribe[^]*Task 9: Quoted\n`{4}$/);
  assert.match(engrave.context, /tell the time/);
});

Deno.test("without boxes, the work is what stands in the phases", () => {
  const around = (phases) => `# Pond\n## Materials\n- Clay\n${phases}\n## Testing checklist\n- [ ] It holds water`;
  assert.deepEqual(
    shape(around("## Phase 1\n- Dig\n- Acceptance: knee deep\n## Phase 2\n1. Line\n   - Overlap\n2. Fill")),
    [
      "Dig",
      "Line < Dig",
      "Fill < Line",
    ],
  );
  assert.deepEqual(shape(around("## Phase 1\n**Tools:**\n- Spade\n\n**Tasks:**\n- Dig\n## Phase 2\nFill it.")), [
    "Dig",
    "Phase 2 < Dig",
  ]);
  assert.deepEqual(
    shape(around("## Phase 1\n### 1.1 Mark\n- Use sand\n### 1.2 Dig\n## Phase 2\nIn:\n- a\n\nOut:\n- b")),
    [
      "1.1 Mark",
      "1.2 Dig < 1.1 Mark",
      "Phase 2 < 1.2 Dig",
    ],
  );
  assert.deepEqual(shape("## Phase 1\n- Dig\n## Success criteria\n### Phase 1 ✅\n- [ ] Deep"), ["Dig"]);
  assert.deepEqual(shape("## Garden\n- Weed\n## Notes\n- It rains"), ["Weed"]);
});

Deno.test("a legend, a criterion and a ticked remark are no tasks", () => {
  const text =
    "## Legend\n- [ ] Open\n## Work\n- [ ] Sow\n  - ✅ seed came\n- ✅ Rake\n\nResult:\n- ✅ Flat\n## Success criteria\n- [ ] Green";
  assert.deepEqual(shape(text), ["Sow", "✓Rake"]);
});

Deno.test("roost's own attributes give every term", () => {
  const { items: [saw, sand] } = read(`## Wood (agent: codex; touches: wood/**)
- [ ] Saw (model: small; touches: \`src/{a,b}.ts\`, docs/**; accept: It is square, and smooth)
  Mind the knots.
  - Use the fine blade
  accept: No splinters; after: sanding too
- [ ] Sand (after: Saw)
  - Acceptance criteria:
    - It shines
  Agent: whoever is free
`);
  assert.deepEqual([saw.title, saw.agent, saw.model, saw.touches], ["Saw", "codex", "small", [
    "src/{a,b}.ts",
    "docs/**",
  ]]);
  assert.deepEqual(saw.accept, ["It is square, and smooth", "No splinters; after: sanding too"]);
  assert.equal(saw.detail, "Mind the knots.\n- Use the fine blade");
  assert.deepEqual([sand.agent, sand.touches, sand.accept, sand.after], ["codex", ["wood/**"], ["It shines"], [0]]);
  assert.equal(sand.detail, "Agent: whoever is free");
});

Deno.test("a title or a criterion that is too long goes to the detail whole", () => {
  const long = "word ".repeat(150).trim();
  const [item] = read(`- [ ] T001 ${long}\n  Acceptance: ${long}`).items;
  assert.match(item.title, /^T001 word.{100,160}…$/);
  assert.deepEqual([item.detail, item.accept], [`T001 ${long}\n\nMore acceptance criteria:\n- ${long}`, []]);
});

Deno.test("what a brief repeats of its plan is bounded", () => {
  const { items } = read(`${"Some prose.\n".repeat(5000)}${"- a\n".repeat(4000)}`);
  assert.ok(items.reduce((sum, { context }) => sum + context.length, 0) < 2_000_000);
  assert.match(items[0].context, /> Some prose.\n> …$/);
});

Deno.test("another format is refused by name", () => {
  const cases = [
    ["tasks:\n  - title: Dig\n    completed: false\n", undefined, /This is YAML/],
    ["- Dig\n", "plan.yml", /This is YAML/],
    ["* TODO Dig\n** Find a spade\n", undefined, /This is Org mode/],
    ["title,done\nDig,no\n", "plan.csv", /This is CSV/],
    [{ name: "app", version: "1.0.0" }, undefined, /This is JSON with the fields "name", "version"/],
    [{ tasks: [{ title: "Dig", completed: true }] }, undefined, /have the field "completed"/],
  ];
  for (const [content, path, message] of cases) {
    assert.throws(() => read(content, { path }), { code: "bad_request", message });
  }
});
