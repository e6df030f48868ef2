import assert from "node:assert/strict";
import { worldTest } from "../support/world.ts";

const RUNS = {
  "a small merge scenario": ["--tasks", 8, "--agents", 4, "--seed", 1],
  "a merge scenario whose later tasks have longer chains than its opening ones": ["--seed", 5118],
};

for (const [name, flags] of Object.entries(RUNS)) {
  worldTest(`${name} keeps every invariant`, async (world) => {
    const { stdout } = await world.run("stress", "merge", ...flags, "--json");
    const { error, invariants, metrics } = JSON.parse(stdout).scenarios.merge;
    assert.deepEqual([error, invariants.filter(({ ok }) => !ok), metrics.kills], [undefined, [], {
      daemon: 4,
      clerk: 4,
    }]);
  });
}
