import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { deliveriesOn, IDLE, joinPeer, rejoin, runScript, untilTask } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const LISTENS = { capabilities: ["messages"] };

const report = (peer, state) => peer.wire.call("report", { session: peer.id, token: peer.token, state });
const untilParked = (hub) => until("a wait is parked", async () => (await hub.call("overview")).waiters > 0);

worldTest("a wait follows its session through a rename, and not the name", async (world) => {
  const { id } = await runScript(world, IDLE, "--name", "old");
  const [hub, watcher] = [await world.wire(), await joinPeer(world, "watcher")];
  const waiting = world.start("wait", "old", "--json");
  await untilParked(hub);
  const watching = watcher.wire.call("watch", { session: "old", waitMs: 60_000 });
  await watcher.wire.call("ping");
  await world.ok("rename", "old", "new");
  await runScript(world, "true", "--name", "old");
  await world.ok("stop", "new");
  const { code, stdout } = await waiting.ended;
  assert.deepEqual([code, JSON.parse(stdout).id], [1, id]);
  assert.deepEqual(await watching, { id, name: "new", state: "stopped", timedOut: false });
});

worldTest("wait --idle returns at the end of a turn or at a question, and not with a message unread", async (world) => {
  const [hub, peer] = [await world.wire(), await joinPeer(world, "helper", LISTENS)];
  assert.equal(await world.ok("wait", "helper", "--idle"), `helper (${peer.id}) is idle`);
  assert.equal((await world.run("wait", "helper", "--timeout", "10ms")).code, 6);

  const { id } = await world.json("send", "helper", "More work");
  assert.equal((await world.run("wait", "helper", "--idle", "--timeout", "10ms")).code, 6);
  const waiting = world.start("wait", "helper", "--idle");
  await untilParked(hub);
  await report(peer, "working");
  await report(peer, "done");
  assert.equal((await hub.call("overview")).waiters, 1);
  await peer.wire.call("ack", { id });
  assert.equal((await waiting.ended).code, 0);

  await runScript(world, "roost ask 'Which one?'", "--name", "asker");
  assert.match(await world.ok("wait", "asker", "--idle"), /asks: Which one\?$/);
  await runScript(world, "exit 3", "--name", "crasher", "--restart", 1);
  const crashed = await world.run("wait", "crasher", "--idle", "--json");
  assert.deepEqual([crashed.code, JSON.parse(crashed.stdout).restarts], [1, 1]);
});

worldTest("a watcher is not told that a session is idle before it has read what was sent to it", async (world) => {
  const [watcher, helper] = [await joinPeer(world, "watcher", LISTENS), await joinPeer(world, "helper", LISTENS)];
  const { message } = await watcher.wire.call("send", { session: "helper", text: "Run the tests" });
  await watcher.wire.call("watch", { session: "helper" });
  assert.equal((await watcher.wire.call("watch", { session: "helper", waitMs: 1 })).timedOut, true);
  await report(helper, "working");
  await helper.wire.call("ack", { id: message.id });
  await watcher.wire.call("ping");
  assert.deepEqual(watcher.wire.pushes, []);
  await report(helper, "idle");
  await until("the watcher is told", () => watcher.wire.pushes.length > 0);
  assert.match(deliveriesOn(watcher.wire)[0].text, /helper .* is idle/);
});

worldTest(
  "a peer that comes back with a bare report gets its messages, but takes none from a listener",
  async (world) => {
    const peer = await joinPeer(world, "peer", LISTENS);
    const bare = await rejoin(world, peer);
    await world.ok("send", "peer", "Hello");
    await until("the listener has it", () => peer.wire.pushes.length > 0);
    await bare.call("ping");
    assert.deepEqual(bare.pushes, []);
    peer.wire.close();
    await until("the other connection has it", () => bare.pushes.length > 0);
    assert.deepEqual(deliveriesOn(bare).map(({ text }) => text), ["Hello"]);
  },
);

worldTest("a wait for one attempt ends though the next has begun", async (world) => {
  await world.ok("task", "add", "Slow");
  await world.ok("work", "--detach", "--", "sh", "-c", IDLE);
  await untilTask(world, 1, ({ state }) => state === "claimed");
  const hub = await world.wire();
  const following = world.start("task", "log", 1, "-f");
  await untilParked(hub);
  await world.ok("task", "release", 1);
  await untilTask(world, 1, ({ attempts }) => attempts === 2);
  assert.equal((await following.ended).code, 0);
  const outcomeOf = async (attempt) =>
    (await hub.task("wait", { id: 1, until: "released", attempt, waitMs: 0 })).outcome;
  assert.deepEqual([await outcomeOf(1), await outcomeOf(2)], ["done", "timeout"]);
});

worldTest("a command whose start no daemon heard of is still known to have run", async (world) => {
  const { id, pid, keeperPid } = await runScript(world, "until test -e go; do sleep 0.02; done; exit 3");
  await world.ok("shutdown", "--keep-sessions");
  // As if the daemon had died just before it committed the keeper's word.
  const store = new DatabaseSync(world.home.store);
  store.exec("UPDATE sessions SET pid = NULL");
  store.close();
  writeFileSync(`${world.cwd}/go`, "");
  await until("the keeper is gone", () => !world.isRunning(keeperPid));
  const session = JSON.parse((await world.run("wait", id, "--json")).stdout);
  assert.deepEqual([session.pid, session.exitCode], [pid, 3]);
});
