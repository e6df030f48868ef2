import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fingerprint } from "../../lib/protocol/plan.ts";
import { worldTest } from "../support/world.ts";

function write(world, name, content) {
  mkdirSync(dirname(`${world.cwd}/${name}`), { recursive: true });
  writeFileSync(`${world.cwd}/${name}`, typeof content === "string" ? content : JSON.stringify(content));
}

function imported(world, name, content, ...flags) {
  write(world, name, content);
  return world.json("task", "import", name, ...flags);
}

const tasksOf = async (world) => (await world.json("task", "export")).tasks;
const board = async (world) =>
  (await tasksOf(world)).map(({ title, state, after }) => `${title} ${state} ${after}`.trim());

worldTest("an import says what it understood, and a worker is told where its task stands", async (world) => {
  await world.spawn(["git", "init", "-q"]).ended;
  write(
    world,
    "specs/oar/tasks.md",
    "# Oar\nUse ash.\n## Phase 1: Shape\n- [x] T001 Split\n- [ ] T002 [P] Shave\n- [ ] T003 [P] Scoop\n## Phase 2\n- [ ] T004 Oil",
  );
  const parallel = await world.json("task", "import", "specs/oar", "--parallel", "--dry-run");
  assert.deepEqual([parallel.format, parallel.order, parallel.ready, parallel.counts.prerequisites], [
    "spec-kit",
    [],
    3,
    0,
  ]);
  const { stdout, stderr } = await world.run("task", "import", "specs/oar");
  assert.equal(stdout, "Added 4 tasks (#1 to #4)\n");
  assert.match(stderr, /Read a spec-kit plan: 4 tasks \(3 open, 1 done\), 4 prerequisites/);
  assert.match(stderr, /numbered steps and phases run in order.* 2 tasks can start now, and up to 2 can run at once/);
  await world.ok("work", "--no-worktree", "--", "sh", "-c", 'cat > "brief-$ROOST_TASK_ID"');
  assert.match(
    readFileSync(`${world.cwd}/brief-2`, "utf8"),
    /From the plan specs\/oar\/tasks.md, under: Oar > Phase 1: Shape\n[^]*> Use ash./,
  );
});

worldTest("new numbers and tick marks make no twins, even where titles repeat", async (world) => {
  await imported(world, "a.md", "## 1. Hull\n- [ ] 1.1 Test\n## 2. Sail\n- [ ] 2.1 Test");
  await world.ok("task", "done", "1");
  const report = await imported(
    world,
    "a.md",
    "## 1. Keel\n- [ ] 1.1 Test\n## 2. Hull ✅\n- [x] 2.1 Test ✅\n## 3. Sail\n- [ ] 3.1 **Test**",
  );
  assert.deepEqual([report.added, report.kept, report.notices], [1, 0, []]);
  assert.deepEqual(await board(world), ["1.1 Test done 3", "3.1 **Test** open 1,3", "1.1 Test open"]);
});

worldTest("an id follows a new wording, and words follow a new id", async (world) => {
  await imported(world, "tasks.md", "- [ ] T001 Card\n- [ ] T002 Spin\n- [ ] T003 Knit");
  await world.ok("task", "done", "1");
  await imported(world, "tasks.md", "- [ ] T001 Shear\n- [ ] T002 Card\n- [ ] T003 Spin\n- [ ] T004 Knit");
  await imported(world, "tasks.md", "- [ ] T001 Shear\n- [ ] T002 Card\n- [ ] T003 Spin\n- [ ] T004 Weave a rug");
  assert.deepEqual(await board(world), [
    "T001 Card done 4",
    "T003 Spin open 1",
    "T004 Weave a rug open 2",
    "T001 Shear open",
  ]);
});

worldTest("steps that change places make no loop, and a file that starts again at T001 is new work", async (world) => {
  await imported(world, "tasks.md", "- [ ] T001 Wash\n- [x] T002 Dry");
  await imported(world, "tasks.md", "- [x] T001 Dry\n- [x] T002 Wash");
  await imported(world, "tasks.md", "- [ ] T001 Plough");
  assert.deepEqual(await board(world), ["T002 Wash done 2", "T002 Dry done", "T001 Plough open"]);
  const story = (title) => [{ id: "US-001", title, passes: false }];
  await imported(world, "prd.json", { branchName: "one", userStories: story("Sow") });
  assert.equal((await imported(world, "prd.json", { branchName: "one", userStories: story("Drill") })).updated, 1);
  assert.equal((await imported(world, "prd.json", { branchName: "two", userStories: story("Reap") })).added, 1);
});

worldTest("an issue is known by its number, whichever fields a list has", async (world) => {
  const url = (repository, number) => `https://github.com/${repository}/issues/${number}`;
  await imported(world, "a.json", [{ number: 1, title: "Leak", body: "" }, {
    number: 2,
    title: "Rot",
    body: "Blocked by #1",
  }]);
  await imported(world, "b.json", [{ number: 2, title: "Dry rot", url: url("ann/boat", 2) }]);
  await imported(world, "c.json", [{ number: 1, title: "Leak", state: "CLOSED" }, { number: 2, title: "Dry rot" }]);
  await imported(world, "d.json", [{ number: 2, title: "Rust", url: url("ann/car", 2) }]);
  assert.deepEqual(await board(world), ["Leak done", "Dry rot open 1", "Rust open"]);
  assert.match((await tasksOf(world))[1].detail, /^Blocked by #1/);
});

worldTest("a Backlog.md folder is one plan, and its faults name their file", async (world) => {
  const task = (id, status, more = "") =>
    `---\nid: task-${id}\ntitle: Job ${id}\nstatus: ${status}\nassignee: []\n${more}\n---\n`;
  write(world, "backlog/tasks/task-10.md", task(10, "To Do", "dependencies: [task-1]"));
  write(world, "backlog/tasks/task-10.1.md", task("10.1", "Waiting", "parent_task_id: task-10"));
  write(world, "backlog/tasks/readme.md", "- Not a task");
  write(world, "backlog/completed/task-1.md", task(1, "Done"));
  write(world, "backlog/drafts/task-4.md", task(4, "Draft"));
  write(world, "backlog/tasks/later/task-5.md", task(5, "To Do"));
  const { notices } = await world.json("task", "import", "backlog");
  assert.deepEqual(await board(world), ["Job 10.1 open 3", "Job 10 open 1,3", "Job 1 done"]);
  assert.deepEqual(notices.map(({ file }) => file), ["tasks/task-10.1.md", "tasks/later/"]);
  const one = await imported(
    world,
    "backlog/tasks/task-10.md",
    task(10, "To Do", "dependencies: [task-1]\npriority: high"),
  );
  assert.deepEqual([one.added, one.changes[0].fields], [0, ["priority"]]);
  write(world, "backlog/tasks/task-11.md", task(11, "To Do", "labels: [a"));
  assert.match((await world.run("task", "import", "backlog")).stderr, /backlog, tasks\/task-11.md: the front matter/);
  write(world, "changes/a/tasks.md", "- a");
  assert.match((await world.run("task", "import", "changes")).stderr, /is no plan.*changes\/a\/tasks.md/);
});

worldTest("a task's terms survive import, export and an edit on either side", async (world) => {
  const terms = async () =>
    (await tasksOf(world)).map(({ touches, accept, agent, model }) => [touches, accept, agent, model]);
  await imported(world, "plan.md", "- Brew (agent: pi; touches: a/**)\n  accept: It is hot\n  accept: It is dark");
  await world.ok("task", "edit", "1", "--model", "large");
  const report = await imported(world, "plan.md", "- Brew (touches: b/**)\n  accept: It is dark");
  assert.deepEqual([report.notices, await terms()], [[], [[["b/**"], ["It is dark"], undefined, "large"]]]);
  const file = await world.json("task", "export");
  Object.assign(file.tasks[0], { accept: ["Strong, not bitter"], agent: "codex", model: "" });
  await imported(world, "tasks.json", file);
  await imported(world, "tasks.json", { ...file, store: "another" });
  assert.deepEqual(await terms(), Array(2).fill([["b/**"], ["Strong, not bitter"], "codex", undefined]));
});

/** Imports list items as 0.1.0 did: each is a task, named by its title and placed by the titles above it. */
async function importAsFormerly(world, name, format, rows) {
  const items = rows.map(([above, title, more], at) => ({
    line: at + 1,
    name: title.toLowerCase(),
    place: above.reduce((place, parent) => fingerprint(`${place}\n${parent.toLowerCase()}`), ""),
    title,
    detail: "",
    state: "open",
    after: [],
    ...more,
  }));
  await (await world.wire()).task("import", { format, file: `${world.cwd}/${name}`, board: world.cwd, items });
  await world.ok("shutdown");
  const store = new DatabaseSync(`${world.home.folder}/roost.db`);
  store.exec("PRAGMA busy_timeout = 60000; UPDATE plan_items SET own = NULL");
  store.close();
}

worldTest("a plan that 0.1.0 imported keeps its tasks, and loses the notes that nobody has started", async (world) => {
  await importAsFormerly(world, "tasks.md", "markdown", [
    [[], "1. Skim", { after: [1, 2] }],
    [["1. Skim"], "Use a ladle"],
    [["1. Skim"], "Be gentle"],
    [[], "2. Churn", { state: "dropped" }],
    [[], "* 3. Salt"],
    [[], "4. Wrap", { state: "done" }],
  ]);
  await world.ok("task", "note", "3", "Mine now");
  const text =
    "- [ ] 1. Skim\n  - Use a ladle\n  - Be gentle\n- [-] 2. Churn\n- [ ]* 3. Salt\n- [x] 4. Wrap\n  Acceptance: no gaps";
  const { added, dropped } = await imported(world, "tasks.md", text);
  assert.deepEqual([added, dropped], [0, 1]);
  assert.deepEqual(await board(world), [
    "1. Skim open",
    "Use a ladle dropped",
    "Be gentle open",
    "2. Churn open 1",
    "3. Salt open 4",
    "4. Wrap done 5",
  ]);
  assert.equal((await imported(world, "tasks.md", text)).unchanged, 4);
});

worldTest("steps that 0.1.0 made tasks of give way to their heading, which is done if they are", async (world) => {
  await importAsFormerly(world, "plan.md", "markdown", [[["Task 1: Milk"], "Sit"], [["Task 2: Set"], "Wait"]]);
  await world.ok("task", "done", "1");
  await imported(world, "plan.md", "## Task 1: Milk\n- [ ] Sit\n## Task 2: Set\n- [ ] Wait");
  assert.deepEqual(await board(world), ["Sit done", "Wait dropped", "Task 1: Milk done", "Task 2: Set open 3"]);
});

worldTest("issues that 0.1.0 knew by title are known by number from then on", async (world) => {
  await importAsFormerly(world, "old.json", "roost", [[[], "Sour cream"]]);
  await imported(world, "new.json", [{ number: 3, title: "Sour cream" }]);
  await imported(world, "new.json", [{ number: 3, title: "Cream is off" }]);
  assert.deepEqual(await board(world), ["Cream is off open"]);
});
