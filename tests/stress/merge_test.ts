import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import {
  everyChangeOnce,
  everyStateVerifies,
  nothingLeftOver,
  troubleWasMet,
} from "../../stress/scenarios/merge_checks.ts";
import { fsckComplaints, readBaseStates } from "../../stress/scenarios/merge_repository.ts";
import { ScratchRepository } from "../support/scratch_repository.ts";
import { worldTest } from "../support/world.ts";

worldTest("a small merge scenario keeps every invariant", async (world) => {
  const { stdout } = await world.run("stress", "merge", "--tasks", 8, "--agents", 4, "--seed", 1, "--json");
  const { error, invariants, metrics } = JSON.parse(stdout).scenarios.merge;
  assert.deepEqual([error, invariants.filter(({ ok }) => !ok), metrics.kills], [undefined, [], 3]);
});

Deno.test("a bad state of the base is found even after it was reset away, and so is a lost object", async () => {
  using repo = new ScratchRepository({ "list": "", "numbers/1.1": "" });
  const bad = repo.commit({ "numbers/1.2": "twice" });
  repo.git("reset", "--hard", "HEAD~");
  assert.deepEqual(everyStateVerifies(await readBaseStates(repo, `${repo.root}/clone`)), [
    `The base was at ${bad}, which fails`,
  ]);
  assert.deepEqual(await fsckComplaints(repo), []);
  const tree = repo.git("rev-parse", "HEAD^{tree}");
  rmSync(`${repo.cwd}/.git/objects/${tree.slice(0, 2)}/${tree.slice(2)}`);
  assert.notDeepEqual(await fsckComplaints(repo), []);
});

Deno.test("the merge checkers fail on faulty histories", () => {
  assert.equal(everyStateVerifies([{ commit: "a", verifies: true }]).length, 1);
  const files = ["task 1", "task 2", "task 2", "task 4"];
  const messages = [1, 2, 3, 4, 4].map((id) => `Roost-Task: ${id}`);
  assert.deepEqual(everyChangeOnce([1, 2, 3, 4], { files, messages }).map((line) => line.slice(0, 6)), [
    "Task 2",
    "Task 3",
    "Task 4",
  ]);
  assert.equal(
    nothingLeftOver({ worktrees: ["top", "task"], branches: ["main", "task"], changes: [" M a"] }).length,
    3,
  );
  assert.deepEqual(troubleWasMet({ conflict: 0, kill: 1 }), ["There was no conflict"]);
});
