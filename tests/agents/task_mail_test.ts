import assert from "node:assert/strict";
import { deliveriesOn, joinPeer, rejoin } from "../support/fleet.ts";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { countIn } from "../support/model/resume_scenarios.ts";
import { appears, awaitFile, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const done = (request) => [{ tool: "task_done", args: { id: taskOf(request) } }][request.results.length];
const stateOfMessage = async (world, { id }) => (await (await world.wire()).call("sent", { id })).message.state;

worldTest("a message, a note and an edit reach the agent that is at work, each once", async (world) => {
  let isOver = false;
  await using model = useModel(world, (request) => {
    if (request.prompt.includes("yours again")) return done(request);
    if (isOver) return { status: 400, error: "Malformed request" };
    return request.results.length + request.messages.length < 3
      ? { tool: "task_note", args: { id: 1, text: "My own note" } }
      : { shell: "sleep 0.1" };
  });
  await world.ok("task", "add", "Paint", "--detail", "In red");
  const early = await world.json("send", "#1", "Before the start");
  assert.deepEqual([early.to, early.state], ["#1", "queued"]);
  const work = world.start("work", "--agent", "pi");
  await until("it works", () => model.requests.length > 2);
  await until("the early message has arrived", async () => await stateOfMessage(world, early) === "delivered");

  await world.ok("task", "note", 1, "Mind the roses");
  await world.ok("task", "edit", 1, "--priority", 1);
  await world.ok("task", "edit", 1, "--detail", "In blue");
  assert.match(await world.ok("send", "#1", "Two coats", "--wait", "2m"), /delivered to #1/);
  isOver = true;
  assert.equal((await work.ended).code, 0, work.stdout);
  const { said, prompt } = model.requests.at(-1);
  assert.match(said, /note on task 1 from the user:\n> Mind the roses[^]*edited by the user[^]*In blue[^]*Two coats/);
  assert.match(prompt, /yours again/);
  const parts = ["Before the start", "Mind the roses", "was edited", "In blue", "Two coats", "My own note"];
  assert.deepEqual(parts.map((part) => countIn(said, part)), [1, 1, 1, 1, 1, 0]);
});

worldTest("what a worker has not read when its task is dropped stays with that task", async (world) => {
  await using model = useModel(
    world,
    (request) =>
      taskOf(request) === 1 && !request.said.includes("yours again") ? { shell: "sleep 600" } : done(request),
  );
  for (const title of ["First", "Second"]) await world.ok("task", "add", title);
  await world.ok("work", "--agent", "pi", "--watch", "--detach");
  await until("the command runs", async () => (await world.ok("logs", "worker-1")).includes("* "));
  const message = await world.json("send", "worker-1", "Delete the tables");
  await world.ok("reply", "worker-1", "And the backups");
  await world.ok("task", "note", 1, "Only a note");
  await world.ok("task", "drop", 1);
  await world.ok("task", "wait", 2);
  for (const request of model.requests) assert.doesNotMatch(request.said, /tables|backups|Only a note/);
  assert.equal(await stateOfMessage(world, message), "queued");
  assert.match((await world.run("send", "#1", "Too late")).stderr, /Task 1 is dropped/);

  await world.ok("task", "reopen", 1);
  await world.ok("task", "wait", 1);
  const { said } = model.requests.findLast((request) => taskOf(request) === 1);
  // As pi stops, it may file a message in the conversation that its model never saw. That one is rightly sent again.
  for (const part of ["tables", "backups", "Only a note"]) assert.ok(said.includes(part), part);
  assert.equal(await stateOfMessage(world, message), "delivered");
});

worldTest("a session that claims a task gets its messages, and loses the unread ones with it", async (world) => {
  const peers = [];
  for (const name of ["ada", "bob"]) peers.push(await rejoin(world, await joinPeer(world, name), ["messages"]));
  const [ada, bob] = peers;
  await world.ok("task", "add", "Shared");
  const message = await world.json("send", "#1", "Start with the tests");
  await ada.task("claim", { id: 1 });
  await world.ok("task", "note", 1, "A note");
  await until("ada has both", () => deliveriesOn(ada).length === 2);
  assert.deepEqual(deliveriesOn(ada).map(({ kind, task, fromUser }) => [kind, task, fromUser]), [
    ["message", 1, true],
    ["note", 1, true],
  ]);
  await ada.task("release", { id: 1 });
  assert.equal((await world.json("ps"))[0].queued, 0);

  await bob.task("claim", { id: 1 });
  await ada.call("send", { session: "#1", text: "From a peer" });
  await until("bob has both", () => deliveriesOn(bob).length === 2);
  const [first, second] = deliveriesOn(bob);
  assert.deepEqual([first.text, second.from, second.fromUser], ["Start with the tests", "ada", false]);
  assert.equal(await stateOfMessage(world, message), "queued");
  await bob.call("ack", { id: first.id });
  assert.equal(await stateOfMessage(world, message), "delivered");
  assert.equal((await world.run("send", "#9", "Nobody")).code, 3);
});

worldTest("a command finds the task's messages in its brief", async (world) => {
  await world.ok("task", "add", "Plain");
  const message = await world.json("send", "#1", "Use tabs");
  await world.ok("work", "--", "cat");
  assert.match((await world.json("task", "show", 1)).result, /user:\n> Use tabs/);
  assert.equal(await stateOfMessage(world, message), "delivered");
});

repositoryTest("a message that comes too late is never taken for read", async (world, _, shared) => {
  await world.ok("task", "add", "Hasty");
  const held = (name) => `touch "$SHARED/${name}" made; ${awaitFile(`${name}-over`)}`;
  const work = world.start("work", "--merge", "--verify", held("check"), ...script(held("work")));
  await appears(shared, "work");
  assert.match((await world.run("send", "#1", "First")).stderr, /takes no messages.*roost task release 1/);
  shared.write({ "work-over": "" });
  await appears(shared, "check");
  const sending = world.start("send", "#1", "Do not merge", "--wait", "1h");
  await until("it warns", () => /has been handed in.*roost task release 1/.test(sending.stderr));
  shared.write({ "check-over": "" });
  assert.equal((await sending.ended).code, 4);
  await work.ended;
  assert.match(await world.ok("inbox"), /Task 1 is done, and nobody read 2 messages of yours. The last: Do not merge/);
});
