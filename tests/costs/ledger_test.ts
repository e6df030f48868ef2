import assert from "node:assert/strict";
import { sumCosts } from "../../lib/daemon/costs/sums.ts";
import { countedBefore, spendingOfTurn } from "../../lib/keeper/agents/drivers/acp_usage.ts";
import { DAY_MS } from "../../lib/protocol/duration.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";

const METER = { id: "m", agent: "claude", model: "default", conversation: "c", isLive: false, totalUsd: null };

Deno.test("a meter that is read again adds only what is new, on the day that it is read", () =>
  withInnerDaemon((inner) => {
    const { ledger, tasks } = inner.daemon.subjects;
    const read = (tokens, costUsd, more) =>
      inner.store.change(() =>
        ledger.read({ id: "s1", board: "", role: null }, { ...METER, tokens, costUsd, ...more })
      );
    const rowsBy = (by) => sumCosts(tasks, { board: 0, by }).rows;
    assert.deepEqual(read(0, 1), { tokens: 0, costUsd: 1 });
    assert.deepEqual(read(50, 1, { model: "opus" }), { tokens: 50, costUsd: 0 });
    inner.nowMs += DAY_MS;
    assert.equal(read(50, 1, { model: "opus" }), undefined);
    assert.deepEqual(read(80, 3, { model: "opus" }), { tokens: 30, costUsd: 2 });
    assert.deepEqual(rowsBy("day").map(({ tokens, costUsd }) => [tokens, costUsd]), [[30, 2], [50, 1]]);
    assert.deepEqual(rowsBy("model").map(({ model, costUsd }) => [model, costUsd]), [["opus", 3]]);
  }));

Deno.test("a resumed conversation's total is counted from the last one that its agent saved", () => {
  assert.equal(countedBefore(2.5, [2, 1]), 2);
  assert.equal(countedBefore(1.25, [2, 1]), 1);
  assert.equal(countedBefore(0.25, [2, 1]), 0);
  assert.equal(countedBefore(0.5, [0.25, 2, 1]), 0.25);
});

Deno.test("a turn's tokens include those that are told only by model", () => {
  const model_usage = [["small", 30], ["large", 100]].map(([model, totalTokens]) => ({
    model,
    token_count: { totalTokens },
  }));
  const usage = { totalTokens: 100 };
  assert.deepEqual(spendingOfTurn({ usage, _meta: { quota: { model_usage } } }), { tokens: 130, model: "large" });
  assert.deepEqual(spendingOfTurn({ usage, _meta: { quota: { model_usage: 5 } } }), { tokens: 100, model: undefined });
});
