import assert from "node:assert/strict";
import * as chaos from "../../stress/checks/chaos.ts";
import { noFaultLogged, noProcessLeft } from "../../stress/checks/daemon.ts";
import * as fleet from "../../stress/checks/fleet.ts";
import * as load from "../../stress/checks/load.ts";
import { fails, feedOf, logsOf, passes } from "./history.ts";

const KILLED = ["claim 1 ann", "release 1 roost", "failed ann"];
const kill = (agent, at) => ({ target: "agent", agent, at });
const reply = (text, at = 0) => ({ what: "delivery", kind: "reply", fromUser: true, agent: "ann", text, at });

Deno.test("a session that ends without a kill of its own is found", () => {
  passes(chaos.onlyTheKilledEnded([kill("ann", 150)], feedOf(...KILLED)));
  fails(chaos.onlyTheKilledEnded([kill("bob", 150)], feedOf(...KILLED)), /ann ended without/);
  fails(chaos.onlyTheKilledEnded([kill("ann", 900)], feedOf(...KILLED)), /ann ended without/);
  fails(chaos.onlyTheKilledEnded([kill("ann", 150)], feedOf(...KILLED, "failed ann")), /ann ended without/);
});

Deno.test("a task taken from a live session, or while its process runs, is found", () => {
  passes(chaos.onlyTheEndedLostTasks(feedOf(...KILLED)));
  fails(chaos.onlyTheEndedLostTasks(feedOf("claim 1 ann", "release 1 roost")), /taken from ann/);
  fails(chaos.onlyTheEndedLostTasks(feedOf("claim 1 ann", "release 1 roost", "failed bob")), /taken from ann/);
  passes(chaos.neverWhileItRan([{ task: 1, holder: "ann", wasRunning: false }]));
  fails(chaos.neverWhileItRan([{ task: 1, holder: "ann", wasRunning: true }]), /ann still ran/);
});

Deno.test("the delay of a reopening counts only while one daemon is up", () => {
  const delays = (uptimes) => chaos.reopenDelaysMs([kill("ann", 1000)], uptimes, [{ holder: "ann", at: 4000 }]);
  assert.deepEqual(delays([{ from: 0, to: Infinity }]), [3000]);
  assert.deepEqual(delays([{ from: 0, to: 1100 }, { from: 3800, to: Infinity }]), [200]);
  assert.deepEqual(delays([{ from: 0, to: 2500 }, { from: 3900, to: Infinity }]), [1500]);
});

Deno.test("kills that hit no holder interrupted nothing", () => {
  passes(chaos.killsInterruptedWork([kill("ann", 150)], chaos.releasesIn(feedOf(...KILLED))));
  fails(chaos.killsInterruptedWork([kill("ann", 150)], chaos.releasesIn(feedOf("failed ann"))), /No agent held/);
});

Deno.test("an agent that started twice or never, or was interrupted, is found", () => {
  passes(fleet.startedOnce(["ann"], logsOf("start 0 ann")));
  fails(fleet.startedOnce(["ann"], logsOf("start 0 ann", "start 0 ann")), /2 times/);
  fails(fleet.startedOnce(["ann"], []), /0 times/);
  const row = { name: "ann", state: "idle", pid: 11, keeperPid: 10 };
  passes(fleet.noneInterrupted([row], [row]));
  fails(fleet.noneInterrupted([row], []), /missing/);
  fails(fleet.noneInterrupted([row], [{ ...row, state: "failed" }]), /failed/);
  fails(fleet.noneInterrupted([row], [{ ...row, pid: 12 }]), /has 10 and 12/);
});

Deno.test("lost output, and an agent that outlives its stop, are found", () => {
  passes(fleet.outputKept([{ name: "ann", output: "ann is listening\n" }]));
  fails(fleet.outputKept([{ name: "ann", output: "" }]), /log of ann/);
  passes(fleet.allStopped([{ name: "ann", state: "stopped", isRunning: false }]));
  fails(fleet.allStopped([{ name: "ann", state: "stopped", isRunning: true }]), /process runs/);
  fails(fleet.allStopped([{ name: "ann", state: "failed", isRunning: false }]), /is failed/);
});

Deno.test("a reply that is lost, repeated, out of order, unmarked or left queued is found", () => {
  const found = (...logs) => fleet.handledOnceInOrder(["ann"], ["a", "b"], logs);
  passes(found(reply("a"), reply("b")));
  fails(found(reply("a")), /nothing in place of b/);
  fails(found(reply("a"), reply("b"), reply("b")), /b in place of nothing/);
  fails(found(reply("b"), reply("a")), /b in place of a/);
  fails(found(reply("a"), { ...reply("b"), fromUser: false }), /not the user's/);
  passes(fleet.noneQueued([{ name: "ann", queued: 0 }]));
  fails(fleet.noneQueued([{ name: "ann", queued: 1 }]), /1 still queued/);
});

Deno.test("a kill with no reply on its way interrupted nothing", () => {
  passes(fleet.killInterruptedReplies(100, ["a"], [reply("a", 200)]));
  fails(fleet.killInterruptedReplies(100, ["a"], [reply("a", 50), reply("b", 200)]), /No reply/);
});

Deno.test("a bound must show both in the daemon's counter and at the client", () => {
  const evidence = { what: "clients were dropped", count: 2, atLeast: 2 };
  passes(load.boundFired(1, [evidence]));
  fails(load.boundFired(0, [evidence]), /did not move/);
  fails(load.boundFired(1, [{ ...evidence, count: 1 }]), /1 clients were dropped; it should be at least 2/);
});

Deno.test("an honest client that was dropped or starved is found", () => {
  passes(load.honestClientsServed(["ann"], logsOf("done 1 ann")));
  fails(load.honestClientsServed(["ann"], logsOf("done 1 ann", "disconnect 0 ann")), /lost its connection/);
  fails(load.honestClientsServed(["ann", "bob"], logsOf("done 1 ann")), /bob finished no task/);
});

Deno.test("a trend shows a leak, and neither a warm-up nor a spike", () => {
  const growth = (sample) => {
    const { early, late } = load.trendOf(Array.from({ length: 100 }, (_, index) => sample(index)));
    return late - early;
  };
  assert.equal(growth((index) => index), 50);
  assert.equal(growth((index) => Math.min(index, 20)), 0);
  assert.equal(growth((index) => index === 90 ? 500 : 50), 0);
  assert.equal(load.trendOf([1, 2, 3]), undefined);
});

Deno.test("a parked wait, a process or a logged fault that is left over is found", () => {
  passes(load.nothingLeftParked({ waiters: 0 }));
  fails(load.nothingLeftParked({ waiters: 3 }), /3 waits/);
  passes(noProcessLeft([]));
  fails(noProcessLeft([{ pid: 7, start: "" }]), /process 7/);
  passes(noFaultLogged("2027-01-01T00:00:00.000Z Started roost\n"));
  fails(noFaultLogged("2027-01-01T00:00:00.000Z Unexpected: TypeError\n    at x\n"), /TypeError/);
});
