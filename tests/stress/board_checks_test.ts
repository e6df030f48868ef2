import assert from "node:assert/strict";
import * as check from "../../stress/checks/board.ts";
import { nothingAcknowledgedLost, sawTheFeed } from "../../stress/checks/durability.ts";
import { lagWasMeasured, splitLags } from "../../stress/event_lag.ts";
import { fails, feedOf, logsOf, passes } from "./history.ts";

const SOUND = ["claim 1 ann", "done 1 ann", "claim 2 bob", "done 2 bob"];

Deno.test("a task that is unfinished or missing is found", () => {
  passes(check.everyTaskDone([1], [{ id: 1, state: "done" }]));
  fails(check.everyTaskDone([1], [{ id: 1, state: "claimed" }]), /Task 1 is claimed/);
  fails(check.everyTaskDone([1], []), /Task 1 is missing/);
});

Deno.test("a task that the feed has done twice, or never, is found", () => {
  passes(check.doneOnceInFeed([1, 2], feedOf(...SOUND)));
  fails(check.doneOnceInFeed([1, 2], feedOf(...SOUND, "done 1 bob")), /task 1 done 2 times/);
  fails(check.doneOnceInFeed([1, 2, 3], feedOf(...SOUND)), /task 3 done 0 times/);
});

Deno.test("work that two agents did, or that the feed credits to another, is found", () => {
  const found = (...logs) => check.doneOnceInLogs([1, 2], logsOf(...logs), feedOf(...SOUND));
  passes(found(...SOUND));
  fails(found(...SOUND, "done 1 bob"), /Task 1: "done" is in the logs of ann, bob/);
  fails(found(...SOUND, "claim 2 ann"), /Task 2: "claim" is in the logs of bob, ann/);
  fails(found(...SOUND.slice(0, 3)), /logs of nobody/);
  fails(found(...SOUND.slice(0, 3), "done 2 ann"), /logs of ann, and the feed names bob/);
});

Deno.test("a claim before the prerequisite is done is found", () => {
  const found = (...feed) => check.prerequisitesFirst([{ id: 2, after: [1] }], feedOf(...feed));
  passes(found(...SOUND));
  fails(found("claim 1 ann", "claim 2 bob", "done 1 ann"), /bob claimed task 2 before task 1/);
  fails(found("claim 2 bob"), /before task 1/);
});

Deno.test("a release is found", () => {
  passes(check.noClaimReleased(feedOf(...SOUND)));
  fails(check.noClaimReleased(feedOf("claim 1 ann", "release 1 roost")), /Task 1 was released/);
});

Deno.test("a second holder, and a finisher who is not the holder, are found", () => {
  passes(check.oneHolderAtATime(feedOf("claim 1 bob", "release 1 roost", ...SOUND)));
  fails(check.oneHolderAtATime(feedOf("claim 1 ann", "claim 1 bob")), /while ann held it/);
  fails(check.oneHolderAtATime(feedOf("claim 1 ann", "release 1 roost", "done 1 ann")), /which nobody held/);
});

Deno.test("a hand-over that breaks the rule is found", () => {
  const refused = {
    task: 1,
    agent: "ann",
    session: "s1",
    takesMessages: false,
    refusal: "unsupported",
    assigned: null,
  };
  const accepted = { ...refused, takesMessages: true, refusal: null, assigned: "s1" };
  const delivery = { what: "delivery", kind: "handover", task: 1, agent: "ann" };
  const found = (handOver, ...logs) => check.handOversKeptTheRule([handOver], logs);
  passes(found(refused));
  passes(found(accepted, delivery));
  fails(found({ ...refused, refusal: null }), /ann: accepted/);
  fails(found({ ...refused, refusal: "conflict" }), /ann: conflict/);
  fails(found({ ...refused, assigned: "s1" }), /unsupported, assigned to s1/);
  fails(found(refused, delivery), /delivered to ann;/);
  fails(found(accepted), /delivered to nobody;/);
  fails(found(accepted, delivery, delivery), /delivered to ann, ann;/);
  fails(found(accepted, { ...delivery, agent: "bob" }), /delivered to bob;/);
});

Deno.test("an export with a repeated id or a stale next is found", () => {
  passes(check.exportIsSound({ next: 3, tasks: [{ id: 1 }, { id: 2 }] }));
  fails(check.exportIsSound({ next: 3, tasks: [{ id: 1 }, { id: 1 }] }), /2 tasks have the id 1/);
  fails(check.exportIsSound({ next: 2, tasks: [{ id: 2 }] }), /not past task 2/);
  fails(check.exportIsSound({ tasks: [{ id: 2 }] }), /not past task 2/);
});

Deno.test("a kill before, between or after the claims interrupted nothing", () => {
  passes(check.killInterruptedWork(150, feedOf(...SOUND)));
  for (const at of [50, 250, 450]) fails(check.killInterruptedWork(at, feedOf(...SOUND)), /No task was held/);
});

Deno.test("a subscriber that missed, repeated or was told a lost entry is found", () => {
  const feed = feedOf(...SOUND);
  passes(sawTheFeed(feedOf(...SOUND), feed));
  fails(sawTheFeed(feed.toSpliced(1, 1), feed), /In place of \{"seq":2.* got \{"seq":3/);
  fails(sawTheFeed([feed[0], ...feed], feed), /got \{"seq":1/);
  fails(sawTheFeed(feed.slice(0, 3), feed), /got nothing/);
  fails(sawTheFeed(feedOf("claim 1 bob", ...SOUND.slice(1)), feed), /got .*bob/);
});

Deno.test("an acknowledged change that is lost or made twice is found", () => {
  const logs = logsOf("add 1 ann Title", "claim 1 ann", "note 1 ann Half way", "done 1 ann");
  const feed = feedOf("add 1 ann", "claim 1 ann", "note 1 ann", "done 1 ann");
  feed[2].text = "Half way";
  const task = { id: 1, title: "Title", state: "done", result: "ann" };
  passes(nothingAcknowledgedLost(logs, feed, [task]));
  for (const [index, { why }] of feed.entries()) {
    fails(
      nothingAcknowledgedLost(logs, feed.toSpliced(index, 1), [task]),
      new RegExp(`its ${why} .* does not have it`),
    );
  }
  fails(nothingAcknowledgedLost(logs, feed, []), /no such task/);
  fails(nothingAcknowledgedLost(logs, feed, [{ ...task, title: "Other" }]), /the task is "Other"/);
  fails(nothingAcknowledgedLost(logs, feed, [{ ...task, state: "open" }]), /the task is open/);
  fails(nothingAcknowledgedLost(logs, feed, [{ ...task, result: "bob" }]), /the result bob/);
  fails(nothingAcknowledgedLost(logs, feed, [task, { ...task, id: 2 }]), /its add .* 2 times/);
  fails(nothingAcknowledgedLost(logs, [...feed, feed[2]], [task]), /its note .* 2 times/);
});

Deno.test("reports from the kill until five seconds after the restart are counted apart", () => {
  const outage = { killedAt: 1000, backAt: 2000 };
  const sightings = [999, 1000, 7000, 7001].map((reportedAt, index) => ({ reportedAt, seenAt: reportedAt + index }));
  assert.deepEqual(splitLags(sightings, outage), { steady: [0, 3], afterRestart: [3], inRestart: [1, 2] });
  passes(lagWasMeasured(splitLags(sightings, outage)));
  fails(lagWasMeasured(splitLags(sightings.slice(0, 3), outage)), /No hub saw a report/);
});
