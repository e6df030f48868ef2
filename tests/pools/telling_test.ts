import assert from "node:assert/strict";
import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { IDLE, runScript, untilLogged } from "../support/fleet.ts";
import { appears, awaitFile, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

repositoryTest("status and a waiting `roost work` give the reason and the next command", async (world) => {
  await world.ok("task", "add", "Doomed", "--label", "api");
  await world.ok("task", "add", "Behind it", "--after", 1);
  assert.match(await world.ok("status"), /^Waiting +1 task ready, and no pool runs\n +→ roost work$/m);
  assert.match((await world.run("work", "--label", "ipa", "--", "true")).stdout, /label "ipa"; the board has api/);
  const work = world.start("work", "--watch", "--attempts", 1, "--", "false");
  const told = /1 task blocked: #1 failed: exit code 1\n +→ roost task reopen 1/;
  await until("it says why it waits", () => told.test(work.stdout));
  assert.match(await world.ok("status"), told);
  assert.equal((await world.json("status")).stalls[0].task, 1);
});

repositoryTest("ps shows the time on the task and since the last output", async (world) => {
  await world.ok("task", "add", "Slow");
  const { workers: [{ id }] } = await world.json("work", "--detach", ...script(`echo started; ${IDLE}`));
  await untilLogged(world, id, /^started$/m);
  const longAgo = new Date(Date.now() - 3.5 * 3600_000);
  utimesSync(world.home.sessionLog(id), longAgo, longAgo);
  await world.ok("task", "note", 1, "A note does not restart the clock");
  assert.match(await world.ok("ps"), /TASK +ON IT +QUIET .*\n.* #1 +[\d.]+[sm] +3h /);
  const { history } = await world.json("task", "show", 1);
  assert.equal((await world.json("ps"))[0].taskSince, history.find(({ why }) => why === "claim").at);
  assert.match(await world.ok("status"), /worker-1 has been silent for 3h on #1/);
});

repositoryTest(
  "a session that died reaches the inbox and the notify command, with its repository",
  async (world, _, shared) => {
    await world.ok("ps");
    const told = join(shared.cwd, "told");
    writeFileSync(world.home.config, JSON.stringify({ notify: `cat >> '${told}'` }));
    await world.ok("stop", (await runScript(world, IDLE)).id);
    await world.ok("wait", (await runScript(world, "true")).id);
    const { id } = await runScript(world, `[ -e "$SHARED/mended" ] || exit 3; ${IDLE}`, "--name", "tests");
    await until("it is told", () => existsSync(told) && readFileSync(told, "utf8").endsWith("\n"));
    assert.match(readFileSync(told, "utf8"), /^\[my repo\] roost: The session tests \(s3\) died: exit code 3 .*\n$/);
    assert.match(await world.ok("inbox", { cwd: "/" }), /^roost says +in my repo, .*\n +The session tests/);
    shared.write({ mended: "" });
    await world.ok("respawn", id);
    assert.deepEqual(await world.json("inbox"), []);
  },
);

repositoryTest("repositories of one name are told apart in the inbox", async (world, repo, shared) => {
  const twin = join(shared.cwd, "my repo");
  repo.git("clone", "-q", ".", twin);
  for (const cwd of [world.cwd, twin]) {
    const id = await world.ok("task", "add", "Doomed", { cwd });
    for (const verb of ["claim", "fail"]) await world.ok("task", verb, id);
  }
  const [inbox, items] = [await world.ok("inbox"), await world.json("inbox")];
  assert.equal(new Set(items.map(({ board }) => board)).size, 2);
  for (const { board } of items) assert.ok(inbox.includes(`in ${board},`), inbox);
});

repositoryTest("a pool prints its own merges, and not another's", async (world, _, shared) => {
  await world.ok("task", "add", "Ours", "--label", "a");
  await world.ok("task", "add", "Theirs", "--label", "b");
  const slow = script(`touch a "$SHARED/begun"; ${awaitFile("go")}`);
  const ours = world.start("work", "--merge", "--label", "a", ...slow);
  await appears(shared, "begun");
  assert.match(await world.ok("work", "--merge", "--label", "b", ...script("touch b")), /✓ #2 Theirs/);
  shared.write({ go: "" });
  const { stdout } = await ours.ended;
  assert.match(stdout, /✓ #1 Ours/);
  assert.doesNotMatch(stdout, /Theirs/);
});

repositoryTest("the notice of a stopped pool goes once another has its tasks, or you stop it", async (world) => {
  await world.ok("task", "add", "Any", "--label", "a");
  const stopped = async () =>
    (await world.json("inbox")).filter(({ kind }) => kind === "notice").map(({ pool }) => pool);
  const unready = ["--setup", "false", "--", "true"];
  await world.run("work", "--label", "a", ...unready);
  await world.run("work", "--label", "b", "--", "true");
  assert.deepEqual(await stopped(), [1]);
  await world.ok("work", "--detach", ...unready);
  await until("the new pool has paused", async () => (await stopped()).includes(3));
  assert.deepEqual(await stopped(), [3]);
  await world.ok("pool", "stop");
  assert.deepEqual(await stopped(), []);
});
