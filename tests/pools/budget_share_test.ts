import assert from "node:assert/strict";
import { withInnerDaemon } from "../support/inner_daemon.ts";

/** A pool of four with 8 USD, for whose workers the test speaks. */
function poolTest(name, { tasks, watch }, body) {
  const fn = () =>
    withInnerDaemon(async (inner) => {
      const adds = Array.from({ length: tasks }, () => ({ op: "task", args: { action: "add", title: "Work" } }));
      const args = { agent: { name: "claude" }, workers: 4, budgetUsd: 8, watch };
      assert.ok((await inner.send(...adds, { op: "pool-start", args })).every(({ ok }) => ok));
      const { store, pools, attempts, sessions } = inner.daemon.subjects;
      const change = (rule) => new Promise((resolve) => store.background("act as a worker", () => resolve(rule())));
      const worker = (index) => pools.workersOf(pools.load(1))[index];
      await body({
        next: (index, needsShare = true) =>
          change(() => attempts.next(worker(index), pools.load(1), needsShare)?.budgetLeftUsd),
        end: (index, costUsd, outcome) =>
          change(() => {
            sessions.hooks.spent(worker(index), costUsd);
            attempts.settle(worker(index), attempts.of(worker(index).id).task, { outcome, text: "" });
          }),
      });
      assert.deepEqual(inner.logged, []);
    });
  Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
}

poolTest("the shares add up to what is left, and a worker with none waits", { tasks: 9 }, async ({ next, end }) => {
  for (const worker of [0, 1, 2, 3]) assert.equal(await next(worker), 2);
  await end(0, 2, "interrupted");
  assert.equal(await next(0), undefined);
  await end(1, 0.5, "done");
  assert.deepEqual([await next(0), await next(1)], [0.75, 0.75]);
});

poolTest("a lone task has the whole budget", { tasks: 1 }, async ({ next }) => {
  assert.equal(await next(0), 8);
});

poolTest("a pool that watches keeps shares for tasks to come", { tasks: 1, watch: true }, async ({ next }) => {
  assert.equal(await next(0), 2);
});

poolTest("workers that tell their cost as they go draw on the budget together", { tasks: 4 }, async ({ next }) => {
  assert.deepEqual([await next(0, false), await next(1, false)], [8, 8]);
});
