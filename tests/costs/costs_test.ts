import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { openHub } from "../hub/open_hub.ts";
import { joinPeer } from "../support/fleet.ts";
import { taskOf, untilSession, useModel } from "../support/model/agent_world.ts";
import { REPLY_COST_USD, REPLY_TOKENS } from "../support/model/server.ts";
import { appears, awaitFile, repositoryTest, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const TOKENS = REPLY_TOKENS.input + REPLY_TOKENS.output;
const priceOf = (replies) => Number((replies * REPLY_COST_USD).toFixed(9));

repositoryTest("each attempt has its agent, model, tokens, cost and time, and roost cost sums them", async (world) => {
  await using model = useModel(world, (request) => {
    const id = taskOf(request);
    const word = id === 1 && !request.prompt.includes("yours again") ? "wrong" : "right";
    const verdict = id === 2 ? { tool: "task_fail", args: { id, reason: "No" } } : { tool: "task_done", args: { id } };
    return [{ shell: `echo ${word} > made; touch made-${id}` }, verdict][request.results.length];
  });
  const repliesTo = (id) => model.requests.filter((request) => taskOf(request) === id).length;
  assert.equal(await world.ok("cost"), "No agent has run here yet");
  for (const title of ["Twice", "Failing"]) await world.ok("task", "add", title);
  await world.run("work", "--agent", "pi", "--merge", "--verify", "grep -q right made");
  await world.ok("task", "add", "Unpriced");
  await world.run("work", "--agent", "pi", "--model", "scripted/free", "--merge");

  const twice = await world.json("task", "show", 1);
  assert.deepEqual([twice.agent, twice.costUsd, twice.pr], ["pi", priceOf(repliesTo(1)), null]);
  const run = { kind: "work", agent: "pi", model: "scripted/model", tokens: 3 * TOKENS, costUsd: priceOf(3) };
  assert.deepEqual(
    twice.runs.map(({ startedAt, endedAt, ...rest }) => ({ ...rest, hasTime: endedAt > startedAt })),
    [1, 2].map((attempt) => ({ ...run, attempt, hasTime: true })),
  );
  assert.match(
    await world.ok("task", "show", 1),
    /Cost +\$0.07, 6.6k tokens[^]*attempt 2 +pi +scripted\/model +3.3k tokens +\$0.03 +\d/,
  );
  assert.equal((await world.json("task", "show", 3)).costUsd, null);
  assert.match(await world.ok("task", "show", 3), /Cost +unknown, 3.3k tokens[^]*cost unknown/);

  for (const { id } of await world.json("ps")) await world.ok("rm", id);
  const { rows, total } = await world.json("cost");
  assert.deepEqual(rows.map(({ task, isMerged, costUsd }) => [task, isMerged, costUsd]), [
    [3, true, null],
    [2, false, priceOf(repliesTo(2))],
    [1, true, twice.costUsd],
  ]);
  const priced = repliesTo(1) + repliesTo(2);
  const { timeMs, ...sums } = total;
  assert.deepEqual(sums, {
    runs: 4,
    tokens: model.requests.length * TOKENS,
    costUsd: priceOf(priced),
    unpricedRuns: 1,
    merged: 2,
    costPerMergedUsd: priceOf(priced / 2),
  });
  assert.equal(timeMs, rows.reduce((sum, row) => sum + row.timeMs, 0));
  assert.deepEqual((await world.json("cost", "--by", "agent")).rows, [{ agent: "pi", ...total }]);
  assert.match(
    await world.ok("cost", "--by", "model"),
    /scripted\/model +3 .* 1 +\$0.\d\d\nscripted\/free +1 .*unknown +1 +unknown\n\nIn all: .* and 1 run at an unknown price.*\nFor each merged task: \$0.\d\d\+/,
  );
  assert.match(await world.ok("cost", "--by", "day"), /^\d{4}-\d\d-\d\d /m);
  assert.match(await world.ok("cost", "--limit", 1), /3 +merged .*unknown +Unpriced\nOlder tasks/);
  assert.equal((await world.json("cost", { cwd: world.folder })).total.runs, 0);
  assert.deepEqual((await world.json("cost", "--all", { cwd: world.folder })).rows, rows);
  assert.equal((await world.run("cost", "--by", "colour")).code, 2);

  const hub = await openHub(world, { rows: 40 });
  await hub.press("$", "For each merged task", /pi +4 /, /1 +merged .*Twice/);
});

repositoryTest(
  "what is spent while no daemon runs is counted once, even if the keeper is killed",
  async (world, _, shared) => {
    await using model = useModel(
      world,
      ({ said, results }) =>
        said.includes("yours again") ? [{ tool: "task_done", args: { id: 1 } }][results.length] : [
          { shell: `cd '${shared.cwd}'; SHARED=.; touch first; ${awaitFile("go")}` },
          { shell: "true" },
          { shell: `touch '${shared.cwd}/third'; sleep 600` },
        ][results.length],
    );
    await world.ok("task", "add", "Interrupted");
    await world.ok("work", "--agent", "pi", "--no-worktree", "--detach");
    await appears(shared, "first");
    await world.killDaemon();
    const worker = await untilSession(world, "worker-1", ({ tokens }) => tokens === TOKENS);
    await world.ok("shutdown", "--keep-sessions");
    shared.write({ go: "" });
    await appears(shared, "third");
    const meter = `${world.home.sessionFolder(worker.id)}/meter.json`;
    await until("the keeper has seen each reply", () => JSON.parse(readFileSync(meter, "utf8")).tokens === 3 * TOKENS);
    await world.kill(worker.pid);
    await world.ok("task", "wait", 1);
    await untilSession(world, "worker-1", "done");

    const { runs, costUsd } = await world.json("task", "show", 1);
    assert.deepEqual(runs.map(({ tokens }) => tokens / TOKENS), [3, model.requests.length - 3]);
    assert.equal(costUsd, priceOf(model.requests.length));
    assert.equal((await world.json("cost")).total.costUsd, costUsd);
    assert.ok(Math.abs((await world.json("ps"))[0].costUsd - costUsd) < 1e-9);
  },
);

worldTest("a plain command's attempt has a time and no price", async (world) => {
  const { runs, costUsd, agent, id } = await workTask(world, "true");
  assert.deepEqual([costUsd, agent, runs.length, runs[0].costUsd], [null, null, 1, null]);
  assert.match(await world.ok("task", "show", id), /Runs\n {2}attempt 1 {2}[\d.]+m?s\n/);
  assert.deepEqual((await world.json("cost")).rows, []);
});

worldTest("sessions and peers are in the sums, on no task, and only a keeper's meter is read", async (world) => {
  await using _model = useModel(world, () => ({ text: "Hello" }));
  const { id } = await world.json("run", "--agent", "pi", "Greet");
  await untilSession(world, id, ({ state, tokens }) => state === "idle" && tokens > 0);
  await world.ok("stop", id);
  const peer = await joinPeer(world, "peer");
  const meter = {
    id: "m",
    agent: "pi",
    model: null,
    conversation: "",
    isLive: true,
    tokens: 9,
    costUsd: 9,
    totalUsd: null,
  };
  for (const told of [{ usage: { tokens: 5, costUsd: 1 } }, { usage: { tokens: 5, costUsd: 1 } }, { meter }]) {
    assert.equal(await peer.wire.code("report", { session: peer.id, token: peer.token, ...told }), "ok");
  }
  const { rows, total, other } = await world.json("cost");
  assert.deepEqual([rows, total.costPerMergedUsd, total.costUsd], [[], null, other.costUsd]);
  assert.deepEqual([other.runs, other.tokens, other.costUsd], [2, TOKENS + 10, 2 + REPLY_COST_USD]);
});
