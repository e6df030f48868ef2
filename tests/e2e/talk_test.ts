import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { deliveriesOn, IDLE, joinPeer, rejoin, runScript, sessionOf, untilLogged } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const LISTENS = { capabilities: ["messages"] };
const untilDelivered = (wire, count) =>
  until(`${count} arrive`, () => wire.pushes.length >= count && deliveriesOn(wire));

worldTest(
  "200 messages arrive in order through a lost receiver and a crash, and the sender knows their state",
  async (world) => {
    const [sender, receiver] = [await joinPeer(world, "sender"), await joinPeer(world, "receiver", LISTENS)];
    const send = (wire, from, to) =>
      Promise.all(
        Array.from({ length: to - from }, (_, at) => wire.call("send", { session: "receiver", text: `${from + at}` })),
      );
    const sent = await send(sender.wire, 0, 100);
    const handled = (await untilDelivered(receiver.wire, 100)).slice(0, 40);
    await Promise.all(handled.map(({ id }) => receiver.wire.call("ack", { id })));
    receiver.wire.close();
    await world.killDaemon();
    const senderAgain = await rejoin(world, sender);
    await send(senderAgain, 100, 200);
    const stateOf = async ({ message: { id } }) => (await senderAgain.call("sent", { id })).message.state;
    assert.deepEqual([await stateOf(sent[39]), await stateOf(sent[40])], ["delivered", "queued"]);
    handled.push(...await untilDelivered(await rejoin(world, receiver, ["messages"]), 160));
    assert.deepEqual(handled.map(({ text }) => Number(text)), Array.from({ length: 200 }, (_, number) => number));
    assert.ok(handled.every(({ from, fromUser }) => from === "sender" && !fromUser));
  },
);

worldTest("two sessions that always answer each other hit a cap, and the user is told once", async (world) => {
  const peers = [await joinPeer(world, "ping", LISTENS), await joinPeer(world, "pong", LISTENS)];
  const codes = [];
  for (let turn = 0; turn < 23; turn++) {
    codes.push(await peers[turn % 2].wire.code("send", { session: peers[(turn + 1) % 2].id, text: "hi" }));
  }
  assert.deepEqual([codes.indexOf("limit"), codes.at(-1)], [20, "limit"]);
  const inbox = await world.json("inbox");
  assert.deepEqual(inbox.map(({ kind, text }) => [kind, /ping and pong/.test(text)]), [["notice", true]]);
  await world.ok("dismiss", inbox[0].id);
  assert.deepEqual(await world.json("inbox"), []);
});

worldTest("a hand-over reaches a session that takes messages, once; a plain command is refused", async (world) => {
  await world.ok("task", "add", "Offered");
  const { id } = await runScript(world, IDLE);
  for (const words of [["task", "assign", 1, id], ["send", id, "hi"], ["reply", id, "hi"]]) {
    assert.equal((await world.run(...words)).code, 7);
  }
  assert.equal((await world.json("task", "show", 1)).assigned, null);
  const peer = await joinPeer(world, "taker", LISTENS);
  for (let count = 0; count < 2; count++) {
    assert.equal((await world.json("task", "assign", 1, "taker")).assigned, peer.id);
  }
  await world.ok("reply", "taker", "Take it");
  const arrived = await untilDelivered(peer.wire, 2);
  assert.deepEqual(arrived.map(({ kind, task, fromUser }) => [kind, task, fromUser]), [["handover", 1, true], [
    "reply",
    null,
    true,
  ]]);
});

worldTest(
  "a question outlasts its asker's wait and a crash; a timeout is no answer, and a late one arrives",
  async (world) => {
    const ask = 'roost ask "Which?" --choice Red --choice Blue';
    const { id } = await runScript(
      world,
      `${ask} --timeout 20ms; echo "exit $?"; while [ ! -e go ]; do sleep 0.02; done; ${ask}`,
    );
    await untilLogged(world, id, /exit 6/);
    await world.killDaemon();
    const { state, question } = await sessionOf(world, id);
    assert.deepEqual([state, question], ["waiting", "Which?"]);
    assert.match(await world.ok("inbox"), /Which\?\n {2}1\. Red\n {2}2\. Blue/);
    await world.ok("reply", id, "2");
    await world.killDaemon();
    writeFileSync(`${world.cwd}/go`, "");
    await world.ok("wait", id);
    assert.match(await world.ok("logs", id), /\nBlue$/);
    assert.deepEqual(await world.json("inbox"), []);
  },
);

worldTest("an answer goes to the waiting asker, or else as a delivery, and never both", async (world) => {
  const { wire, id } = await joinPeer(world, "asker", LISTENS);
  const waiting = wire.call("ask", { question: "Now?", waitMs: 60_000 });
  await wire.call("ask", { question: "Later?" });
  await world.ok("reply", id, "first");
  await world.ok("reply", id, "second");
  assert.equal((await waiting).question.answer, "first");
  const arrived = await untilDelivered(wire, 1);
  assert.deepEqual(arrived.map(({ kind, text }) => [kind, text]), [["answer", "Question: Later?\nAnswer: second"]]);
});

worldTest("a watcher is told once when a session is idle, and once when it ends", async (world) => {
  const [watcher, watched] = [await joinPeer(world, "watcher", LISTENS), await joinPeer(world, "watched")];
  const report = (state) => watched.wire.call("report", { session: watched.id, token: watched.token, state });
  await report("working");
  await watcher.wire.call("watch", { session: "watched" });
  for (const state of ["idle", "working", "idle", "working"]) await report(state);
  await watcher.wire.call("watch", { session: "watched" });
  assert.deepEqual((await watcher.wire.call("peers")).peers.map(({ name, you }) => [name, you]), [["watcher", true], [
    "watched",
    false,
  ]]);
  await world.kill(watched.pid);
  const told = await untilDelivered(watcher.wire, 2);
  assert.deepEqual(told.map(({ text }) => text.replace(/.*\) /, "")), ["is idle", "has ended: done"]);
});

worldTest("the notify command is told on stdin what needs the user", async (world) => {
  await world.ok("task", "add", "Doomed");
  const told = `${world.cwd}/told`;
  writeFileSync(world.home.config, JSON.stringify({ notify: `cat >> '${told}'` }));
  await runScript(world, `roost task claim 1; roost task fail 1 --reason broken; roost ask '$(touch pwned)?'`);
  await until("both are told", () => existsSync(told) && readFileSync(told, "utf8").includes("asks"));
  assert.equal(readFileSync(told, "utf8"), "Task 1 failed (Doomed): broken\nsh asks: $(touch pwned)?\n");
});

worldTest("a permission takes a reason with its choice, but no yes with a condition", async (world) => {
  const peer = await joinPeer(world, "ada");
  const wire = await rejoin(world, peer, ["messages"]);
  const reply = async (typed) => {
    await wire.call("ask", { question: `Allow ${typed.length}?`, choices: ["yes", "no"], kind: "permission" });
    return await world.run("--json", "reply", "ada", typed);
  };
  for (const typed of ["no: use rg", "No, use rg\nor grep", "2: use rg now"]) {
    assert.equal(JSON.parse((await reply(typed)).stdout).answered.answer, "no", typed);
  }
  await until("it has each reason", () => deliveriesOn(wire).length === 3);
  assert.match(deliveriesOn(wire)[1].text, /"Allow \d+\?" is no: use rg\nor grep$/);
  for (const typed of ["yes, unless it is slow", "nothing else"]) assert.equal((await reply(typed)).code, 2, typed);
});
