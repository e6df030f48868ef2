import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { until } from "../support/until.ts";
import { coreTest, World, worldTest } from "../support/world.ts";

/** Writes a file and imports it. */
function imported(world, name, content, ...flags) {
  writeFileSync(`${world.cwd}/${name}`, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  return world.json("task", "import", name, ...flags);
}
const tally = ({ added, updated, unchanged, kept }) => [added, updated, unchanged, kept];
const board = async (world) => (await world.json("task", "export")).tasks;

const PLAN = `# Shed
- [ ] Build (labels: yard)
  Face it south.
  - [x] Buy wood
  - [ ] Raise the walls
- [ ] Paint (after: Build)
`;

coreTest("a Markdown plan is previewed, imported once, drawn and worked in order", async (world) => {
  assert.deepEqual(tally(await imported(world, "plan.md", PLAN, "--dry-run")), [4, 0, 0, 0]);
  assert.deepEqual(await board(world), []);
  assert.equal(await world.ok("task", "import", "plan.md"), "Added 4 tasks (#1 to #4)");
  assert.equal(await world.ok("task", "import", "-", { input: PLAN }), "Added 0 tasks; 4 already on the board");
  assert.equal(
    await world.ok("task", "graph"),
    "◌ #4 Paint\n╰─ ◌ #1 Build\n   ├─ ✓ #2 Buy wood\n   ╰─ ○ #3 Raise the walls\n\n○ 1 ready   ◌ 2 blocked   ✓ 1 done",
  );
  assert.match(await world.ok("task", "graph", "--mermaid"), /^flowchart LR\n[^]*t3 --> t1\n {2}t1 --> t4/);
  assert.deepEqual((await world.json("task", "graph", "1", "--unfinished")).map(({ id }) => id), [1, 3]);
  await world.ok("work", "-j", "2", "--", "sh", "-c", 'echo "$ROOST_TASK_ID" >> order');
  assert.equal((await world.spawn(["cat", "order"]).ended).stdout, "3\n1\n4\n");
});

worldTest("an edited plan adds what is new and leaves the board's own changes", async (world) => {
  await imported(world, "plan.md", PLAN);
  await world.ok("task", "edit", "4", "--detail", "Green");
  await world.ok("task", "claim", "3", "--as", "ada");
  const edited =
    `# The shed\n- [ ] Paint (after: Build; priority: 0)\n  Red\n- [ ] Build (labels: yard)\n  Face it north.
  - [ ] Roof it\n  - [x] Raise the walls\n  - [ ] Buy wood\n`;
  const report = await imported(world, "plan.md", edited);
  assert.deepEqual(tally(report), [1, 2, 0, 2]);
  assert.deepEqual(report.notices.map(({ line }) => line), [2, 7, 8]);
  const [build, wood, walls, paint] = await board(world);
  assert.match(build.detail, /^Face it north.\n\nFrom the plan .*plan.md, under: The shed$/);
  assert.deepEqual([build.after, build.blockedBy], [[2, 3, 5], [3, 5]]);
  assert.deepEqual([wood.state, walls.holder, paint.detail, paint.priority], ["done", "ada", "Green", 0]);
  assert.deepEqual(tally(await imported(world, "plan.md", edited)).slice(0, 2), [0, 0]);
});

worldTest("a copy of a plan is recognised, and another plan with the same titles is not", async (world) => {
  await imported(world, "a.md", "- Design\n  Login\n- Test");
  assert.deepEqual(tally(await imported(world, "moved.md", "- [x] Design\n  Login\n- [ ] Test\n- [ ] Ship")), [
    1,
    1,
    1,
    0,
  ]);
  assert.deepEqual(tally(await imported(world, "old.md", "- Design\n  Login\n- Test")), [0, 0, 1, 1]);
  assert.deepEqual(tally(await imported(world, "b.md", "- Design\n  Search\n- Test")), [2, 0, 0, 0]);
  assert.deepEqual(tally(await imported(world, "b.md", "# Billing\n- Invoice\n- Test")), [2, 0, 0, 0]);
  const twins = await imported(world, "twins.md", "- Check\n  one\n- Check\n  two");
  const more = await imported(world, "twins.md", "- Check\n  zero\n- Check\n  one\n- Check\n  two");
  assert.deepEqual([twins.added, ...tally(more), more.changes[0].line], [2, 1, 0, 2, 0, 1]);
});

worldTest("an item that gains an id stays one task, and can then be reworded", async (world) => {
  await imported(world, "plan.md", "- Build\n  - Test");
  assert.deepEqual(tally(await imported(world, "plan.md", "- Build (id: b)\n  - Test (id: t)")), [0, 0, 2, 0]);
  assert.deepEqual(tally(await imported(world, "plan.md", "- Make (id: b)\n  - Test (id: t)")), [0, 2, 0, 0]);
  assert.deepEqual((await board(world)).map(({ title }) => title), ["Make", "Test"]);
});

worldTest("a faulty plan names its line and changes nothing", async (world) => {
  await imported(world, "plan.md", "- a\n- b");
  await world.ok("task", "add", "c", "--after", "1");
  const before = await board(world);
  const cases = [
    ["- x\n- y (after: z)\n- z (after: y)", 2, /plan.md, line 2: .*"y" \(line 2\) → "z" \(line 3\) → "y"/],
    ["- new\n- a (after: #3)\n- b", 2, /line 2: .*"a" \(line 2\) → task 3 → "a"/],
    ["- x\n- y (after: #99)", 3, /line 2: there is no task 99/],
    [`- x\n- ${"y".repeat(501)}`, 8, /line 2: the title is longer/],
  ];
  for (const [text, exit, message] of cases) {
    writeFileSync(`${world.cwd}/plan.md`, text);
    const { code, stderr } = await world.run("task", "import", "plan.md");
    assert.match(stderr, message);
    assert.equal(code, exit);
  }
  assert.equal((await world.run("task", "import", "missing.md")).code, 3);
  assert.deepEqual(await board(world), before);
});

worldTest("a later beads export updates its tasks, and an earlier one does not", async (world) => {
  const issue = (id, day, more) =>
    JSON.stringify({ id, title: id, status: "open", updated_at: `2030-01-0${day}T00:00:00Z`, ...more });
  const first = issue("k-1", 1);
  await imported(world, "first.jsonl", first);
  const dependencies = [{ depends_on_id: "k-1", type: "blocks" }, { depends_on_id: "k-9", type: "blocks" }];
  const { notices } = await imported(world, "part.jsonl", issue("k-2", 1, { dependencies }));
  assert.match(notices[0].text, /"k-9" is not in the file/);
  assert.deepEqual((await board(world))[1].blockedBy, [1]);
  await imported(world, "later.jsonl", issue("k-1", 2, { status: "closed", close_reason: "fixed" }));
  assert.deepEqual(tally(await imported(world, "first.jsonl", first)), [0, 0, 0, 1]);
  assert.deepEqual((await board(world)).map(({ result, blockedBy }) => [result, blockedBy]), [["fixed", []], [
    null,
    [],
  ]]);
});

worldTest("hand edits to an export apply, except to tasks that have changed since", async (world) => {
  await imported(world, "plan.md", "- a\n- b (after: a)\n- c\n- d");
  const original = await world.json("task", "export");
  const file = structuredClone(original);
  await world.ok("task", "done", "3", "--result", "newer");
  await world.ok("task", "add", "Took the next id");
  Object.assign(file.tasks[0], { title: "Two\nlines", after: [2], labels: ["x\ty"] });
  Object.assign(file.tasks[1], { after: [], state: "done", result: "by hand" });
  file.tasks[2].title = "Stale";
  file.tasks[3].after = [5];
  file.tasks.push({ ...file.tasks[3], id: 5, title: "Added", after: [] });

  assert.deepEqual(tally(await imported(world, "tasks.json", file)), [1, 3, 0, 1]);
  const after = await board(world);
  assert.deepEqual(after.map(({ title, state, after, blockedBy }) => [title, state, after, blockedBy]), [
    ["Two lines", "open", [2], []],
    ["b", "done", [], []],
    ["c", "done", [], []],
    ["d", "open", [6], [6]],
    ["Took the next id", "open", [], []],
    ["Added", "open", [], []],
  ]);
  assert.equal((await world.json("task", "next", "--label", "x y")).id, 1);
  await world.ok("task", "release", "1");
  const settled = await board(world);
  assert.deepEqual(tally(await imported(world, "tasks.json", file)).slice(0, 2), [0, 0]);
  assert.deepEqual(tally(await imported(world, "tasks.json", original)), [0, 0, 0, 4]);
  assert.deepEqual(await board(world), settled);
});

worldTest("another home's export arrives as new tasks, once", async (world) => {
  const other = new World();
  try {
    await imported(other, "plan.md", PLAN);
    await other.ok("task", "claim", "3");
    await world.ok("task", "add", "Mine");
    const file = await other.json("task", "export");
    assert.deepEqual(tally(await imported(world, "tasks.json", file)), [4, 0, 0, 0]);
    assert.deepEqual(tally(await imported(world, "again.json", file)), [0, 0, 4, 0]);
    assert.deepEqual((await board(world)).map(({ title, state, after }) => [title, state, after]), [
      ["Mine", "open", []],
      ["Build", "open", [3, 4]],
      ["Buy wood", "done", []],
      ["Raise the walls", "open", []],
      ["Paint", "open", [2]],
    ]);
  } finally {
    await other.close();
  }
});

worldTest("a plan of many requests survives a daemon's death whole, and is imported once", async (world) => {
  const count = 30_000;
  writeFileSync(
    `${world.cwd}/chain.md`,
    "# All (labels: long)\n- first\n" + `- step (after: previous)\n  ${"é".repeat(150)}\n`.repeat(count - 1),
  );
  const { pid } = await (await world.wire()).call("ping");
  const running = world.start("task", "import", "chain.md", "--json");
  // The transaction spills into the log long before it commits.
  await until("the import is being written", () => statSync(`${world.home.folder}/roost.db-wal`).size > 2 ** 21);
  await world.kill(pid);
  const { code, stdout, stderr } = await running.ended;
  assert.equal(code, 0, stderr);
  assert.deepEqual(tally(JSON.parse(stdout)), [count, 0, 0, 0]);
  for (const label of [undefined, "long"]) {
    const { counts } = await (await world.wire()).task("list", { limit: 1, label, board: world.cwd });
    assert.deepEqual([counts.ready, counts.blocked], [1, count - 1]);
  }
});

worldTest("staged items belong to their connection, and a gap imports nothing", async (world) => {
  const [one, two] = [await world.wire(), await world.wire()];
  const items = [{ line: 1, name: "a", place: "", title: "a" }];
  await one.task("stage", { offset: 0, items });
  assert.deepEqual(await two.task("import", { format: "markdown", staged: 1, items }), { report: null });
  assert.deepEqual(await one.task("stage", { offset: 2, items }), { staged: 1 });
  assert.deepEqual(await one.task("import", { format: "markdown", staged: 3, items }), { report: null });
  assert.equal((await one.task("list", {})).total, 0);
});

worldTest("more proposals than one answer holds are all approved", async (world) => {
  const items = Array.from({ length: 2001 }, (_, at) => {
    return { line: at + 1, name: `#${at + 1}`, place: "", title: `Issue ${at + 1}`, needsApproval: true };
  });
  const wire = await world.wire();
  await wire.task("import", { format: "github", board: world.cwd, items });
  assert.equal((await world.json("task", "approve", "--all")).length, items.length);
  assert.equal(await world.ok("task", "approve", "--all"), "No task awaits approval");
});
