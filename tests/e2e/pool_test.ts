import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { IDLE, untilTask } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const shell = (script) => ["--", "sh", "-c", script];
const read = (world, name) => existsSync(`${world.cwd}/${name}`) ? readFileSync(`${world.cwd}/${name}`, "utf8") : "";
const untilPid = async (world) => Number(await until("the attempt runs", () => read(world, "pid")));

async function addTasks(world, count) {
  const hub = await world.wire();
  for (let id = 1; id <= count; id++) await hub.task("add", { title: `Task ${id}`, after: id % 5 ? [] : [id - 1] });
}

worldTest("a command gets its task as text, with a brief that tells of notes and the last failure", async (world) => {
  const title = `$(touch pwned) "; touch pwned; '`;
  await world.ok("task", "add", title, "--detail", "Line one\nLine two");
  await world.ok("task", "note", 1, "Mind this\n## Forged section");
  const script =
    'cat /dev/stdin > brief; [ $ROOST_TASK_ATTEMPT = 2 ] || { echo full; echo oops >&2; exit 3; }; echo "$ROOST_TASK_TITLE"';
  await world.ok("work", ...shell(script));
  assert.equal(
    read(world, "brief"),
    [
      `# Task 1: ${title}`,
      "Line one\nLine two",
      "## Notes",
      "user:\n> Mind this\n> ## Forged section",
      "## Why the last attempt failed",
      "> exit code 3\n> oops\n",
    ].join("\n\n"),
  );
  const { result, attempts } = await world.json("task", "show", 1);
  assert.deepEqual([result, attempts, existsSync(`${world.cwd}/pwned`)], [title, 2, false]);
  assert.deepEqual((await world.ok("task", "log", 1, "--attempt", 1)).split("\n").sort(), ["full", "oops"]);
});

worldTest(
  "a task that keeps failing or timing out is failed, lands in the inbox and blocks what follows",
  async (world) => {
    await addTasks(world, 5);
    const script = `case $ROOST_TASK_ID in 3) trap "exit 0" TERM; sleep 600 & wait;; 4) exit 1;; esac`;
    const { code, stdout } = await world.run("work", "-j", 2, "--attempts", 2, "--timeout", "1500ms", ...shell(script));
    assert.equal(code, 1);
    assert.match(stdout, /1 blocked, 2 failed, 2 done/);
    assert.deepEqual((await world.json("inbox")).map(({ kind, id, text }) => [kind, id, text]), [
      ["failed", 3, "Timed out after 1.5s"],
      ["failed", 4, "exit code 1"],
    ]);
    assert.equal((await world.json("task", "show", 4)).attempts, 2);
  },
);

worldTest("a command's own verdict stands, whatever it exits with", async (world) => {
  await addTasks(world, 3);
  const script =
    `case $ROOST_TASK_ID in 1) roost task done 1 --result mine; exit 1;; 2) roost task fail 2;; 3) roost task release 3;; esac`;
  await world.run("work", ...shell(script));
  const { tasks } = await world.json("task", "export");
  assert.deepEqual(tasks.map(({ state, attempts, result }) => [state, attempts, result]), [["done", 1, "mine"], [
    "failed",
    1,
    null,
  ], ["failed", 3, null]]);
});

worldTest("the timeout's clock stops while a question is open", async (world) => {
  await addTasks(world, 1);
  const pool = world.start("work", "--attempts", 1, "--timeout", "2s", "--", "roost", "ask", "Well?");
  const [{ session }] = await until("it asks", async () => (await world.json("inbox")).length && world.json("inbox"));
  assert.equal((await world.run("task", "wait", 1, "--timeout", "2500ms")).code, 6);
  await world.ok("reply", session, "Fine");
  assert.equal((await pool.ended).code, 0);
  assert.equal((await world.json("task", "show", 1)).result, "Fine");
});

worldTest("a pool whose command cannot start, or fails alike task after task, stops and says why", async (world) => {
  await addTasks(world, 40);
  const missing = await world.run("work", "-j", 2, "--", "no-such-program");
  assert.deepEqual([missing.code, /no-such-program: no such program/.test(missing.stdout)], [1, true]);
  assert.ok(
    (await world.json("task", "export")).tasks.every(({ state, attempts }) => state === "open" && attempts === 0),
  );
  const alike = await world.run("work", "-j", 2, ...shell('echo "not logged in ($$)" >&2; exit 1'));
  assert.deepEqual([alike.code, /failed alike: exit code 1 not logged in/.test(alike.stdout)], [1, true]);
  assert.ok((await world.json("task", "list", "--state", "open")).length >= 34);
});

for (const signal of ["SIGINT", "SIGKILL"]) {
  worldTest(`${signal} on a foreground pool stops its workers and reopens their tasks`, async (world) => {
    await addTasks(world, 1);
    const pool = world.start("work", ...shell(`echo $$ > pid; ${IDLE}`));
    const pid = await untilPid(world);
    Deno.kill(pool.pid, signal);
    assert.notEqual((await pool.ended).code, 0);
    await untilTask(world, 1, ({ state }) => state === "open");
    assert.equal(world.isRunning(pid), false);
    await until("no worker is left", async () => (await world.json("pool", "list")).length === 0);
  });
}

worldTest(
  "a task taken from a worker, or whose keeper dies, reopens only once its processes are gone",
  async (world) => {
    await addTasks(world, 1);
    const script = `kill -0 "$(cat pid)" && ! grep -qs zombie /proc/$(cat pid)/status && echo overlap >> log
    trap "sleep 0.3; exit" TERM; echo $$ > pid; echo ran >> log; sleep 600 & wait`;
    await world.ok("work", "-j", 2, "--detach", ...shell(script));
    const runs = (count) => until(`${count} runs`, () => read(world, "log").match(/ran/g)?.length === count);
    await runs(1);
    await world.ok("task", "release", 1);
    await runs(2);
    await world.kill((await world.json("ps")).find(({ task }) => task === 1).keeperPid);
    await runs(3);
    await world.ok("task", "drop", 1);
    const pid = await untilPid(world);
    await until("the dropped attempt is gone", () => !world.isRunning(pid));
    assert.equal(read(world, "log"), "ran\nran\nran\n");
  },
);

worldTest("killing the daemon mid-run repeats nothing", async (world) => {
  await addTasks(world, 60);
  const script = "echo $ROOST_TASK_ID >> log; while [ $(wc -l < log) -gt $(cat gate || echo 20) ]; do sleep 0.01; done";
  const pool = world.start("work", "-j", 4, ...shell(script));
  for (const [reached, next] of [[18, 40], [38, 60]]) {
    await until(`${reached} have run`, () => read(world, "log").split("\n").length > reached);
    await world.killDaemon();
    await world.spawn(["sh", "-c", `echo ${next} > next && mv next gate`]).ended;
  }
  assert.equal((await pool.ended).code, 0);
  assert.deepEqual(
    read(world, "log").trim().split("\n").map(Number).sort((a, b) => a - b),
    Array.from({ length: 60 }, (_, at) => at + 1),
  );
});

worldTest("a detached pool that watches takes new tasks with its label, until it is stopped", async (world) => {
  const { pool } = await world.json("work", "--watch", "--detach", "--label", "mine", "--", "true");
  await world.ok("task", "add", "Another's");
  await world.ok("task", "wait", await world.ok("task", "add", "Mine", "--label", "mine"));
  assert.equal((await world.json("pool", "stop", pool.id)).pool.state, "stopped");
  assert.equal((await world.json("task", "show", 1)).state, "open");
});
