import assert from "node:assert/strict";
import { interleave, percentile } from "../../stress/bench/figures.ts";
import { fasterBy, under, withinFactor } from "../../stress/bench/verdict.ts";

Deno.test("a verdict knows that more is better for a rate and less for a time", () => {
  const judge = (rule, factor, value, unit, peer) => {
    const { ratio, result } = rule(factor, { work: "", value, unit }, { name: "peer", value: peer });
    return [ratio, result];
  };
  assert.deepEqual(judge(fasterBy, 2, 200, "/s", 100), ["2.00× faster", "pass"]);
  assert.deepEqual(judge(fasterBy, 2, 199, "/s", 100), ["1.99× faster", "**miss**"]);
  assert.deepEqual(judge(fasterBy, 2, 200, "ms", 100), ["2.00× slower", "**miss**"]);
  assert.deepEqual(judge(withinFactor, 1.25, 125, "ms", 100), ["1.25× slower", "pass"]);
  assert.deepEqual(judge(withinFactor, 1.25, 126, "ms", 100), ["1.26× slower", "**miss**"]);
  assert.deepEqual(judge(fasterBy, 2, 1, "ms", undefined), ["", "no peer"]);
  assert.deepEqual(judge(under, 50, 50, "MB", undefined), ["", "**miss**"]);
});

Deno.test("rounds take turns in going first, and warm-ups do not count", async () => {
  let turn = 0;
  const medians = await interleave([() => ({ a: turn++ }), undefined, () => ({ b: turn++ })], {
    rounds: 3,
    warmUps: 2,
  });
  assert.deepEqual(medians, { a: 7, b: 6 });
  assert.equal(percentile(Array.from({ length: 100 }, (_, index) => 100 - index), 0.95), 95);
});
