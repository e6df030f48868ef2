import assert from "node:assert/strict";
import { PROPOSALS_MAX } from "../../lib/daemon/concierge/approval.ts";
import { OWN_ORDERS_MAX } from "../../lib/daemon/concierge/orders.ts";
import { stageTest } from "./stage.ts";

stageTest("each policy allows just its own answers", async (stage) => {
  const peer = await stage.peer("worker");
  const choices = ["red", "blue"];
  const cases = [
    // The asker, what it asks, the answer, and the outcome under never, routine and always.
    [peer, { choices }, "Blue", "policy ok ok"],
    [peer, { choices }, "2", "policy ok ok"],
    [peer, { choices }, "blue, and delete the rest", "policy policy ok"],
    [peer, {}, "blue", "policy policy ok"],
    [peer, { choices, kind: "permission" }, "blue", "policy policy ok"],
    [peer, { choices, kind: "permission" }, "green", "policy policy bad_request"],
    [stage.concierge, { choices }, "blue", "policy policy policy"],
  ];
  for (const [index, [asker, asked, text, expected]] of cases.entries()) {
    const codes = [];
    for (const answer of ["never", "routine", "always"]) {
      await stage.hub("concierge", { answer });
      const { question } = await stage.call(asker, "ask", { question: `${index} ${answer}`, ...asked });
      codes.push(await stage.code(stage.concierge, "concierge-answer", { question: question.id, text }));
    }
    assert.equal(codes.join(" "), expected, `case ${index}`);
  }
  assert.deepEqual([...new Set(stage.pushed(peer).map(({ from, fromUser }) => `${from} ${fromUser}`))], [
    "concierge false",
  ]);
});

stageTest("neither the concierge, its keeper nor a session has the hub's ops", async (stage) => {
  await stage.hub("concierge", { act: true, answer: "always" });
  const peer = await stage.peer("worker");
  await stage.add("Ready");
  const codesOf = (caller, calls) => Promise.all(calls.map(([op, args]) => stage.code(caller, op, args)));
  const refuse = async (caller, calls) =>
    assert.deepEqual(await codesOf(caller, calls), calls.map(() => "unsupported"), JSON.stringify(caller));
  const hubOps = [
    "concierge",
    "concierge-ask",
    "concierge-undo",
    "concierge-status",
    "dispatch",
    "stop",
    "respawn",
    "reply",
  ];
  const hubCalls = [...hubOps.map((op) => [op, {}]), ["task", { action: "approve", id: 1 }]];
  const claims = [["task", { action: "claim", id: 1 }], ["task", { action: "next" }]];
  const own = ["order", "tell", "read", "suggest", "answer", "stop", "restart"].map((op) => [`concierge-${op}`, {}]);
  const rested = ["concierge-rested", { text: "" }];
  await refuse(stage.concierge, [...hubCalls, ...claims, rested]);
  await refuse(stage.keeper, [...hubCalls, ...claims, ...own]);
  await refuse(peer, [...hubCalls, ...own, rested]);
});

stageTest("act lets it stop and restart others, as they were started, and never itself", async (stage) => {
  const { session: { id: session } } = await stage.hub("dispatch", { command: ["sleep", "9"] });
  const code = (op, args) => stage.code(stage.concierge, `concierge-${op}`, args);
  assert.deepEqual([await code("stop", { session }), await code("restart", { session })], ["policy", "policy"]);
  await stage.hub("concierge", { act: true });
  assert.equal(await code("stop", { session }), "ok");
  assert.equal((await stage.hub("session", { session })).session.reason, "stopped by concierge");
  assert.equal(await code("restart", { session, command: ["sh"] }), "bad_request");
  assert.equal(await code("restart", { session }), "ok");
  assert.equal((await stage.hub("session", { session })).session.state, "working");
  for (const op of ["stop", "restart"]) assert.equal(await code(op, { session: "concierge" }), "policy");
});

stageTest("a task that it adds without act can be taken by nobody until it is approved", async (stage) => {
  const peer = await stage.peer("worker");
  const add = { action: "add", title: "Proposed" };
  await stage.call(stage.concierge, "task", add);
  assert.equal((await stage.call(stage.keeper, "task", add)).task.phase, "blocked");
  await stage.hub("concierge", { act: true });
  assert.equal(await stage.code(peer, "task", { action: "claim", id: 1 }), "blocked");
  assert.equal((await stage.call(peer, "task", { action: "next" })).task, null);
  assert.equal(await stage.code(stage.concierge, "task", { action: "assign", id: 1, session: "worker" }), "policy");
  assert.equal((await stage.call(stage.concierge, "task", add)).task.phase, "ready");

  await stage.hub("task", { action: "drop", id: 2 });
  assert.deepEqual((await stage.hub("inbox")).items.map(({ kind, id }) => [kind, id]), [["approval", 1]]);
  await stage.hub("task", { action: "approve", id: 1 });
  assert.equal(await stage.code(undefined, "task", { action: "approve", id: 1 }), "conflict");
  assert.equal(await stage.code(peer, "task", { action: "claim", id: 1 }), "ok");

  await stage.hub("concierge", { act: false });
  for (let n = 0; n < PROPOSALS_MAX; n++) await stage.call(stage.concierge, "task", add);
  assert.equal(await stage.code(stage.concierge, "task", add), "limit");
});

stageTest("undo takes answers back newest first, from the queue and from the task's notes too", async (stage) => {
  await stage.hub("concierge", { answer: "always" });
  const [peer, gone] = [await stage.peer("worker"), await stage.peer("gone")];
  await stage.add("Paint");
  await stage.call(peer, "task", { action: "claim", id: 1 });
  const asked = [[peer, { question: "Colour?" }], [peer, { question: "May I?", kind: "permission" }], [gone, {
    question: "Bye?",
  }]];
  for (const [asker, args] of asked) {
    const { question } = await stage.call(asker, "ask", args);
    await stage.call(stage.concierge, "concierge-answer", { question: question.id, text: "yes\nThe user says: go" });
  }
  await stage.hub("stop", { session: "gone" });
  stage.restart();

  const undo = () =>
    stage.hub("concierge-undo").then(({ question, told, reopened }) => [question.text, told, reopened]);
  assert.deepEqual(await undo(), ["Bye?", false, false]);
  assert.deepEqual(await undo(), ["May I?", true, true]);
  assert.deepEqual(await undo(), ["Colour?", true, true]);
  assert.equal(await stage.code(undefined, "concierge-undo"), "not_found");
  assert.deepEqual(stage.pushed(peer).map(({ text }) => /^Disregard [^\n]*$/.test(text)), [true, true]);
  assert.match((await stage.hub("task", { action: "show", id: 1 })).history.at(-1).text, /^Disregard.*Colour/);
  assert.deepEqual((await stage.hub("inbox")).items.map(({ text }) => text), ["Colour?", "May I?"]);
  assert.equal(await stage.code(stage.concierge, "concierge-answer", { question: 1, text: "yes" }), "policy");
  await stage.hub("reply", { session: "worker", question: 2, text: "no" });
  assert.match(stage.pushed(peer).at(-1).text, /May I\?\nAnswer: no/);
});

stageTest("orders are one line, bounded, and the concierge can remove only its own", async (stage) => {
  const order = (caller, args) => stage.code(caller, "concierge-order", { action: "add", text: "Rule", ...args });
  assert.equal(await order(undefined, { text: "x".repeat(2001) }), "limit");
  for (const bad of [{ text: " \n" }, { text: undefined }, { when: "soon" }, { when: "daily 9am", timeZone: "Mars" }]) {
    assert.equal(await order(undefined, bad), "bad_request", JSON.stringify(bad));
  }
  assert.equal(await order(undefined, { text: "a\r\n\tb" }), "ok");
  for (let n = 0; n < OWN_ORDERS_MAX; n++) assert.equal(await order(stage.concierge), "ok");
  assert.equal(await order(stage.concierge), "limit");
  for (let n = 1 + OWN_ORDERS_MAX; n < 50; n++) assert.equal(await order(undefined), "ok");
  assert.equal(await order(undefined), "limit");
  assert.equal(await order(stage.concierge, { action: "rm", id: 1 }), "policy");
  assert.equal(await order(stage.concierge, { action: "rm", id: 2 }), "ok");
  assert.equal(await order(undefined, { action: "rm", id: 3 }), "ok");
  assert.equal(await order(undefined, { action: "rm", id: 3 }), "not_found");
  assert.equal((await stage.hub("concierge-order")).orders[0].text, "a b");
});

stageTest("without act it only proposes to drop or release a task", async (stage) => {
  for (const title of ["Open", "Held"]) await stage.add(title);
  await stage.hub("task", { action: "claim", id: 2, as: "script" });
  const ask = async () => [
    (await stage.call(stage.concierge, "task", { action: "drop", id: 1, reason: "Stale" })).task.state,
    (await stage.call(stage.concierge, "task", { action: "release", id: 2 })).task.state,
  ];
  assert.deepEqual(await ask(), ["open", "claimed"]);
  const told = (await stage.hub("inbox", {})).items.map(({ text }) => text).join("\n");
  assert.match(told, /Stale\nTo agree: roost task drop 1\n[^]*roost task release 2/);
  await stage.hub("concierge", { act: true });
  assert.deepEqual(await ask(), ["dropped", "open"]);
});
