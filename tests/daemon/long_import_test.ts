import assert from "node:assert/strict";
import { renameSync, statSync } from "node:fs";
import { setImmediate, setTimeout as delay } from "node:timers/promises";
import { LongChange } from "../../lib/daemon/store/long_change.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";
import { until } from "../support/until.ts";

const COUNT = 10_000;
const task = (action, args, key) => ({ op: "task", args: { action, ...args }, key });
const LIST = task("list", { limit: 1 });

/** Each task waits on the next, so only the last is ready. */
function importing(extra = {}, last = {}) {
  const items = Array.from({ length: COUNT }, (_, at) => {
    return { line: at + 1, name: `${at}`, place: "", title: `Part ${at}`, after: at + 1 < COUNT ? [at + 1] : [] };
  });
  Object.assign(items.at(-1), last);
  return task("import", { format: "markdown", file: "/plan.md", items, ...extra }, "the import");
}

/** Sends the requests, and resolves once the first has begun. */
async function begin(inner, ...requests) {
  const connection = inner.connect(...requests);
  while (inner.store.isWritable) await setImmediate();
  return connection.answers;
}

/** Does `work` in a long change, which stays open until the function that this resolves to is called. */
async function holdOpen({ store }, work = () => {}) {
  let isOver = false;
  const done = new LongChange((function* () {
    work();
    while (!isOver) yield;
  })()).run(store);
  for (let slice = 0; slice < 10; slice++) await setImmediate();
  return () => (isOver = true, done);
}

Deno.test("reads overtake a large import and see none of it, and changes follow it in order", () =>
  withInnerDaemon(async (inner) => {
    await inner.send(task("add", { title: "Held" }), task("claim", { id: 1, leaseMs: 1000 }));
    const parked = inner.connect(task("next", { waitMs: 60_000 }));
    await inner.whenQuiet();
    const answers = await begin(inner, importing(), LIST);
    const repeated = inner.send(importing());
    const changed = inner.send(task("add", { title: "Later" }), LIST);
    inner.nowMs += 2000;
    inner.ringAlarms();

    const [list, show, feed] = await inner.send(LIST, task("show", { id: 2 }), { op: "events", args: { after: 2 } });
    assert.deepEqual([list.result.total, list.result.counts.claimed, show.code], [1, 1, "not_found"]);
    assert.deepEqual([feed.result.events, answers, parked.answers], [[], [], []]);

    const [added, listed] = await changed;
    assert.deepEqual([added.result.task.id, listed.result.total], [COUNT + 2, COUNT + 2]);
    await inner.whenQuiet();
    assert.equal(answers[0].result.report.added, COUNT);
    assert.ok(answers[1].result.total > COUNT);
    assert.deepEqual((await repeated)[0].result, answers[0].result);
    assert.equal(parked.answers[0].result.task.id, COUNT + 1);
    await until("the lease lapses", async () => {
      inner.ringAlarms();
      return (await inner.send(task("show", { id: 1 })))[0].result.task.state === "open";
    });
    assert.deepEqual(inner.logged, []);
  }));

Deno.test("a crash while an import is being written leaves none of it, and one after its answer all of it", () =>
  withInnerDaemon(async (inner) => {
    const context = "Enough text that the open transaction spills into the log. ".repeat(30);
    const { args: { items, format } } = importing();
    const stages = Array.from({ length: 10 }, (_, part) => {
      const some = items.slice(part * COUNT / 10, (part + 1) * COUNT / 10).map((item) => ({ ...item, context }));
      return task("stage", { offset: part * COUNT / 10, items: some });
    });
    const requests = [...stages, task("import", { format, staged: COUNT, items: [] })];
    const answers = await begin(inner, ...requests);
    while (statSync(`${inner.store.path}-wal`).size < 1_000_000) await setImmediate();
    assert.equal(answers.length, stages.length);
    inner.crash()();
    assert.equal((await inner.send(LIST))[0].result.total, 0);

    await inner.send(...requests);
    // The log is long enough to be copied on another thread, until whose end commits leave it alone.
    while (inner.store.get("PRAGMA wal_autocheckpoint").wal_autocheckpoint === 0) await delay(10);
    assert.ok(statSync(inner.store.path).size > COUNT * context.length);
    inner.crash()();
    assert.deepEqual([(await inner.send(LIST))[0].result.total, inner.logged], [COUNT, []]);
  }));

Deno.test("an import that fails late leaves nothing, and the changes that waited for it go on", () =>
  withInnerDaemon(async (inner) => {
    const refused = await begin(inner, importing({}, { after: [0] }));
    assert.equal((await inner.send(task("add", { title: "One" })))[0].result.task.id, 1);
    assert.match(refused[0].error, /closes a loop/);

    const mend = inner.failCommits();
    assert.match((await inner.send(importing()))[0].error, /Nothing was saved/);
    mend();
    assert.equal((await inner.send(task("add", { title: "Two" })))[0].result.task.id, 2);
  }));

Deno.test("no change waits for a dry run", () =>
  withInnerDaemon(async (inner) => {
    const { answers } = inner.connect(importing({ dryRun: true }));
    const added = inner.send(task("add", { title: "Meanwhile" }));
    for (; answers.length === 0; await setImmediate()) assert.ok(inner.store.isWritable);
    assert.equal((await added)[0].result.task.id, 1);
    assert.equal(answers[0].result.report.added, COUNT);
    assert.equal((await inner.send(LIST))[0].result.total, 1);
  }));

Deno.test("a lease that is renewed in time outlasts a long change, and one that is not lapses", () =>
  withInnerDaemon(async (inner) => {
    const claims = [1, 2, 3].map((id) => task("claim", { id, as: "script", leaseMs: 60_000 }));
    await inner.send(...claims.map(() => task("add", { title: "Leased" })), ...claims);
    const end = await holdOpen(inner);
    inner.ringAlarms();
    const renewed = inner.send(...claims.slice(0, 2));
    await inner.send({ op: "ping" });
    inner.nowMs += 61_000;
    await end();
    assert.deepEqual((await renewed).map(({ result }) => result.task.attempts), [1, 1]);
    await until("the third lapses", async () => (await inner.send(LIST))[0].result.counts.claimed === 2);
  }));

Deno.test("a wait that ends during a long change is answered empty at once", () =>
  withInnerDaemon(async (inner) => {
    const parked = inner.connect(task("next", { waitMs: 60_000 }));
    await inner.whenQuiet();
    const end = await holdOpen(inner);
    parked.halfClose();
    await inner.send({ op: "ping" });
    const answers = [...parked.answers];
    await end();
    assert.deepEqual(answers.map(({ result }) => result), [{ task: null }]);
  }));

Deno.test("an agenda that is read during a long change is out of date after it", () =>
  withInnerDaemon(async (inner) => {
    const { clerks, envoys } = inner.daemon.subjects;
    const versions = () => [clerks.agendaOf(0).version, envoys.agendaOf("far").version];
    const end = await holdOpen(inner, () => [clerks.wake(0), envoys.wake("far")]);
    const seen = versions();
    await end();
    versions().forEach((version, at) => assert.notEqual(version, seen[at]));
  }));

Deno.test("a long change whose log cannot be synced gives its disk back, and the feed goes on", () =>
  withInnerDaemon(async (inner) => {
    const follower = inner.connect({ op: "subscribe" });
    await inner.whenQuiet();
    const log = `${inner.store.path}-wal`;
    const end = await holdOpen(inner, () => {
      const entry = { kind: "notice", why: "tell", who: "user", subject: "Lost. ".repeat(2_000_000) };
      inner.daemon.subjects.feed.append(entry);
    });
    assert.ok(statSync(log).size > 1_000_000);
    renameSync(log, `${log}.away`);
    await assert.rejects(end(), /ENOENT|No such file/);
    renameSync(`${log}.away`, log);
    assert.equal(statSync(log).size, 0);
    await inner.send(task("add", { title: "Kept" }));
    await inner.whenQuiet();
    assert.deepEqual(follower.answers.slice(1).map(({ entry }) => entry.subject), ["Kept"]);
  }));
