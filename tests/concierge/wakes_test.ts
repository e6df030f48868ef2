import assert from "node:assert/strict";
import { addTask } from "../../lib/daemon/board/content.ts";
import { BURST_MAX_MS, QUIET_MS } from "../../lib/daemon/concierge/waker.ts";
import { USER } from "../../lib/daemon/feed/actor.ts";
import { stageTest } from "./stage.ts";

const MINUTE = 60_000;

stageTest("a burst is one wake, and one that never lets up is told all the same", async (stage) => {
  assert.equal(await stage.after(), undefined);
  for (const title of ["a", "b", "c"]) {
    await stage.add(title);
    assert.equal(await stage.after(QUIET_MS - 1), undefined);
  }
  assert.equal((await stage.wakeAfter(1)).match(/task add/g).length, 3);
  assert.equal(await stage.after(), undefined);

  let waitedMs = 0;
  do await stage.add("more"); while (!await stage.wakeAfter(1000) && (waitedMs += 1000) < 2 * BURST_MAX_MS);
  assert.equal(waitedMs, BURST_MAX_MS - 1000);
});

stageTest("its own doings never wake it, and are in the feed under its name", async (stage) => {
  await stage.hub("concierge", { act: true, answer: "always" });
  const peer = await stage.peer("worker");
  await stage.add("Held");
  await stage.call(peer, "task", { action: "claim", id: 1 });
  await stage.call(peer, "ask", { question: "Which?" });
  await stage.wakeAfter();
  const { cursor } = await stage.hub("overview");
  for (
    const [op, args] of [
      ["concierge-suggest", { question: 1, text: "This" }],
      ["concierge-answer", { question: 1, text: "This" }],
      ["concierge-tell", { text: "Hello" }],
      ["concierge-order", { action: "add", text: "Mine" }],
      ["send", { session: "worker", text: "Hello" }],
      ["task", { action: "add", title: "New" }],
      ["task", { action: "assign", id: 2, session: "worker" }],
      ["task", { action: "release", id: 1 }],
      ["task", { action: "drop", id: 1 }],
      ["concierge-stop", { session: "worker" }],
    ]
  ) await stage.call(stage.concierge, op, args);
  const { events } = await stage.hub("events", { after: cursor });
  assert.deepEqual([...new Set(events.map(({ who }) => who))], ["concierge"]);
  assert.equal(await stage.after(), undefined);
  stage.restart();
  assert.equal(await stage.after(), undefined);
});

stageTest("the cursor, a due order and a message move on only once the digest has arrived", async (stage) => {
  const peer = await stage.peer("worker");
  await stage.hub("concierge-order", { action: "add", text: "Stretch", when: "every 1h" });
  await stage.call(peer, "send", { session: "concierge", text: "Psst" });
  const parts = [/order add by user/, /\nDue now:\n.*Stretch/, /\nMessages from sessions:\n.*"Psst"/];
  const digest = await stage.after(190 * MINUTE);
  stage.restart();
  assert.equal((await stage.after()).id, digest.id);
  for (const part of parts) assert.match((await stage.hub("concierge-digest")).digest, part);

  await stage.call(stage.keeper, "concierge-rested", { text: "Overloaded", failed: true });
  assert.equal(await stage.after(0), undefined);
  assert.match((await stage.hub("concierge-status")).heldBack.reason, /Overloaded/);
  const again = await stage.wakeAfter();
  for (const part of parts) {
    assert.match(again, part);
    assert.doesNotMatch((await stage.hub("concierge-digest")).digest, part);
  }
  assert.equal(await stage.after(40 * MINUTE), undefined, "three missed slots came to one wake");
  assert.match(await stage.wakeAfter(10 * MINUTE), parts[1]);
});

stageTest("the hour's wakes hold through a restart, against questions, messages and the user", async (stage) => {
  const peer = await stage.peer("worker");
  for (let wake = 1; wake <= 60; wake++) {
    const { question } = await stage.call(peer, "ask", { question: `Question ${wake}` });
    assert.ok(await stage.wakeAfter(QUIET_MS), `wake ${wake}`);
    await stage.hub("reply", { session: "worker", question: question.id, text: "Yes" });
  }
  stage.restart();
  await stage.call(peer, "ask", { question: "One more" });
  await stage.call(peer, "send", { session: "concierge", text: "Wake up" });
  assert.equal(await stage.code(undefined, "concierge-ask", { text: "Hello" }), "limit");
  assert.equal(await stage.after(58 * MINUTE), undefined);
  const { wakesLastHour, heldBack, pending } = await stage.hub("concierge-status");
  assert.deepEqual([wakesLastHour, pending], [60, { events: 1, orders: 0, messages: 1 }]);
  assert.match(await stage.wakeAfter(heldBack.until - stage.nowMs), /One more[^]*Wake up/);
});

stageTest("routine news leaves wakes for what is urgent", async (stage) => {
  const peer = await stage.peer("worker");
  let wakes = 0;
  do await stage.add("Routine"); while (await stage.wakeAfter(QUIET_MS) && ++wakes);
  assert.equal(wakes, 31);
  assert.match((await stage.hub("concierge-status")).heldBack.reason, /routine news waits/);
  await stage.call(peer, "ask", { question: "Urgent?" });
  assert.match(await stage.wakeAfter(QUIET_MS), /task add[^]*Urgent\?/);
});

stageTest("the day's money holds through a restart and through off and on, until midnight", async (stage) => {
  await stage.call(undefined, "report", { ...stage.keeper, usage: { tokens: 1, costUsd: 1 } });
  stage.restart();
  await stage.hub("concierge", { on: false });
  await stage.hub("concierge", { on: true });
  await stage.add("News");
  assert.equal(await stage.after(17 * 60 * MINUTE), undefined);
  assert.equal((await stage.hub("concierge-status")).spentTodayUsd, 1);
  assert.match(await stage.wakeAfter(60 * MINUTE), /News/);
  assert.equal((await stage.hub("concierge-status")).spentTodayUsd, 0);
});

stageTest("the heartbeat comes every 15 minutes, and only while work is unfinished", async (stage) => {
  await stage.call(stage.concierge, "task", { action: "add", title: "Only proposed" });
  assert.equal(await stage.after(60 * MINUTE), undefined);
  await stage.add("Work");
  await stage.wakeAfter();
  assert.equal(await stage.after(15 * MINUTE - 1), undefined);
  assert.match(await stage.wakeAfter(1), /#2 ready/);
  await stage.hub("task", { action: "done", id: 2 });
  await stage.wakeAfter();
  assert.equal(await stage.after(60 * MINUTE), undefined);
});

stageTest("agents' reports neither wake it nor crowd out what happened", async (stage) => {
  const { session } = await stage.peer("worker");
  const { sessions } = stage.daemon.subjects;
  const chatter = () =>
    stage.store.change(() => {
      for (let n = 0; n < 2500; n++) sessions.report(sessions.byId(session), { summary: `Step ${n}` });
    });
  chatter();
  assert.match(await stage.wakeAfter(), /session join/);
  chatter();
  stage.store.commit();
  stage.restart();
  assert.equal(await stage.after(), undefined);
});

stageTest("a digest stays small on a board of 100,000 tasks, and still has the question", async (stage) => {
  await stage.call(await stage.peer("worker"), "ask", { question: "Buried?" });
  const title = "A long title. ".repeat(35);
  stage.store.change(() => {
    for (let n = 0; n < 3000; n++) addTask(stage.daemon.subjects.tasks, USER, 0, { title });
    stage.store.run(
      `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 97000)
       INSERT INTO tasks (board, priority, createdBy, createdAt, updatedAt, title) SELECT 0, 2, 'user', 0, 0, i FROM n`,
    );
  });
  const digest = await stage.wakeAfter();
  assert.match(digest, /not shown: \d+ task add, .*\d+ other entries[^]*"Buried\?"[^]*100000 ready/);
  assert.ok(digest.length < 8000, `${digest.length} characters`);
});
