/** Sequences that random play seldom meets. The model and the invariants check each step here too. */
import assert from "node:assert/strict";
import { withPlay } from "./play.ts";

const [FIRST, SECOND] = ["worker-1.1", "worker-1.2"];
const ALIKE = "exit code 1\nnot logged in";
const CHANGE = { tip: 1, isEmpty: false, concern: false };

/** `body` gets `act(by, action, args, options)`, which resolves to the answer, and ways to read and to judge a task. */
function caseTest(name, { tasks, pool }, body) {
  const fn = () =>
    withPlay(async (play) => {
      const act = async (by, action, args, options) => (await play.step([{ do: action, by, ...args }], options))[0];
      for (let count = 0; count < tasks; count++) await act("user", "add");
      await act("user", "startPool", pool);
      await body({
        act,
        shown: (id) => play.observed.tasks[id - 1],
        judge: (id, kind, args) => act("clerk", "verdict", { id, turn: play.model.tasks[id - 1].turn, kind, ...args }),
        async attempt(worker, end) {
          const { task: id } = await act(worker, "take");
          await act(worker, "settle", { id, outcome: "done", text: "Its output", ...end });
        },
      });
    });
  Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
}

caseTest(
  "a pool without a verify command meets that of a live pool which covers the task",
  { tasks: 1, pool: { verify: "make test" } },
  async ({ act, attempt, shown }) => {
    await act("user", "startPool");
    await attempt("worker-2.1");
    assert.equal(shown(1).status.stage, "checking");
  },
);

caseTest(
  "work in a checkout that is being tidied away is not taken for work in place",
  { tasks: 1, pool: { verify: "make test", worktree: true } },
  async ({ act, attempt, shown }) => {
    await attempt(FIRST, { outcome: "failed" });
    await act("user", "drop", { id: 1 });
    await act("user", "reopen", { id: 1 });
    assert.equal(await act("user", "done", { id: 1, where: "checkout" }), "conflict");
    await act("clerk", "tidied", { id: 1, isKept: true });
    await act("user", "done", { id: 1, where: "checkout" });
    assert.equal(shown(1).status.stage, "collecting");
  },
);

caseTest(
  "an import does not finish a task that has new work since it last landed",
  { tasks: 1, pool: { worktree: true, merge: true, watch: true } },
  async ({ act, attempt, judge, shown }) => {
    await attempt(FIRST, { collected: CHANGE });
    await judge(1, "land");
    await judge(1, "landed");
    await act("clerk", "tidied", { id: 1, isKept: true });
    await act("user", "reopen", { id: 1 });
    await attempt(FIRST, { outcome: "failed" });
    await act("user", "setState", { id: 1, state: "done" });
    assert.equal(shown(1).state, "open");
  },
);

caseTest(
  "a task that goes back to the board does not keep the result of what was handed in",
  { tasks: 1, pool: { verify: "make test" } },
  async ({ act, attempt, shown }) => {
    await attempt(FIRST);
    await act("user", "release", { id: 1 });
    assert.equal(shown(1).result, null);
  },
);

caseTest(
  "giving attempts back does not reopen a task that its worker has failed and still runs for",
  { tasks: 5, pool: { workers: 2, attempts: 2 } },
  async ({ act, attempt, shown }) => {
    const fails = { outcome: "failed", text: ALIKE };
    await attempt(FIRST, fails);
    await act(FIRST, "take");
    await act(FIRST, "fail", { id: 1 });
    for (let count = 0; count < 7; count++) await attempt(SECOND, fails);
    assert.deepEqual([1, 2, 5].map((id) => [shown(id).state, shown(id).attempts]), [
      ["failed", 2],
      ["open", 0],
      ["open", 0],
    ]);
  },
);

caseTest(
  "a check that fails alike after its pool has stopped over that costs no attempt either",
  { tasks: 6, pool: { verify: "make test", worktree: true, merge: true, attempts: 1 } },
  async ({ act, attempt, judge, shown }) => {
    await attempt(FIRST, { collected: CHANGE });
    for (const id of [1, 2, 3, 4, 5]) {
      await attempt(FIRST, { collected: CHANGE });
      await judge(id, "rejected", { text: ALIKE });
    }
    await act("world", "workerExits", { worker: FIRST });
    await judge(6, "rejected", { text: ALIKE });
    assert.deepEqual([shown(6).state, shown(6).attempts], ["open", 0]);
  },
);

caseTest(
  "a task that its worker gives back uses up an attempt, even if the worker is renamed meanwhile",
  { tasks: 1, pool: { attempts: 1 } },
  async ({ act, shown }) => {
    await act(FIRST, "take");
    await act(FIRST, "release", { id: 1 });
    await act("user", "rename", { session: FIRST });
    await act(FIRST, "settle", { id: 1, outcome: "interrupted", text: "The task was taken from the worker" });
    assert.equal(shown(1).state, "failed");
  },
);

caseTest(
  "a worker that waits its turn is woken when another pool's attempt ends",
  { tasks: 2, pool: { worktree: true, merge: true } },
  async ({ act, attempt, judge, shown }) => {
    for (const onto of [1, 2]) {
      await attempt(FIRST, { collected: CHANGE });
      await attempt(FIRST, { collected: CHANGE });
      for (const id of [1, 2]) await judge(id, "conflict", { onto });
    }
    await act(FIRST, "take");
    await act(FIRST, "fail", { id: 1 });
    await act("user", "startPool");
    await act(FIRST, "settle", { id: 1, outcome: "failed", text: "exit code 1" }, { hasSleepers: true });
    assert.equal(shown(2).state, "claimed");
  },
);
