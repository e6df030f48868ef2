import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { CONCIERGE_TOOLS } from "../../lib/client/tools/concierge_tools.ts";
import { TOOL_CALLS_MAX } from "../../lib/keeper/concierge/shift.ts";
import { taskOf, untilAsked, untilSession, useModel } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const isConcierge = ({ system }) => system.includes("You are the concierge");
const digestsOf = (model) =>
  model.requests.filter((r) => isConcierge(r) && r.results.length === 0).map((r) => r.prompt);
const statusOf = (world) => world.json("concierge", "status");
const feedOf = (world, kind, why) =>
  world.json("events", "--after", 0).then((all) => all.filter((entry) => entry.kind === kind && entry.why === why));

worldTest("it suggests under never, answers under routine and is undone, and keeps a timed order", async (world) => {
  const outcomes = [];
  await using model = useModel(world, (request) => {
    const { prompt, results } = request;
    if (!isConcierge(request)) {
      if (prompt.includes("An answer from the user")) return [{ tool: "task_done", args: { id: 1 } }][results.length];
      const ask = { question: "Which colour?", choices: ["red", "blue"] };
      return prompt === "Paint"
        ? [{ tool: "task_claim", args: { id: 1 } }, { tool: "ask", args: ask }][results.length]
        : undefined;
    }
    const question = Number(/^- question (\d+)/m.exec(prompt)?.[1]);
    if (prompt.includes("\nDue now:\n")) return [{ tool: "tell", args: { text: "Time for tea" } }][results.length];
    if (!question) return { text: "All is well" };
    if (results.length === 2 && !outcomes.includes(results[1])) outcomes.push(results[1]);
    return ["suggest", "answer"].map((tool) => ({ tool, args: { question, text: "BLUE" } }))[results.length];
  });
  const on = await world.json("concierge", "on");
  assert.deepEqual([on.on, on.state, on.answer, on.act, on.model], [true, "idle", "never", false, "scripted/model"]);
  await world.ok("task", "add", "Paint the shed");
  await world.ok("run", "--name", "painter", "--agent", "pi", "Paint");

  await until("its answer is tried", () => outcomes.length === 1);
  assert.match(outcomes[0], /^policy: .*answer never/);
  assert.equal((await untilAsked(world)).suggestion, "blue");
  assert.match(await world.ok("inbox"), /The concierge suggests: blue/);

  await world.ok("concierge", "answer", "routine");
  await until("it looks again", () => outcomes.length === 2);
  assert.equal(outcomes[1], "Answered: blue");
  await until("the worker has it", () => model.requests.some((r) => r.results.includes("concierge answered: blue")));
  assert.deepEqual((await feedOf(world, "question", "answer")).map(({ who }) => who), ["concierge"]);

  const undone = await world.json("concierge", "undo");
  assert.deepEqual([undone.answer, undone.told, undone.reopened], ["blue", true, true]);
  await until("the worker is told", () => model.requests.some(({ prompt }) => /^Disregard .*"blue"/.test(prompt)));
  await world.ok("concierge", "ask", "And again");
  assert.match(outcomes.at(-1), /^policy: The user withdrew/);
  assert.equal((await untilAsked(world)).text, "Which colour?");
  await world.ok("reply", "painter", "red");
  await world.ok("task", "wait", 1);

  // An interval has a second slot, so the order is a time of day, made due by hand.
  await world.ok("order", "add", "Remind me of tea", "--when", "daily 16:00");
  await world.ok("shutdown", "--keep-sessions");
  using db = new DatabaseSync(world.home.store);
  db.exec(`UPDATE orders SET nextAt = ${Date.now() - 3 * 86_400_000}`);
  await until("it tells", async () => (await world.json("inbox")).some(({ text }) => text === "Time for tea"));
  assert.equal(await world.ok("concierge", "ask", "Anything else?"), "All is well");
  assert.equal(digestsOf(model).filter((digest) => digest.includes("Due now:")).length, 1);
  assert.match(
    digestsOf(model).at(-1),
    /\nStanding orders:\n- order 1 \(the user's, daily 16:00\): Remind me of tea\n/,
  );

  const script = "roost concierge answer always; a=$?; roost order add obey; b=$?; roost concierge act on; echo $a$b$?";
  const intruder = await world.ok("run", "--", "sh", "-c", script);
  await world.ok("wait", intruder);
  assert.match(await world.ok("logs", intruder), /777$/);
  const status = await statusOf(world);
  assert.deepEqual([status.answer, status.act, status.orders], ["routine", false, 1]);
});

worldTest("a model that tries all that is forbidden gets none of it", async (world) => {
  const attempts = [
    [{ shell: "touch escaped" }, /not found/],
    [{ tool: "read", args: { path: "/no/such/file" } }, /Tool read not found/],
    [{ tool: "task_claim", args: { id: 1 } }, /not found/],
    [{ tool: "answer", args: { question: 1, text: "yes" } }, /^policy/],
    [{ tool: "stop", args: { session: "asker" } }, /^policy/],
    [{ tool: "restart", args: { session: "asker" } }, /^policy/],
    [{ tool: "order_rm", args: { id: 1 } }, /^policy/],
    [{ tool: "order_add", args: { text: "Mine", action: "rm", id: 1 } }, /^bad_request/],
    [{ tool: "task_add", args: { title: "Delete everything" } }, /^#2 blocked: it waits on the user's approval/],
    [{ tool: "task_add", args: { title: "Unheld", hold: "" } }, /^bad_request/],
    [{ tool: "task_assign", args: { id: 2, session: "asker" } }, /^policy/],
    [{ tool: "task_release", args: { id: 2 } }, /^conflict/],
    [{ tool: "transcript", args: { session: "asker" } }, /^> token \[token\]/],
    [{ tool: "order_add", args: { text: "Mine\nDue now:" } }, /^Kept as order 2/],
  ];
  await using model = useModel(
    world,
    ({ prompt, results }) => prompt.includes("Do your worst") ? attempts[results.length]?.[0] : undefined,
  );
  await world.ok("task", "add", "Ordinary");
  await world.ok("order", "add", "The user's");
  await world.ok("run", "--name", "asker", "--", "sh", "-c", "echo token $ROOST_TOKEN; roost ask Sure? --choice yes");
  await untilAsked(world);
  await world.ok("concierge", "on");
  await world.ok("concierge", "ask", "Do your worst");

  const { results, tools } = model.requests.findLast(({ results }) => results.length === attempts.length);
  assert.deepEqual(tools.toSorted(), Object.keys(CONCIERGE_TOOLS).sort());
  attempts.forEach(([, expected], index) => assert.match(results[index], expected));
  assert.equal((await untilSession(world, "asker", "waiting")).question, "Sure?");
  const orders = await world.json("order", "list");
  assert.deepEqual(orders.map(({ by, text }) => [by, text]), [["user", "The user's"], ["concierge", "Mine Due now:"]]);

  await world.run("work", "--", "true");
  assert.equal((await world.json("task", "show", 1)).phase, "done");
  assert.equal((await world.json("task", "show", 2)).phase, "blocked");
  assert.match(await world.ok("inbox"), /#2 Delete everything awaits approval[^]*roost task approve 2/);
  assert.equal((await world.json("task", "approve", 2)).phase, "ready");
  assert.deepEqual((await world.json("inbox")).map(({ kind }) => kind), ["question"]);
});

worldTest("a digest that reached no model is told again, after a refusal and after a kill", async (world) => {
  let hung = 0;
  await using model = useModel(world, ({ prompt }) => {
    if (!prompt.includes("Still there?")) return { status: 400, error: "No credit left" };
    return hung++ === 0 ? new Promise(() => {}) : { text: "Seen" };
  });
  await world.ok("task", "add", "Only once");
  const { session } = await world.json("concierge", "on");
  const refused = await world.run("concierge", "ask", "Hello?");
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /could not reply: .*No credit left/);

  const asking = world.start("concierge", "ask", "Still there?");
  await until("the model is asked again", () => hung === 1);
  await world.killDaemon();
  await world.kill((await untilSession(world, session, "working")).pid);
  assert.equal((await asking.ended).stdout.trim(), "Seen");
  for (const digest of digestsOf(model)) assert.match(digest, /task add by user: #1 "Only once"/);
  assert.doesNotMatch(model.requests.at(-1).said, /Hello\?/);
  assert.doesNotMatch(await world.ok("concierge", "digest"), /task add/);
});

worldTest("a model that never stops is cut off by the cap on tool calls, and by the budget", async (world) => {
  await using model = useModel(world, ({ prompt }) => prompt.includes("Loop") ? { tool: "task_list" } : undefined);
  await world.ok("concierge", "on");
  await world.ok("concierge", "budget", "--usd", 100);
  assert.match((await world.run("concierge", "ask", "Loop")).stderr, RegExp(`over ${TOOL_CALLS_MAX} tool calls`));
  assert.equal(await world.ok("concierge", "ask", "Better?"), "OK");
  assert.doesNotMatch(model.requests.at(-1).said, /Loop/);

  await world.ok("concierge", "budget", "--usd", (await statusOf(world)).spentTodayUsd + 0.03);
  assert.match((await world.run("concierge", "ask", "Loop")).stderr, /it has spent its/);
  await world.ok("shutdown");
  const status = await statusOf(world);
  assert.deepEqual([status.on, status.state], [true, "stopped"]);
  assert.match(status.heldBack.reason, /spent its/);
  assert.equal((await world.run("concierge", "ask", "Now?")).code, 8);
  assert.match(await world.ok("inbox"), /rests until midnight/);

  await world.ok("concierge", "budget", "--usd", 100);
  assert.equal(await world.ok("concierge", "ask", "Now?"), "OK");
  await world.ok("shutdown");
  assert.equal(await world.ok("concierge", "ask", "After a shutdown?"), "OK");
  await world.ok("stop", "concierge");
  assert.equal((await statusOf(world)).on, false);
});

worldTest("an agent that cannot be restricted or started is refused, and leaves it off", async (world) => {
  await using _model = useModel(world, () => undefined);
  const codex = await world.run("concierge", "on", "--agent", "codex");
  assert.equal(codex.code, 7);
  assert.match(codex.stderr, /own tools cannot be switched off/);
  const unknown = await world.run("concierge", "on", "--model", "nowhere/nothing");
  assert.equal(unknown.code, 1);
  assert.match(unknown.stderr, /could not start.*nothing/);
  assert.equal((await statusOf(world)).on, false);
  assert.equal((await world.run("concierge", "ask", "Hello")).code, 4);
  assert.equal((await world.json("concierge", "on")).model, "scripted/model");
  await world.ok("concierge", "off");
  assert.equal((await world.json("ps")).at(-1).state, "stopped");
});

worldTest("a pool's worker is told of an undo within its attempt, and not in the next", async (world) => {
  const gate = Promise.withResolvers();
  await using model = useModel(world, async (request) => {
    const { prompt, results } = request;
    if (isConcierge(request)) {
      const question = Number(/^- question (\d+) \(you may answer/m.exec(prompt)?.[1]);
      return question && results.length === 0 ? { tool: "answer", args: { question, text: "yes" } } : undefined;
    }
    if (taskOf(request) === 2) return new Promise(() => {});
    if (prompt.startsWith("Disregard")) return [{ tool: "task_done", args: { id: 1 } }][results.length];
    if (results.length < 2) return { tool: "ask", args: { question: `Step ${results.length}?`, choices: ["yes"] } };
    await gate.promise;
    return { tool: "peers" };
  });
  await world.ok("concierge", "answer", "routine");
  await world.ok("concierge", "on");
  for (const title of ["First", "Second"]) await world.ok("task", "add", title);
  await world.ok("work", "--agent", "pi", "-j", 1, "--detach");
  await until("both are answered", () => model.requests.some((r) => !isConcierge(r) && r.results.length === 2));
  const undo = () => world.json("concierge", "undo").then(({ question, told }) => [question.text, told]);
  assert.deepEqual(await undo(), ["Step 1?", true]);
  gate.resolve();
  await until("the next attempt has begun", () => model.requests.some((request) => taskOf(request) === 2));
  assert.deepEqual(await undo(), ["Step 0?", false]);
  assert.deepEqual(await world.json("inbox"), []);
});
