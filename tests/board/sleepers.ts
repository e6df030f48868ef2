import assert from "node:assert/strict";
import { offerFor } from "./rules/pools.ts";
import { waitOutcome } from "./rules/tasks.ts";

/**
 * Parks a `task wait` on every task, and the `work-next` of a worker that has to wait. Resolves to the function to call
 * after the next operation, which asserts that exactly those were woken whose time has come, and tells which
 * kinds of sleeper those were.
 *
 * @param busy Whoever that operation is by or about, and so cannot be the waiting worker.
 */
export async function parkSleepers(cast, model, busy) {
  const { inner } = cast;
  const tasks = [...model.tasks];
  const before = tasks.map((task) => waitOutcome(model, task));
  const waits = inner.connect(...tasks.map(({ id }) => ({ op: "task", args: { action: "wait", id } })));
  const worker = model.workers.find((worker) =>
    worker.state === "up" && !worker.attempt && !busy.includes(worker.name) && offerFor(model, worker) === "wait"
  );
  const take = worker && { do: "take", by: worker.name };
  const keeper = take && inner.connect(...cast.proofFor(take), ...cast.requestsFor([take]));
  await inner.whenQuiet();

  return async () => {
    await inner.whenQuiet();
    waits.close();
    keeper?.close();
    const woken = [];
    tasks.forEach((task, index) => {
      const { outcome = "timeout", behind } = waits.answers.find(({ id }) => id === index)?.result ?? {};
      const expected = before[index] === "timeout" ? waitOutcome(model, task) : before[index];
      assert.equal(outcome, expected, `The wait for task ${task.id}`);
      if (!behind) return;
      assert.match(behind.phase, /failed|dropped/);
      if (before[index] === "timeout") woken.push("wait behind a lost task");
    });
    if (!take) return woken;
    const answer = keeper.answers.find(({ id }) => id === 1);
    const expected = offerFor(model, worker) === "wait" ? "asleep" : model.apply(take);
    assert.deepEqual(answer ? cast.wordFor(take, answer) : "asleep", expected, `The wait of ${worker.name}`);
    return answer ? [...woken, "worker"] : woken;
  };
}
