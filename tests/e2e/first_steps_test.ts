import assert from "node:assert/strict";
import { until } from "../support/until.ts";
import { coreTest } from "../support/world.ts";

coreTest("tasks are added, claimed in order and finished, and outlive the daemon", async (world) => {
  assert.equal(await world.ok("task", "add", "Design"), "1");
  assert.equal(await world.ok("task", "add", "Build", "--after", "#1"), "2");
  assert.equal((await world.run("task", "claim", "2")).code, 5);
  assert.equal((await world.json("task", "next", "--as", "ada")).id, 1);
  await world.killDaemon();
  const { task, next } = await world.json("task", "done", "1", "--as", "ada", "--next", "--result", "a\nb");
  assert.deepEqual([task.state, task.result, next.id, next.holder], ["done", "a\nb", 2, "ada"]);
});

coreTest("a session runs through a daemon's death, and its output and exit code are kept", async (world) => {
  const script = 'echo one; echo two > /dev/stderr; roost ask "Go on?"; exit 3';
  const { id, pid } = await world.json("run", "--", "sh", "-c", script);
  await until("it asks", async () => (await world.json("inbox")).length > 0);
  await world.killDaemon();
  await world.ok("reply", id, "yes");
  const { code, stdout } = await world.run("wait", id, "--json");
  assert.equal(code, 1);
  assert.deepEqual([JSON.parse(stdout).exitCode, JSON.parse(stdout).pid], [3, pid]);
  assert.deepEqual((await world.ok("logs", id)).split("\n").sort(), ["one", "two", "yes"]);
});

coreTest("a pool works a chain, and each task is told the result of the one before", async (world) => {
  await world.ok("task", "add", "First");
  await world.ok("task", "add", "Second", "--after", "1");
  await world.ok("work", "-j", "2", "--", "sh", "-c", 'grep "^>"; echo "did $ROOST_TASK_TITLE"');
  assert.equal((await world.json("task", "show", "2")).result, "> did First\ndid Second");
});
