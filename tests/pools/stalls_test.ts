import assert from "node:assert/strict";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { withPlay } from "../board/play.ts";

const user = (action, args) => ({ do: action, by: "user", ...args });
const worker = (action, args) => ({ do: action, by: "worker-1.1", ...args });
const add = (args) => user("add", { priority: 2, after: [], labels: [], ...args });
const pool = (args) => user("startPool", { watch: true, ...args });
const settle = (id, outcome, args) => worker("settle", { id, outcome, text: "the cause", ...args });
const workerExits = { do: "workerExits", by: "world", worker: "worker-1.1" };

/** Plays steps on the real daemon, with nobody running, and reads the board's stalls as `[kind, text, next]`. */
function stallTest(name, body) {
  const fn = () =>
    withPlay((play) => {
      const { inner, cast } = play;
      const raw = async () =>
        (await inner.send({ op: "overview", args: { board: cast.folders.repository } }))[0].result.stalls;
      const after = async (...operations) => {
        for (const operation of operations) await play.step([operation]);
        return (await raw()).map(({ kind, text, next }) => [kind, text, next]);
      };
      return body(after, { raw, inner, cast });
    });
  Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
}

stallTest("ready tasks with no pool, a paused pool, a stopped one and an idle one", async (after) => {
  assert.deepEqual(await after(), []);
  assert.deepEqual(await after(add()), [["no-pool", "1 task ready, and no pool runs", "roost work"]]);
  assert.deepEqual(await after(pool()), []);
  const resume = "roost pool resume 1";
  assert.deepEqual(await after(user("pausePool", { pool: 1 })), [[
    "paused",
    "Pool 1 is paused: you paused it",
    resume,
  ]]);
  assert.deepEqual(await after(user("stopPool", { pool: 1 }), workerExits), [[
    "no-pool",
    "Pool 1 stopped, and has tasks ready",
    resume,
  ]]);
  assert.deepEqual(await after(user("resumePool", { pool: 1 })), []);
  assert.deepEqual(await after(user("drop", { id: 1 })), [[
    "empty",
    "No task is left to work",
    "roost task add TITLE",
  ]]);
});

stallTest("a limit is told with its end, and goes when that has come", async (after, { raw, inner }) => {
  await after(add(), pool(), worker("take"), settle(1, "limited", { retryAfterMs: 60_000 }));
  const [{ kind, text, until }] = await raw();
  assert.deepEqual([kind, until], ["limit", inner.nowMs + 60_000]);
  assert.match(text, /the cause/);
  assert.deepEqual(await after({ do: "pass", by: "world", ms: 60_000 }), []);
});

stallTest("a spent budget names a resume that gives as much again", async (after, { inner }) => {
  const next = "roost pool resume 1 --budget 4.5";
  assert.deepEqual(
    await after(add(), pool({ budgetUsd: 2 }), worker("take"), worker("spend", { costUsd: 2.5 }), workerExits),
    [
      ["budget", "Pool 1 stopped: its budget of 2 USD is spent", next],
    ],
  );
  const [inbox, refusal] = await inner.send({ op: "inbox" }, { op: "pool-resume", args: { id: 1 } });
  for (const text of [inbox.result.items[0].text, refusal.error]) assert.ok(text.includes(next), text);
  assert.deepEqual(await after(user("resumePool", { pool: 1, budgetUsd: 4.5 })), []);
});

stallTest("a full pile of reviews, and reviews that are all that is left", async (after) => {
  const handIn = [worker("take"), settle(1, "done", { collected: { tip: 1 } })];
  assert.deepEqual(await after(add(), add(), pool({ worktree: true, reviewsMax: 1 }), ...handIn), [
    ["reviews", "Pool 1 waits for you to review 1 task", "roost task diff 1"],
  ]);
  assert.deepEqual(await after(user("drop", { id: 2 })), [
    ["reviews", "1 task to review, and nothing else can run", "roost task diff 1"],
  ]);
});

stallTest("a label that no task has, or that no ready task has", async (after) => {
  assert.deepEqual(await after(add({ labels: ["api"] }), pool({ label: "ipa" })), [
    ["label", `No task has pool 1's label "ipa"; the board has api`, "roost pool stop 1"],
  ]);
  assert.deepEqual(await after(add({ labels: ["ipa"], after: [1] })), [
    ["label", '1 task ready, but none has the label "ipa"', "roost work"],
  ]);
  assert.deepEqual(await after(pool({ label: "api" })), []);
});

stallTest("the failed or dropped task behind a chain is named, and no other", async (after) => {
  const fail = (id) => [user("claim", { id }), user("fail", { id })];
  const [[kind, text, next], ...rest] = await after(
    add(),
    add(),
    add({ after: [2] }),
    add({ after: [3] }),
    ...fail(1),
    ...fail(2),
  );
  assert.deepEqual([kind, next, rest], ["failure", "roost task reopen 2", []]);
  assert.match(text, /^2 tasks blocked: #2 failed/);
  assert.match((await after(user("drop", { id: 2 })))[0][1], /^2 tasks blocked: #2 was dropped/);
});

stallTest(
  "an agent's limit is told once, unless another makes up for it, and so is a missing agent",
  async (after, scene) => {
    const { inner, raw, cast: { folders: { repository: cwd } } } = scene;
    const start = (name, ...others) =>
      inner.send({
        op: "pool-start",
        args: { cwd, watch: true, agent: { name, fallbacks: others.map((name) => ({ name })) } },
      });
    const addFor = (agent) => inner.send({ op: "task", args: { action: "add", title: "A task", board: cwd, agent } });
    await start("claude", "codex");
    await addFor(undefined);
    inner.store.change(() => inner.daemon.subjects.pools.limits.impose("claude", "resets at five", 60_000));
    assert.deepEqual(await after(), []);
    await addFor("claude");
    const limit = ["limit", "claude is at a limit: resets at five", "roost pool resume 1"];
    assert.deepEqual(await after(), [limit]);
    assert.equal((await raw())[0].until, inner.nowMs + 60_000);
    await start("claude");
    await addFor("gemini");
    assert.deepEqual(await after(), [limit, [
      "agent",
      "#3 is for gemini, which no pool has",
      "roost work --agent gemini",
    ]]);
    await inner.send({ op: "pool-resume", args: { id: 1 } });
    await start("gemini");
    assert.deepEqual(await after(), []);
  },
);

stallTest("a task that the user holds is no work under way, and a script's is", async (after) => {
  assert.deepEqual(await after(add(), add({ after: [1] }), user("claim", { id: 1 })), [
    ["blocked", "1 task blocked: #1 is yours to finish", "roost task done 1"],
  ]);
  assert.equal((await after(add(), add()))[0][0], "no-pool");
  assert.deepEqual(await after({ do: "claim", by: "as:ada", id: 3 }), []);
});

stallTest("only proposed tasks", async (after) => {
  assert.deepEqual(await after(add({ by: "concierge" }), add({ after: [1] })), [
    ["proposed", "1 proposed task to approve, and nothing else can run", "roost task approve 1"],
  ]);
});

stallTest("a worker that is silent for long, unless it waits for an answer", async (after, { inner, cast }) => {
  await after(add(), pool(), worker("take"));
  const { home } = inner.daemon.subjects;
  const { id } = cast.session("worker-1.1");
  mkdirSync(home.sessionFolder(id), { recursive: true });
  writeFileSync(home.sessionLog(id), "Thinking\n");
  utimesSync(home.sessionLog(id), inner.nowMs / 1000, inner.nowMs / 1000);
  assert.deepEqual(await after({ do: "pass", by: "world", ms: 9 * 60_000 }), []);
  assert.deepEqual(await after({ do: "pass", by: "world", ms: 3 * 60_000 }), [
    ["silent", "worker-1 has been silent for 12m on #1", `roost logs ${id}`],
  ]);
  await inner.send(...cast.proofFor(worker("ask")), {
    op: "ask",
    args: { question: "Which\n\x1b[31mone?", waitMs: 0 },
  });
  const [[kind, text, next], ...rest] = await after();
  assert.deepEqual([kind, next, rest], ["question", `roost reply ${id} TEXT`, []]);
  assert.match(text, /^worker-1 asks: Which [ -~]*one\?$/);
});

stallTest("the rows that are read do not grow with the board", async (_, { raw, inner, cast }) => {
  const task = (args) => ({ op: "task", args });
  const board = cast.folders.repository;
  let count = 0;
  const rowsReadAt = async (size) => {
    // The chain's only root is its last task, as far as can be from where the search begins.
    while (count < size) {
      const ids = Array.from({ length: 50 }, () => ++count);
      await inner.send(...ids.map(() => task({ action: "add", title: "Link", board })));
      await inner.send(...ids.filter((id) => id > 1).map((id) => task({ action: "edit", id: id - 1, after: [id] })));
    }
    await inner.send(task({ action: "drop", id: count }));
    const { store } = inner;
    let rows = 0;
    store.all = (...query) => {
      const found = Object.getPrototypeOf(store).all.apply(store, query);
      rows += found.length;
      return found;
    };
    assert.equal((await raw())[0].kind, "blocked");
    delete store.all;
    await inner.send(task({ action: "reopen", id: count }));
    return rows;
  };
  assert.equal(await rowsReadAt(1100), await rowsReadAt(1300));
});

stallTest("a worker that the daemon cannot serve is not shown as idle", async (after, { inner, cast }) => {
  await after(add(), pool());
  for (const step of [worker("take"), settle(1, "failed")]) {
    const mend = inner.failCommits();
    await cast.send([step], cast.requestsFor([step]));
    mend();
    const [[kind, text, next]] = await after();
    assert.deepEqual([kind, next], ["fault", "roost doctor"]);
    assert.match(text, /pool 1's workers, which keep trying: .*deleted or replaced/);
    assert.deepEqual(await after(step), []);
  }
});
