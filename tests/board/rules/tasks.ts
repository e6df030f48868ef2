/** What all of the model's rules share: where a task stands, and the few ways in which it moves. */

export const AT_GATE = ["collecting", "checking", "queued", "landing"];
const CLAIMED = ["held", "working", "recalled", "taken", ...AT_GATE];

export function stateOf({ stage }) {
  return stage === "proposed" ? "open" : CLAIMED.includes(stage) ? "claimed" : stage;
}

export function blockedBy(model, task) {
  return task.after.filter((id) => model.tasks[id - 1].stage !== "done");
}

export function isReady(model, task) {
  return task.stage === "open" && blockedBy(model, task).length === 0;
}

/** The tasks with this label, or all of them without one. */
export function labelled(model, label) {
  return model.tasks.filter((task) => !label || task.labels.includes(label));
}

/** The best first. */
export function readyTasks(model, label) {
  return labelled(model, label).filter((task) => isReady(model, task))
    .sort((a, b) => a.priority - b.priority || a.id - b.id);
}

/** Whether a worker's processes still run for the task, whatever has become of it. */
export function isRunning(model, task) {
  return model.workers.some(({ attempt }) => attempt?.task === task);
}

/** What `task wait` answers at this moment. */
export function waitOutcome(model, task) {
  const isLost = (task) =>
    ["failed", "dropped"].includes(task.stage) ||
    (stateOf(task) === "open" && task.after.some((id) => isLost(model.tasks[id - 1])));
  return task.stage === "done" ? "done" : isLost(task) ? "failed" : "timeout";
}

/** Puts the task in a stage, and `why` in its history. */
export function move(task, why, stage, fields = {}) {
  Object.assign(task, { stage, holder: null, offeredTo: null, leaseMs: undefined, submission: null }, fields);
  task.history.push(why);
  if (why === "reopen") giveSay(task);
  if (stage === "open") task.result = null;
  if ((stage === "done" || stage === "dropped") && task.checkout !== "none") task.checkout = "due";
}

export function sendToGate(model, task, why, stage, fields = {}) {
  move(task, why, stage, { turn: model.turns.push(task.id), folder: null, ...fields });
}

/** Counts a failed attempt. The task is tried again until it has had `attemptsMax` of them. */
export function useUpAttempt(task, attemptsMax) {
  task.result = null;
  if (++task.failures >= attemptsMax) move(task, "fail", "failed");
  else move(task, "retry", "open");
}

/** Fails the task on somebody's word, which no refund undoes. */
export function giveUp(task) {
  move(task, "fail", "failed", { failures: 0 });
}

export function takeOver(task) {
  move(task, "take", "taken", { holder: "user", failures: 0 });
}

/** Has the task's worker, if it has one, end its processes. */
export function stopWorker(model, task) {
  const worker = model.workers.find(({ name }) => name === task.holder);
  if (worker) worker.attempt.isRevoked = true;
}

/** Reopens what a session held and withdraws what it was offered. */
export function forgetSession(model, name) {
  for (const task of model.tasks) {
    if (task.holder === name) {
      task.stage === "recalled" && task.isTaken ? takeOver(task) : move(task, "release", "open");
    }
    if (task.offeredTo === name) task.offeredTo = null;
  }
}

/** The user has a say about a task, so its pull request has fresh rounds, or is replaced if it was closed. */
export function giveSay(task) {
  task.pull = task.pull && task.pull.standing !== "closed" ? { ...task.pull, standing: "open", rounds: 0 } : undefined;
}
