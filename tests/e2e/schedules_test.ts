import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { untilSession, useModel } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

const HOUR_MS = 3_600_000;
const first = async (world) => (await world.json("schedule", "list"))[0];
const once = (world, what, test) =>
  until(what, async () => {
    const schedule = await first(world);
    return test(schedule) && schedule;
  });

/** Kills the daemon and moves every schedule back, as if it had been down for that long. */
async function beDownFor(world, ms) {
  await world.killDaemon();
  const db = new DatabaseSync(`${world.home.folder}/roost.db`);
  db.exec(`UPDATE schedules SET nextAt = nextAt - ${ms}, createdAt = createdAt - ${ms}`);
  db.close();
}

coreTest("a schedule runs in its folder and environment until it is paused or removed", async (world) => {
  const add = ["schedule", "add", "tick", "every 100ms", "--", "sh", "-c", 'echo "$WORD" >> ticks'];
  await world.ok(...add, { env: { WORD: "private-word" } });
  assert.equal((await world.run(...add)).code, 4);
  await once(world, "it has run twice", ({ runs }) => runs >= 2);
  const { runs, session } = await world.json("schedule", "pause", "tick");
  await world.ok("wait", session);
  assert.equal(readFileSync(`${world.cwd}/ticks`, "utf8"), "private-word\n".repeat(runs));
  assert.doesNotMatch(await world.ok("schedule", "list", "--json"), /private-word/);
  assert.match(await world.ok("schedule", "list"), /tick +every 100ms +paused/);
  await world.ok("schedule", "resume", "tick");
  await once(world, "it runs again", (schedule) => schedule.runs > runs);
  await world.ok("schedule", "rm", "tick");
  assert.equal((await world.run("schedule", "run", "tick")).code, 3);
});

worldTest("slots are skipped while the last run still works, through a daemon's death", async (world) => {
  await world.ok("schedule", "add", "slow", "every 100ms", "--", "sleep", "600");
  const { skipped } = await once(world, "slots are skipped", ({ skipped }) => skipped >= 2);
  assert.equal((await world.run("schedule", "run", "slow")).code, 4);
  await world.killDaemon();
  assert.equal((await once(world, "more are skipped", (schedule) => schedule.skipped >= skipped + 3)).runs, 1);
  await world.ok("stop", "slow");
  await once(world, "it runs again", ({ runs }) => runs === 2);
});

worldTest("downtime over three slots gives one catch-up run, and a pause gives none", async (world) => {
  const { nextAt } = await world.json("schedule", "add", "hourly", "every 1h", "--", "true");
  await beDownFor(world, 3.5 * HOUR_MS);
  const caughtUp = await once(world, "the catch-up run ends", ({ state }) => state === "done");
  assert.deepEqual([caughtUp.runs, caughtUp.skipped, caughtUp.nextAt], [1, 0, nextAt - HOUR_MS / 2]);
  await world.ok("schedule", "pause", "hourly");
  await beDownFor(world, 3 * HOUR_MS);
  const resumed = await world.json("schedule", "resume", "hourly");
  assert.deepEqual([resumed.runs, resumed.nextAt], [1, caughtUp.nextAt]);
});

worldTest("a time of day is on the clock of the shell that added it, not the daemon's", async (world) => {
  await world.ok("ps", { env: { TZ: "UTC" } });
  const added = await world.ok("schedule", "add", "--json", "tea", "daily 16:00", "--", "true", {
    env: { TZ: "Asia/Tokyo" },
  });
  assert.equal(JSON.parse(added).nextAt % (24 * HOUR_MS), 7 * HOUR_MS);
  const { code, stderr } = await world.run("schedule", "add", "bad", "daily 25:00", "--", "true");
  assert.equal(code, 2);
  assert.match(stderr, /no such time of day/);
  const posix = await world.run("schedule", "add", "bad", "daily 09:00", "--", "true", { env: { TZ: "CET-1CEST" } });
  assert.match(posix.stderr, /not the name of a time zone/);
});

worldTest("a failed run and a slot with no room each tell the user once", async (world) => {
  await world.ok("schedule", "add", "broken", "every 100ms", "--", "false");
  await once(world, "it has failed twice", ({ runs }) => runs >= 3);
  await world.run("wait", (await world.json("schedule", "rm", "broken")).session);
  await world.ok("run", "--", "sleep", "600");
  writeFileSync(world.home.config, '{"maxSessions": 1}');
  await world.ok("schedule", "add", "crowded", "every 100ms", "--", "true");
  await once(world, "it has found no room twice", ({ skipped }) => skipped >= 2);
  // A run that outlives its schedule is told of as any other session is.
  const texts = (await world.json("inbox")).map(({ text }) => text).filter((text) => !text.includes("died"));
  assert.equal(texts.length, 2);
  assert.match(texts.join("\n"), /"broken" failed.*\n.*"crowded" could not run: At most 1/);
});

worldTest("a schedule keeps only its latest runs, and those that are pinned", async (world) => {
  await world.ok("schedule", "add", "often", "every 24h", "--", "true");
  const wire = await world.wire();
  for (let run = 0; run < 23; run++) {
    const { session } = await wire.call("schedule-run", { name: "often" });
    if (run === 0) await world.ok("pin", session.id);
    await world.ok("wait", session.id);
  }
  const ids = (await world.json("ps")).map(({ id }) => id);
  assert.deepEqual([ids.length, ...ids.slice(0, 2)], [21, "s1", "s4"]);
});

worldTest("an agent holds its schedule up during its turn, and is then relieved by the next run", async (world) => {
  const turn = Promise.withResolvers();
  await using model = useModel(world, () => turn.promise);
  await world.ok("schedule", "add", "triage", "every 24h", "--agent", "pi", "Sort the reports");
  const earlier = await world.ok("schedule", "run", "triage");
  await until("the model is asked", () => model.requests.length === 1);
  assert.equal((await world.run("schedule", "run", "triage")).code, 4);
  turn.resolve({ text: "Sorted" });
  await untilSession(world, earlier, "idle");
  const later = await world.ok("schedule", "run", "triage");
  await untilSession(world, earlier, "stopped");
  await untilSession(world, later, ({ summary }) => summary === "Sorted");
  assert.match(model.requests.at(-1).prompt, /Sort the reports/);
  assert.equal((await world.json("ps")).at(-1).name, "triage");
});
