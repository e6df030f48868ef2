import assert from "node:assert/strict";
import { worldTest } from "../support/world.ts";

worldTest("a small merge scenario keeps every invariant", async (world) => {
  const { stdout } = await world.run("stress", "merge", "--tasks", 8, "--agents", 4, "--seed", 1, "--json");
  const { error, invariants, metrics } = JSON.parse(stdout).scenarios.merge;
  assert.deepEqual([error, invariants.filter(({ ok }) => !ok), metrics.kills], [undefined, [], {
    daemon: 4,
    clerk: 4,
  }]);
});
