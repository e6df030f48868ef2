import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { IDLE, runScript, sessionOf } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

const startsIn = (world) => readFileSync(world.home.daemonLog, "utf8").match(/Started/g).length;

worldTest("20 commands that start at once, with a stale socket there, share one daemon", async (world) => {
  await world.ok("ps");
  await world.killDaemon();
  assert.ok(statSync(world.home.socket).isSocket());
  const ids = await Promise.all(Array.from({ length: 20 }, () => world.ok("task", "add", "T")));
  assert.equal(new Set(ids).size, 20);
  assert.equal(startsIn(world), 2);
});

worldTest("of many `serve` at once, one runs and the rest say so", async (world) => {
  const servers = Array.from({ length: 6 }, () => world.start("serve"));
  await until("five have left", () => servers.filter(({ child }) => child.exitCode !== null).length >= 5);
  const winner = servers.find(({ child }) => child.exitCode === null);
  await until("it listens", () => winner.stdout.includes("listening"));
  assert.equal((await world.json("status")).pid, winner.pid);
  for (const loser of servers.filter((server) => server !== winner)) {
    assert.match((await loser.ended).stderr, /already running/);
  }
  Deno.kill(winner.pid, "SIGTERM");
  assert.equal((await winner.ended).code, 0);
});

coreTest("status starts nothing, and nor does anything else with ROOST_AUTOSTART=0", async (world) => {
  const status = await world.run("status");
  assert.deepEqual([status.code, /roost ps/.test(status.stderr)], [1, true]);
  const { code, stderr } = await world.run("task", "list", { env: { ROOST_AUTOSTART: "0" } });
  assert.deepEqual([code, /roost serve/.test(stderr)], [1, true]);
  await world.ok("shutdown");
  assert.equal(existsSync(world.home.folder), false);
});

worldTest("a keeper revives a daemon that crashed, but not one that was shut down", async (world) => {
  const { id, pid } = await runScript(world, "while [ ! -e go ]; do sleep 0.02; done; echo last words; exit 7");
  await world.killDaemon();
  await until("a daemon is back", async () => (await world.run("status")).code === 0);
  const { keeperPid } = await sessionOf(world, id);
  await world.ok("shutdown", "--keep-sessions");
  assert.ok(world.isRunning(pid));
  await world.spawn(["touch", "go"]).ended;
  await until("the keeper has left", () => !world.isRunning(keeperPid));
  assert.equal(startsIn(world), 2);
  const ended = JSON.parse((await world.run("wait", id, "--json")).stdout);
  assert.deepEqual([ended.state, ended.exitCode, await world.ok("logs", id)], ["failed", 7, "last words"]);
});

worldTest("shutdown stops the sessions, also those that outlived their daemon", async (world) => {
  const { id } = await runScript(world, IDLE);
  await world.ok("shutdown", "--keep-sessions");
  await world.ok("shutdown");
  await until("nothing is left", () => world.processes().length === 0);
  assert.equal((await sessionOf(world, id)).state, "stopped");
});

worldTest("a daemon of another protocol is named as such, either way round", async (world) => {
  const wire = await world.wire();
  wire.socket.write('{"id":90,"op":"task","args":{"action":"add","title":"x"},"protocol":99}\n');
  assert.deepEqual((await wire.task("list")).tasks, []);
  assert.match(wire.answers[0].error, /protocol 99 .* protocol 1\b.*roost shutdown/);
  await world.ok("shutdown");
  const future = createServer((socket) =>
    socket.on("error", () => {}).write('{"id":2,"ok":true,"result":{"pid":1,"version":"9","protocol":99}}\n')
  );
  await new Promise((resolve) => future.listen(world.home.socket, resolve));
  const { code, stderr } = await world.run("task", "list");
  future.close();
  assert.deepEqual([code, /daemon speaks protocol 99/.test(stderr)], [1, true]);
});

worldTest("a home too long for a socket gets a short private one", async (world) => {
  world.env.ROOST_HOME = `${world.folder}/${"long-".repeat(30)}`;
  const { id } = await runScript(world, "roost task add Inside && roost task claim 1 --json");
  await world.ok("wait", id);
  assert.match(await world.ok("logs", id), /"holder":"sh"/);
  const { socket } = await world.json("status");
  assert.ok(socket.length < 104);
  assert.equal(statSync(socket.replace(/[^/]*$/, "")).mode & 0o777, 0o700);
  await world.ok("shutdown");
  assert.equal(existsSync(socket), false);
});

if (Deno.build.os === "linux") {
  worldTest("the daemon keeps nothing of its starter, and abandoned waits leave nothing behind", async (world) => {
    const env = { ROOST_SESSION: "s9", ROOST_TOKEN: "foreign", ROOST_SOCKET: "/elsewhere/roost.sock" };
    await world.spawn(["sh", "-c", 'exec "$0" ps 7>held', ...world.program], { env }).ended;
    const { pid } = await world.json("status");
    const descriptors = () => readdirSync(`/proc/${pid}/fd`);
    assert.equal(readlinkSync(`/proc/${pid}/cwd`), "/");
    assert.doesNotMatch(readFileSync(`/proc/${pid}/environ`, "latin1"), /foreign/);
    assert.doesNotMatch((await world.spawn(["ls", "-l", `/proc/${pid}/fd`]).ended).stdout, /held/);

    const hub = await world.wire();
    await hub.call("ping");
    const before = descriptors().length;
    for (let count = 0; count < 500; count++) {
      const wire = await world.wire();
      wire.request("task", { action: "next", waitMs: 600_000 });
      await Promise.all(Array.from({ length: 10 }, () => wire.task("list")));
      wire.close();
    }
    await until(
      "all are closed",
      async () => descriptors().length <= before && (await hub.call("overview")).waiters === 0,
    );
    await hub.task("add", { title: "Nobody's" });
    assert.equal((await hub.task("show", { id: 1 })).task.state, "open");
  });
}

coreTest("a follower of the feed misses and repeats nothing across a crash", async (world) => {
  await world.ok("task", "add", "Before");
  const follower = world.start("events", "-f", "--json", "--after", 0);
  await until("it follows", () => follower.stdout);
  await world.ok("task", "add", "During");
  await world.killDaemon();
  await world.ok("task", "add", "After");
  await until("it has all", () => follower.stdout.includes("After"));
  const entries = follower.stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(
    entries.map(({ seq, task, why, who }) => [seq, task, why, who]),
    [1, 2, 3].map((n) => [n, n, "add", "user"]),
  );
  assert.deepEqual(await world.json("events", "--after", 1, "--limit", 1), [entries[1]]);
});
