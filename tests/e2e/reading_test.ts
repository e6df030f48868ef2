import assert from "node:assert/strict";
import { IDLE, runScript } from "../support/fleet.ts";
import { worldTest } from "../support/world.ts";

worldTest("ps, events and status say what ran, who acted and how things stand", async (world) => {
  const { id } = await runScript(world, "echo hi; exit 3", "--name", "short");
  await world.run("wait", id);
  await runScript(world, IDLE, "--name", "long");
  assert.match((await world.run("send", "long", "Hello")).stderr, /long takes no messages\. Agents take them/);
  await world.ok("stop", "long");
  await world.ok("work", "--detach", "--watch", "--", "true");
  await world.ok("task", "add", "Later", "--label", "x");
  await world.ok("task", "wait", 1);
  await world.ok("wait", "worker-1", "--idle");

  const table = await world.ok("ps");
  assert.match(table, /short +failed .* exit code 3: sh -c 'echo hi; exit 3'$/m);
  assert.match(table, /worker-1 +idle .* waits for a task$/m);
  const feed = await world.ok("events");
  assert.match(feed, /task add +#1 Later \(by user\)$/m);
  assert.match(feed, /session stopped +long: stopped by user$/m);
  assert.match((await world.run("events", "--after", 999)).stderr, /the feed has only \d+ entries/);
  assert.match(await world.ok("status"), /^Tasks +1 done$/m);
});
