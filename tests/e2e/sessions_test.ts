import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { IDLE, joinPeer, rejoin, runScript, sessionOf, untilLogged, untilTask } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

const ENDINGS = {
  "exits 0": { script: "exit 0", cause: /exit code 0/ },
  "fails": { script: "exit 9", cause: /exit code 9/ },
  "is stopped": { end: (world, { id }) => world.ok("stop", id), cause: /stopped by user/ },
  "is killed": { end: (world, { pid }) => world.kill(pid), cause: /SIGKILL/ },
  "loses its keeper": { end: (world, { keeperPid }) => world.kill(keeperPid), cause: /keeper died/ },
};

for (const [ending, { script = IDLE, end, cause }] of Object.entries(ENDINGS)) {
  worldTest(`when a session ${ending}, its task reopens with the cause and its process is gone`, async (world) => {
    await world.ok("task", "add", "Held");
    const session = await runScript(world, `roost task claim 1; ${script}`);
    await untilLogged(world, session.id, /claimed/);
    await end?.(world, session);
    const task = await untilTask(world, 1, ({ state }) => state === "open");
    assert.equal(world.isRunning(session.pid), false);
    assert.match(task.history.at(-1).text, cause);
  });
}

worldTest("a silent session keeps its claim while suspended and through a crash", async (world) => {
  await world.ok("task", "add", "Held");
  const { id, keeperPid } = await runScript(world, `roost task claim 1; ${IDLE}`, "--name", "quiet");
  await untilLogged(world, id, /claimed/);
  Deno.kill(keeperPid, "SIGSTOP");
  await world.killDaemon();
  assert.equal((await world.run("task", "next", "--wait", "400ms")).code, 6);
  Deno.kill(keeperPid, "SIGCONT");
  await world.ok("rename", "quiet", "still here");
  assert.equal((await world.json("task", "show", 1)).holder, "still here");
});

coreTest(
  "stop ends the whole tree: nested, deaf to TERM, in its own session, or without the environment",
  async (world) => {
    const script = `sh -c 'trap "" TERM; echo $$; while :; do sleep 1; done' & (setsid sleep 600 & echo $!);
    (env -i sleep 600 & echo $!); sh -c 'sleep 600 & echo $!; wait' & wait`;
    const { id, pid } = await runScript(world, script);
    const [logged] = await untilLogged(world, id, /^(\d+\n){3}\d+$/);
    assert.equal((await world.json("stop", id)).state, "stopped");
    assert.deepEqual([pid, ...logged.split("\n").map(Number)].filter((member) => world.isRunning(member)), []);
  },
);

worldTest("a process that now has a recorded pid gets no signal", async (world) => {
  const session = await runScript(world, IDLE);
  await world.ok("shutdown", "--keep-sessions");
  for (const pid of [session.keeperPid, session.pid]) await world.kill(pid);
  const bystander = world.spawn(["sleep", "600"]);
  const store = new DatabaseSync(world.home.store);
  store.prepare("UPDATE sessions SET pid = ?1, keeperPid = ?1").run(bystander.pid);
  store.close();
  const childFile = `${world.home.sessionFolder(session.id)}/child.json`;
  writeFileSync(childFile, JSON.stringify({ ...JSON.parse(readFileSync(childFile, "utf8")), pid: bystander.pid }));
  await world.ok("stop", session.id);
  assert.ok(world.isRunning(bystander.pid));
});

coreTest("a program that cannot start is reported at once, and its row can be removed", async (world) => {
  const { code, stdout, stderr } = await world.run("run", "--restart", 5, "--", "no-such-program");
  assert.deepEqual([code, /no-such-program: no such program/.test(stderr)], [1, true]);
  await world.ok("rm", stdout.trim());
  assert.deepEqual(await world.json("ps"), []);
  await until("its folder is gone", () => !existsSync(world.home.sessionFolder(stdout.trim())));
});

worldTest("a crash loop's count survives the daemon, and a stop in the back-off holds", async (world) => {
  const { id } = await runScript(world, "echo ran; exit 1", "--restart", 2);
  await untilLogged(world, id, /ran\nran/);
  await world.killDaemon();
  assert.equal((await world.run("wait", id)).code, 1);
  assert.deepEqual([await world.ok("logs", id), (await sessionOf(world, id)).restarts], ["ran\nran\nran", 2]);

  const looping = await runScript(world, "exit 1", "--restart", 99);
  await until("it backs off", async () => (await sessionOf(world, looping.id)).state === "idle");
  const stopped = await world.json("stop", looping.id);
  await world.killDaemon();
  // Another session's longer back-offs show that the time for a restart has passed.
  await world.run("wait", (await runScript(world, "exit 1", "--restart", stopped.restarts + 1)).id);
  assert.deepEqual(await sessionOf(world, looping.id), stopped);
});

worldTest("names are told apart or refused, and wait tells a failure from a timeout", async (world) => {
  await runScript(world, IDLE, "--name", "api");
  assert.equal((await world.run("run", "--name", "api", "--", "true")).code, 4);
  assert.deepEqual([(await runScript(world, IDLE)).name, (await runScript(world, IDLE)).name], ["sh", "sh-2"]);
  assert.equal((await joinPeer(world, "api")).name, "api-2");
  assert.equal((await world.run("wait", "api", "--timeout", "20ms")).code, 6);
  assert.equal((await world.run("rm", "api")).code, 4);
  await world.ok("stop", "api");
  assert.equal((await world.run("wait", "api")).code, 1);
});

worldTest(
  "a child gets its asker's environment and folder, never the daemon's, and no command shows them",
  async (world) => {
    await world.ok("ps", { env: { OF_DAEMON: "1" } });
    const script = 'echo "[$OF_DAEMON|$SECRET|$PWD|$ROOST_KEEPER_TOKEN]" > seen; echo $ROOST_TOKEN > token; ' + IDLE;
    const { id } = await world.json("run", "--", "sh", "-c", script, { env: { SECRET: "hunter2" } });
    const token = await until(
      "it has written",
      () => existsSync(`${world.cwd}/token`) && readFileSync(`${world.cwd}/token`, "utf8").trim(),
    );
    assert.equal(readFileSync(`${world.cwd}/seen`, "utf8"), `[|hunter2|${world.cwd}|]\n`);
    const shown = JSON.stringify([
      await world.json("ps"),
      await world.json("events"),
      await world.json("status"),
      await world.json("stop", id),
    ]);
    assert.doesNotMatch(shown + readFileSync(world.home.daemonLog, "utf8"), new RegExp(`hunter2|${token}`));
  },
);

worldTest("logs -f follows to the session's end, and --tail starts near it", async (world) => {
  const { id } = await runScript(world, "seq 3; roost ask Next; seq 2");
  const follower = world.start("logs", id, "-f");
  await until("it has the start", async () => follower.stdout === "1\n2\n3\n" && (await world.json("inbox")).length);
  await world.ok("reply", id, "go");
  assert.equal((await follower.ended).stdout, "1\n2\n3\ngo\n1\n2\n");
  assert.deepEqual(await world.json("logs", id, "--tail", 3), { text: "go\n1\n2\n" });
});

worldTest("a peer's claim outlasts its connection and the daemon, but not its process", async (world) => {
  await world.ok("task", "add", "Held");
  const peer = await joinPeer(world, "outsider");
  await peer.wire.task("claim", { id: 1 });
  peer.wire.close();
  await world.killDaemon();
  const wire = await rejoin(world, peer);
  assert.equal((await wire.task("claim", { id: 1 })).task.holder, "outsider");
  await world.kill(peer.pid);
  await untilTask(world, 1, ({ state }) => state === "open");
  assert.equal(await wire.code("task", { action: "claim", id: 1 }), "unauthorized");
});

worldTest("respawn, pin and reorder", async (world) => {
  const [a, b, c] = [
    await runScript(world, `echo up; ${IDLE}`),
    await runScript(world, IDLE),
    await runScript(world, IDLE),
  ];
  await untilLogged(world, a.id, /up/);
  const again = await world.json("respawn", a.id);
  assert.deepEqual([again.id, again.state, world.isRunning(a.pid), world.isRunning(again.pid)], [
    a.id,
    "working",
    false,
    true,
  ]);
  await untilLogged(world, a.id, /up\nup/);
  const order = async () => (await world.json("ps")).map(({ id }) => id);
  await world.ok("reorder", c.id, a.id);
  await world.ok("pin", b.id);
  assert.deepEqual(await order(), [b.id, c.id, a.id]);
  await world.ok("unpin", b.id);
  assert.deepEqual(await order(), [c.id, a.id, b.id]);
});

worldTest("live sessions are capped, and ended ones age out with their logs unless pinned", async (world) => {
  await world.ok("ps");
  writeFileSync(world.home.config, '\ufeff{"maxSessions": 1,\r\n"keepEndedSessions": 1}');
  const ended = [];
  for (let count = 0; count < 3; count++) {
    const { id } = await runScript(world, IDLE);
    if (count === 0) await world.ok("pin", id);
    assert.equal((await world.run("run", "--", "true")).code, 8);
    ended.push((await world.json("stop", id)).id);
  }
  await until("the middle one is gone", () => !existsSync(world.home.sessionFolder(ended[1])));
  assert.deepEqual((await world.json("ps")).map(({ id }) => id), [ended[0], ended[2]]);
});
