import * as fc from "fast-check";
import assert from "node:assert/strict";
import { withInnerDaemon } from "../support/inner_daemon.ts";
import { BoardModel } from "./model.ts";

const id = fc.integer({ min: 1, max: 6 });
const as = fc.constantFrom(undefined, "ada", "bob", "user");
const leaseMs = fc.constantFrom(undefined, 60_000, 150_000);
const content = {
  priority: fc.integer({ min: 1, max: 3 }),
  after: fc.uniqueArray(id, { maxLength: 2 }).map((ids) => ids.sort()),
  labels: fc.subarray(["x", "y"]),
};
const action = (name, fields) => fc.record({ action: fc.constant(name), ...fields });
const add = action("add", content);
const operation = fc.oneof(
  add,
  add,
  action("claim", { id, as, leaseMs }),
  action("next", { as, leaseMs, label: fc.constantFrom(undefined, "x") }),
  action("done", { id, as, force: fc.boolean(), next: fc.boolean() }),
  action("fail", { id, as }),
  action("release", { id, as }),
  action("drop", { id }),
  action("reopen", { id }),
  action("edit", { id, ...content }),
);

/** What befalls a batch before the client's last, successful try. Each returns the answers that the client had seen. */
const MISHAPS = {
  none: () => [],
  retried: (inner, requests) => inner.send(...requests),
  async crashAfterCommit(inner, requests) {
    const answers = await inner.send(...requests);
    inner.crash()();
    return answers;
  },
  async crashBeforeCommit(inner, requests) {
    let restart;
    inner.store.beforeCommit = () => restart ??= inner.crash();
    await inner.send(...requests);
    restart();
    return [];
  },
  async failedCommit(inner, requests) {
    const mend = inner.failCommits();
    const answers = await inner.send(...requests);
    mend();
    return answers;
  },
};

const step = fc.record({
  batch: fc.array(operation, { minLength: 1, maxLength: 3 }),
  mishap: fc.constantFrom("none", "none", ...Object.keys(MISHAPS)),
  passMs: fc.constantFrom(0, 0, 0, 70_000),
});

Deno.test({
  name: "the board agrees with a plain model through retries, crashes and failed commits",
  sanitizeOps: false,
  sanitizeResources: false,
  fn: () =>
    fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 30 }), (steps) =>
        withInnerDaemon(async (inner) => {
          const model = new BoardModel();
          for (const [number, { batch, mishap, passMs }] of steps.entries()) {
            // A refusal is not remembered, so repeating a batch in which one stood could rightly end otherwise.
            const sent = mishap === "none" || mishap === "crashBeforeCommit" ? batch : batch.slice(0, 1);
            const requests = sent.map((args, index) => ({
              op: "task",
              args: args.action === "add" ? { ...args, title: "t" } : args,
              key: `${number}-${index}`,
            }));
            const seen = await MISHAPS[mishap](inner, requests);
            if (mishap === "failedCommit") await assertSame(inner, model);
            const answers = await inner.send(...requests);
            const feedBefore = model.feed.length;
            assert.deepEqual(answers.map(({ code }) => code ?? "ok"), sent.map((args) => model.apply(args)));
            if (mishap === "failedCommit" && model.feed.length > feedBefore) assert.equal(seen[0].code, "internal");
            else if (mishap !== "failedCommit" && seen.length > 0) assert.deepEqual(answers, seen);
            inner.nowMs += passMs;
            model.pass(passMs);
            inner.daemon.subjects.moves.leases.ring();
            await assertSame(inner, model);
          }
        })),
      { seed: 3, numRuns: 40 },
    ),
});

async function assertSame(inner, model) {
  const [exported, ready, feed] = (await inner.send(
    { op: "task", args: { action: "export" } },
    { op: "task", args: { action: "list", state: "ready", label: "x", order: "id" } },
    { op: "events" },
  )).map(({ result }) => result);
  const expected = model.view();
  const shown = exported.tasks.map((task) =>
    Object.fromEntries(Object.keys(expected[0] ?? {}).map((name) => [name, task[name]]))
  );
  assert.deepEqual(shown, expected);
  const readyIds = model.tasks.filter((task) => model.isReady(task) && task.labels.includes("x")).map(({ id }) => id);
  assert.deepEqual([ready.tasks.map(({ id }) => id), ready.total], [readyIds, readyIds.length]);
  assert.deepEqual(feed.events.map(({ why, task }) => [why, task]), model.feed);
}
