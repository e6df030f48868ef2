import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { untilTask } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const waitersAre = (hub, count) => until(`${count} wait`, async () => (await hub.call("overview")).waiters === count);

worldTest("of 16 processes that claim a task at once, one wins and the rest learn who, 50 rounds", async (world) => {
  const hub = await world.wire();
  await times(50, (round) => hub.task("add", { title: `Round ${round}` }));
  for (let id = 1; id <= 50; id++) {
    const race = 'for n in $(seq 16); do ("$0" task claim $1 --as racer-$n 2>&1; echo "exit $?") & done; wait';
    const { stdout } = await world.spawn(["sh", "-c", race, ...world.program, String(id)]).ended;
    const { holder } = (await hub.task("show", { id })).task;
    const count = (line) => stdout.split("\n").filter((seen) => seen === line).length;
    assert.deepEqual([count("exit 0"), count("exit 4"), count(`roost: Task ${id} is held by ${holder}`)], [1, 15, 15]);
  }
});

worldTest("8 shells add 50 tasks each, and two edits of different fields both last", async (world) => {
  const adder = 'for n in $(seq 50); do "$0" task add "Task $n"; done';
  const shells = await times(8, () => world.spawn(["sh", "-c", adder, ...world.program]).ended);
  const ids = shells.flatMap(({ stdout }) => stdout.trim().split("\n").map(Number));
  assert.deepEqual(ids.sort((a, b) => a - b), Array.from({ length: 400 }, (_, index) => index + 1));
  await Promise.all([world.ok("task", "edit", 1, "--title", "New"), world.ok("task", "edit", 1, "--priority", 0)]);
  const { title, priority } = await world.json("task", "show", 1);
  assert.deepEqual([title, priority], ["New", 0]);
});

coreTest("a repeated key takes effect once and gets the first answer, across a crash", async (world) => {
  const first = await (await world.wire()).task("add", { title: "Once" }, "k");
  await world.killDaemon();
  const wire = await world.wire();
  await wire.task("claim", { id: 1 });
  assert.deepEqual(await wire.task("add", { title: "Once" }, "k"), first);
  assert.equal(await wire.code("task", { action: "add", title: "Other" }, "k"), "bad_request");
  assert.equal(await wire.code("task", { action: "claim", id: 2 }, "refused"), "not_found");
  assert.equal((await wire.task("add", { title: "Two" })).task.id, 2);
  assert.equal(await wire.code("task", { action: "claim", id: 2 }, "refused"), "ok");
});

worldTest("a dropped prerequisite keeps a task blocked, and show names it", async (world) => {
  for (const title of ["A", "B"]) await world.ok("task", "add", title);
  await world.ok("task", "add", "C", "--after", "1,#2");
  await world.ok("task", "done", 1);
  await world.ok("task", "drop", 2);
  assert.deepEqual((await world.json("task", "show", 3)).blockedBy, [2]);
  assert.match(await world.ok("task", "show", 3), /Blocked by\n {2}#2 dropped {2}B\n.*roost task reopen 2/);
  assert.equal((await world.run("task", "next")).code, 6);
  assert.equal((await world.run("task", "done", 3)).code, 5);
  const loop = await world.run("task", "edit", 1, "--after", 3);
  assert.deepEqual([loop.code, /1 → 3 → 1/.test(loop.stderr)], [2, true]);
  assert.equal((await world.json("task", "done", 3, "--force")).state, "done");
});

worldTest("after a lease lapses and another claims, the former holder is refused", async (world) => {
  await world.ok("task", "add", "Leased");
  await world.ok("task", "claim", 1, "--as", "a", "--lease", "50ms");
  await world.killDaemon();
  assert.equal((await world.json("task", "next", "--as", "b", "--wait", "1m")).id, 1);
  for (const verb of ["done", "fail", "release"]) assert.equal((await world.run("task", verb, 1, "--as", "a")).code, 4);
  const task = await untilTask(world, 1, ({ holder }) => holder === "b");
  assert.deepEqual(task.history.map(({ why }) => why), ["add", "claim", "release", "claim"]);
});

worldTest("waiters are served in turn, and none that left is given a task", async (world) => {
  const hub = await world.wire();
  const waiters = [];
  for (const as of ["first", "gone", "second"]) {
    const wire = await world.wire();
    waiters.push({ wire, answer: wire.request("task", { action: "next", as, waitMs: 60_000 }) });
    await waitersAre(hub, waiters.length);
  }
  waiters[1].wire.close();
  await waitersAre(hub, 2);
  const [, , late] = await Promise.all([
    hub.task("add", { title: "1" }),
    hub.task("add", { title: "2" }),
    hub.task("next"),
  ]);
  const served = await Promise.all([waiters[0].answer, waiters[2].answer]);
  assert.deepEqual(served.map(({ result: { task } }) => [task.id, task.holder]), [[1, "first"], [2, "second"]]);
  assert.equal(late.task, null);
});

worldTest("a wait survives a crash, and tells done, failed and timed out apart", async (world) => {
  for (const title of ["A", "B"]) await world.ok("task", "add", title);
  assert.equal((await world.run("task", "wait", 1, "--timeout", "20ms")).code, 6);
  const [one, both] = [world.start("task", "wait", 1), world.start("task", "wait", 1, 2)];
  await waitersAre(await world.wire(), 2);
  await world.killDaemon();
  await world.ok("task", "done", 1);
  assert.equal((await one.ended).code, 0);
  await world.ok("task", "drop", 2);
  assert.equal((await both.ended).code, 1);
});

worldTest("a repository has one board, from its subfolders, worktrees and symlinks", async (world) => {
  const [repo, tree, link] = ["my repo", "tree", "link"].map((name) => `${world.folder}/${name}`);
  mkdirSync(`${repo}/deep/er`, { recursive: true });
  symlinkSync(`${repo}/deep`, link);
  const setUp =
    'git init -q && git -c user.name=t -c user.email=t@example.invalid commit -qm x --allow-empty && git worktree add -q "$0"';
  assert.equal((await world.spawn(["sh", "-c", setUp, tree], { cwd: repo }).ended).code, 0);
  for (const cwd of [repo, `${repo}/deep/er`, tree, link, world.cwd]) await world.ok("task", "add", "T", { cwd });
  const idsIn = async (...words) => (await world.json("task", "list", ...words)).map(({ id }) => id);
  assert.deepEqual([await idsIn({ cwd: tree }), await idsIn(), await idsIn("--all")], [[1, 2, 3, 4], [5], [
    1,
    2,
    3,
    4,
    5,
  ]]);
  assert.equal((await world.run("task", "add", "Across", "--after", 1)).code, 3);
  const { next, tasks } = await world.json("task", "export", { cwd: link });
  assert.deepEqual([next, tasks.map(({ id }) => id)], [6, [1, 2, 3, 4]]);
});

worldTest("a table puts what is under way first and says what is hidden; JSON is complete", async (world) => {
  const hub = await world.wire();
  await times(2500, (index) => hub.task("add", { title: `Task ${index}`, priority: index === 2400 ? 0 : 2 }));
  await hub.task("edit", { id: 2401, title: "日本語", labels: ["wide"] });
  await hub.task("claim", { id: 9, as: "ada" });
  await hub.task("done", { id: 1 });
  assert.deepEqual((await world.ok("task", "list", "--limit", 2)).split("\n"), [
    "ID    STATE    PRI  TITLE   LABELS  STATUS",
    "9     claimed  P2   Task 8          held by ada",
    "2401  ready    P0   日本語  wide",
    "",
    "2497 more not shown: add --limit 2499. In all: 1 claimed, 2498 ready, 1 done",
  ]);
  const whole = (await world.json("task", "list")).map(({ id }) => id);
  assert.deepEqual([whole.length, whole.slice(0, 3)], [2499, [9, 2401, 2]]);
  assert.deepEqual((await world.json("task", "list", "--limit", 2499)).map(({ id }) => id), whole);
  assert.equal((await world.json("task", "export")).tasks.length, 2500);
  assert.equal((await world.json("events")).length, 2503);
});

worldTest("bad input gets its exit status and a message that names the cause", async (world) => {
  const cases = [
    [["task", "add"], 2, /TITLE is missing/],
    [["task", "add", "two", "words"], 2, /Quote text/],
    [["task", "add", " \n"], 2, /"title" is empty/],
    [["task", "add", "x", "--priority", "9"], 2, /from 0 to 4/],
    [["task", "add", "x", "--after", "99"], 3, /no task 99/],
    [["task", "add", "x".repeat(501)], 8, /500 characters/],
    [["task", "add", "x", "--detail", "-", { input: "x".repeat(256 * 1024 + 1) }], 8, /256 KiB/],
    [["task", "show", "seven"], 2, /not an id/],
    [["task", "show", "7"], 3, /no task 7/],
    [["task", "next", "--wait", "soon"], 2, /not a duration/],
    [["task", "list", "--state", "odd"], 2, /not a state/],
    [["task", "list", "--nope"], 2, /no flag --nope/],
    [["task", "lsit"], 2, /Did you mean `roost task list`/],
    [["run", "ls"], 2, /a command after --/],
    [["stop", "nobody"], 3, /no session "nobody"/],
    [["ask", "Why?"], 7, /inside a session/],
  ];
  for (const [words, status, message] of cases) {
    const { code, stderr } = await world.run(...words);
    assert.equal(code, status, stderr);
    assert.match(stderr, message);
  }
  const { stdout, stderr } = await world.run("task", "show", 7, "--json");
  assert.deepEqual([stdout, JSON.parse(stderr).code], ["", "not_found"]);
  assert.deepEqual(await world.json("task", "list"), []);
  assert.equal((await world.json("task", "add", "😀".repeat(500), "--detail", "- a list")).detail, "- a list");
});
