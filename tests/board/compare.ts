import assert from "node:assert/strict";
import { commitOf } from "./cast.ts";
import { AT_GATE, blockedBy, isRunning, readyTasks, stateOf } from "./rules/tasks.ts";

/** Entries of a task's history that are about its files or for the inbox, and that the model does not foretell. */
const UNMODELLED = ["worktree", "keep", "revise", "propose"];
const STEPS = { collecting: "collect", checking: "check", queued: "queue", landing: "land" };

/** Asserts that the daemon was observed as the model says it should be, and tells `cast` the daemon's turns. */
export function compare(cast, model, observed) {
  assert.equal(observed.tasks.length, model.tasks.length);
  for (const task of model.tasks) compareTask(cast, model, task, observed);
  const ready = readyTasks(model, "x").map(({ id }) => id).sort((a, b) => a - b);
  assert.deepEqual([observed.ready.tasks.map(({ id }) => id), observed.ready.total], [ready, ready.length]);
  comparePools(model, observed.pools);
  compareAgenda(cast, model, observed.agenda ?? { tickets: [], chores: [] });
}

function compareTask(cast, model, task, { tasks, feed, work }) {
  const { id, stage, priority, after, labels, attempts, failures, result, checkout, history } = task;
  const expected = { id, state: stateOf(task), priority, after, labels, attempts, failures, result };
  expected.blockedBy = blockedBy(model, task);
  expected.assigned = task.offeredTo && cast.session(task.offeredTo).id;
  expected.holder = AT_GATE.includes(stage) ? "merge queue" : task.holder && nameOf(cast, task.holder);
  const shown = tasks[id - 1];
  assert.deepEqual({
    ...Object.fromEntries(Object.keys(expected).map((name) => [name, shown[name]])),
    stage: shown.status.stage,
    checkout: work.get(id)?.presence ?? "none",
    history: feed.filter(({ task, why }) => task === id && !UNMODELLED.includes(why)).map(({ why }) => why),
  }, { ...expected, stage, checkout, history });
}

function nameOf(cast, holder) {
  return holder === "user" || holder.startsWith("as:") ? holder.replace("as:", "") : cast.session(holder).name;
}

function comparePools(model, pools) {
  const shown = pools.map(({ pool: { id, state, paused, size, budgetUsd }, workers }) => ({
    id,
    state,
    terms: [size, budgetUsd],
    // A pause for reviews begins and ends only when a worker asks for a task, so it shows in the answers to those.
    isPaused: paused !== null && !paused.includes("review"),
    jobs: workers.map(({ job }) => job?.task),
  }));
  const expected = model.pools.filter(({ hasEnded }) => !hasEnded).map((
    { id, state, pausedUntil, limitedUntil, size, budgetUsd },
  ) => ({
    id,
    state,
    terms: [size, budgetUsd ?? null],
    isPaused: state === "running" && (pausedUntil ?? limitedUntil) !== undefined,
    jobs: model.workers.filter(({ pool, state }) => pool.id === id && state !== "ended")
      .map(({ attempt }) => attempt?.task.id),
  }));
  assert.deepEqual(shown, expected);
}

function compareAgenda(cast, model, { tickets, chores }) {
  const atGate = model.tasks.filter(({ stage }) => AT_GATE.includes(stage)).sort((a, b) => a.turn - b.turn);
  const shown = tickets.map(({ task, step, gate, work }) => ({
    task,
    step: step.kind,
    verify: gate.checks.find(({ kind }) => kind === "command")?.command,
    subject: step.kind === "collect" ? step.submission.noChange : step.folder ?? work.change.tip,
  }));
  const expected = atGate.map(({ id, stage, gate, submission, folder, tip }) => ({
    task: id,
    step: STEPS[stage],
    verify: gate.verify,
    subject: stage === "collecting" ? submission.noChange : cast.folders[folder] ?? commitOf(tip),
  }));
  assert.deepEqual(shown, expected);
  atGate.forEach(({ turn }, index) => {
    if (!cast.turns.has(turn)) cast.turns.set(turn, tickets[index].turn);
    assert.equal(tickets[index].turn, cast.turns.get(turn), "A passage keeps its turn");
  });
  const due = model.tasks.filter((task) => task.checkout === "due" && !isRunning(model, task));
  assert.deepEqual(chores.map(({ task }) => task).sort((a, b) => a - b), due.map(({ id }) => id));
}
