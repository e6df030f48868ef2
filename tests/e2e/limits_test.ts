import assert from "node:assert/strict";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

const MIB = 1024 * 1024;
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const fired = (hub, bound) => until(`${bound} fires`, async () => (await hub.call("overview")).bounds[bound] > 0);
const addLarge = (hub) => hub.task("add", { title: "Large", detail: "x".repeat(256 * 1024) });

coreTest("a line of 4 MiB is served, and a longer one ends only its connection", async (world) => {
  const [flooder, honest] = [await world.wire(), await world.wire()];
  const padded = (id, bytes) => `${`{"id":${id},"op":"ping"}`.padEnd(bytes)}\n`;
  flooder.socket.write(padded(1, 4 * MIB) + padded(2, 4 * MIB + 1) + padded(3, 30));
  await flooder.closed();
  assert.ok(flooder.answers.every(({ id }) => id === 1));
  honest.socket.end(padded(1, 4 * MIB));
  await honest.closed();
  assert.deepEqual(honest.answers.map(({ ok }) => ok), [true]);
});

coreTest("odd requests with a numeric id are answered, and the rest is dropped", async (world) => {
  const deep = "[".repeat(100_000) + "]".repeat(100_000);
  const lines = [
    ["{not json", undefined],
    [new Uint8Array([0xff, 0xfe, 0xc3, 0x28, 0xff, 0xfe, 0xc3, 0x28]), undefined],
    ['{"id":"1","op":"ping"}', undefined],
    ['[{"id":1,"op":"ping"}]', undefined],
    ['{"id":1.5,"op":"ping"}\r', "ok"],
    ['{"id":2}', "bad_request"],
    ['{"id":3,"op":"task","args":[]}', "bad_request"],
    ['{"id":4,"op":"events","args":"x"}', "bad_request"],
    ['{"id":5,"op":"constructor"}', "unsupported"],
    ['{"id":6,"op":"__proto__"}', "unsupported"],
    ['{"id":7,"op":"task","args":{"action":"toString"}}', "bad_request"],
    ['{"id":8,"op":"task","args":{"action":"done","id":1,"__proto__":{"force":true}}}', "bad_request"],
    ['{"id":9,"op":"task","args":{"action":"show","id":1.5}}', "bad_request"],
    [`{"id":10,"op":"task","args":{"action":"add","title":${deep}}}`, "bad_request"],
    [`{"id":11,"op":${deep}}`, "bad_request"],
    [`{"id":12,"op":"dispatch","args":{"agent":{"name":"pi","options":{"a":${deep}}}},"key":"k"}`, "bad_request"],
    [`{"id":13,"op":"ping","key":"${"k".repeat(129)}"}`, "bad_request"],
    [`{"id":14,"op":"task","args":{"action":"add","title":"x","after":[${"0,".repeat(1e6)}0]}}`, "limit"],
  ];
  const wire = await world.wire();
  for (const [line] of lines) wire.socket.write(line, () => {}), wire.socket.write("\n");
  wire.socket.end();
  await wire.closed();
  assert.deepEqual(wire.answers.map(({ code }) => code ?? "ok"), lines.map(([, code]) => code).filter(Boolean));
});

coreTest("a client that half-closes gets every answer, and its waits are answered empty", async (world) => {
  const wire = await world.wire();
  const waited = wire.task("next", { label: "never", waitMs: 600_000 });
  const added = times(1000, () => wire.task("add", { title: "T" }));
  wire.socket.end('{"id":-1,"op":"ping"}');
  assert.deepEqual([(await waited).task, (await added).at(-1).task.id], [null, 1000]);
  await wire.closed();
  assert.equal(wire.answers.length, 1002);
});

worldTest("past 1024 connections a silent one makes room; failing that, the newcomer is told", async (world) => {
  const [hub, silent] = [await world.wire(), await world.wire()];
  await hub.call("ping");
  await until("only these two are open", async () => (await hub.call("overview")).connections === 2);
  for (let count = 0; count < 1023; count++) await (await world.wire()).call("ping");
  await silent.closed();
  const newcomer = await world.wire();
  await newcomer.closed();
  assert.equal(newcomer.pushes[0].code, "limit");
  assert.equal((await hub.call("overview")).connections, 1024);
});

worldTest("a slow reader is served far more than the backlog; one that stops reading is dropped", async (world) => {
  const [hub, slow, deaf] = [await world.wire(), await world.wire(), await world.wire()];
  await addLarge(hub);
  deaf.socket.pause();
  for (let count = 0; count < 300; count++) deaf.request("task", { action: "show", id: 1 });
  slow.socket.on("data", () => (slow.socket.pause(), setTimeout(() => slow.socket.resume(), 1)));
  assert.equal((await times(150, () => slow.task("show", { id: 1 }))).length, 150);
  await fired(hub, "backlog");
  deaf.socket.resume();
  await deaf.closed();
  assert.ok(deaf.answers.length < 300);
  assert.equal((await hub.call("overview")).bounds.backlog, 1);
});

worldTest("a subscriber that stops reading is dropped, while one that reads gets every entry", async (world) => {
  const [hub, reader, deaf] = [await world.wire(), await world.wire(), await world.wire()];
  await deaf.call("subscribe");
  deaf.socket.pause();
  const title = "語".repeat(500);
  for (let round = 0; round < 12; round++) await times(1000, () => hub.task("add", { title }));
  await reader.call("subscribe", { after: 0 });
  await fired(hub, "backlog");
  await until("the reader has all", () => reader.pushes.length === 12_000);
  assert.ok(reader.pushes.every(({ entry }, index) => entry.seq === index + 1));
});

worldTest("when all buffers together pass their budget, the largest is dropped", async (world) => {
  const hub = await world.wire();
  const unfinished = new Uint8Array(4 * MIB - 1).fill(32);
  const hoarders = await times(70, () => world.wire());
  for (const { socket } of hoarders) socket.write(unfinished);
  await fired(hub, "buffers");
  await until("some are gone", () => hoarders.filter(({ isClosed }) => isClosed).length >= 6);
  assert.equal(await hub.code("ping"), "ok");
});

worldTest("parked waits are capped, and do not count as in flight", async (world) => {
  const wire = await world.wire();
  const wait = { action: "next", waitMs: 600_000 };
  for (let count = 0; count < 1024; count++) wire.request("task", wait);
  assert.equal(await wire.code("task", wait), "limit");
  assert.equal((await wire.call("overview")).waiters, 1024);
});

worldTest("a board of large tasks is listed whole", async (world) => {
  const hub = await world.wire();
  await times(80, () => addLarge(hub));
  assert.deepEqual(
    new Set((await world.json("task", "list")).map(({ detail }) => detail.length)),
    new Set([256 * 1024]),
  );
  assert.equal((await world.json("task", "export")).tasks.length, 80);
  assert.equal(await hub.code("task", { action: "note", id: 1, text: "é".repeat(128 * 1024 + 1) }), "limit");
});

worldTest("running out of descriptors does not end the daemon", async (world) => {
  const daemon = world.spawn(["sh", "-c", 'ulimit -n 64; exec "$0" serve', ...world.program]);
  await until("it listens", () => daemon.stdout);
  const hub = await world.wire();
  await hub.call("ping");
  const crowd = await times(100, () => world.wire());
  await until("it has taken what it can", async () => (await hub.call("overview")).connections > 30);
  await hub.task("add", { title: "Still served" });
  for (const wire of crowd) wire.close();
  assert.equal((await world.json("task", "list")).length, 1);
  assert.equal((await world.json("status")).pid, daemon.pid);
});
