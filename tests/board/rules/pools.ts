/** The model's rules for pools, their workers and their attempts. */
import { adoptGate, checkInPlace, handIn } from "./entrance.ts";
import { isKnownFault, noteFailures, noteHandIn, noteSuccess } from "./streaks.ts";
import {
  AT_GATE,
  forgetSession,
  isReady,
  isRunning,
  labelled,
  move,
  readyTasks,
  stateOf,
  takeOver,
  useUpAttempt,
} from "./tasks.ts";

const RESTARTS_MAX = 5;

export const poolRules = {
  startPool(
    model,
    _,
    { workers = 1, attempts = 3, reviewsMax = 20, label, watch, verify, worktree, merge, reviewer, pr, budgetUsd },
  ) {
    const id = model.pools.length + 1;
    const pool = { id, state: "running", empties: 0, attempts, reviewsMax, label, watch, verify, worktree, merge };
    model.pools.push(
      Object.assign(pool, { reviewer, pr, size: workers, budgetUsd, costUsd: 0, runsAgent: budgetUsd !== undefined }),
    );
    hire(model, pool);
  },

  stopPool(model, _, { pool: id }) {
    const pool = model.pools[id - 1];
    if (pool.state === "running") pool.state = "stopped";
    stopWorkers(model, pool);
  },

  setPool(model, _, { pool: id, workers, budgetUsd }) {
    const pool = model.pools[id - 1];
    if (budgetUsd && !pool.runsAgent) return "bad_request";
    if (budgetUsd && budgetUsd <= pool.costUsd) return "conflict";
    if (budgetUsd !== undefined) pool.budgetUsd = budgetUsd ?? undefined;
    pool.size = workers ?? pool.size;
    if (workers && pool.state === "running") hire(model, pool);
  },

  spend(model, _, { by, costUsd }) {
    const { pool } = workerNamed(model, by);
    pool.costUsd += costUsd;
    if (!isSpent(pool)) return;
    if (pool.state === "running") pool.state = "halted";
    stopWorkers(model, pool);
  },

  pausePool(model, _, { pool: id }) {
    const pool = model.pools[id - 1];
    if (pool.state !== "running") return "conflict";
    pool.pausedUntil = Infinity;
  },

  resumePool(model, _, changes) {
    const pool = model.pools[changes.pool - 1];
    if (changes.budgetUsd === undefined && isSpent(pool)) return "conflict";
    const refusal = poolRules.setPool(model, _, changes);
    if (refusal) return refusal;
    // An agent's limit outlasts a pause of the pool's own, and is lifted only by resuming a pool that has none.
    if (pool.state === "running" && !pool.pausedUntil) pool.limitedUntil = undefined;
    if (pool.state !== "running") {
      for (const worker of liveWorkers(model, pool)) worker.isLeaving = true;
      Object.assign(pool, { state: "running", hasEnded: false, streak: undefined, empties: 0 });
    }
    if (pool.pausedUntil) Object.assign(pool, { pausedUntil: undefined, empties: 0 });
    hire(model, pool);
  },

  /** Gives the job, or "none". */
  take(model, _, { by }) {
    const worker = workerNamed(model, by);
    const { pool } = worker;
    if (worker.attempt) return "conflict";
    const task = offerFor(model, worker);
    if (task === "end" && pool.state === "running") pool.state = "finished";
    if (task === "leave") worker.isLeaving = true;
    if (typeof task === "string") return "none";
    move(task, "claim", "working", { holder: by, worker, isUsers: false, attempts: task.attempts + 1 });
    worker.attempt = { task };
    adoptGate(model, task, pool);
    if (task.gate?.hasCheckout) task.checkout = "live";
    const { verify, hasCheckout = false, hasReview = false } = task.gate ?? {};
    return { task: task.id, attempt: task.attempts, verify, hasCheckout, hasReview };
  },

  /** The keeper asks whether to commit the work, now that the command has ended. */
  askToHandIn: (_, task, { by, succeeded }) =>
    task.stage === "working" && task.holder === by && (succeeded || task.submission) ? "yes" : "no",

  settle(model, task, end) {
    const worker = workerNamed(model, end.by);
    const { pool, attempt } = worker;
    if (attempt?.task !== task) return "conflict";
    Object.assign(worker, { attempt: undefined, restarts: 0 });
    if (task.stage === "working") endAttempt(model, task, pool, end);
    else if (task.stage === "recalled" && task.isTaken) takeOver(task);
    else if (task.stage === "recalled" && !task.isGivenBack) move(task, "release", "open");
    else if (task.stage === "recalled") failAttempt(task, pool, { ...end, text: "given back" });
    if (!attempt.isRevoked && (task.stage === "done" || task.stage === "review")) noteSuccess(pool);
  },

  /** The worker's keeper ends, because its pool has no more for it. */
  workerExits(model, _, { worker }) {
    endWorker(model, workerNamed(model, worker), "stopped");
  },

  workerDies(model, _, { worker: name }) {
    const worker = workerNamed(model, name);
    if (worker.state === "up" && worker.restarts++ < RESTARTS_MAX) {
      Object.assign(worker, { state: "resting", attempt: undefined });
      return forgetSession(model, name);
    }
    endWorker(model, worker, worker.state === "up" ? "halted" : "stopped");
  },
};

/** The task that the worker would be given, or "wait", or "end" with its pool, or "leave" it. */
export function offerFor(model, worker) {
  const { pool } = worker;
  if (pool.state !== "running") return "end";
  if (worker.isLeaving || stayingWorkers(model, pool).length > pool.size) return "leave";
  if (
    pool.pausedUntil ||
    liveWorkers(model, pool).filter(({ attempt }) => attempt).length >= pool.size
  ) return "wait";
  const ready = readyTasks(model, pool.label).sort((a, b) =>
    a.priority - b.priority || chainOf(model, b) - chainOf(model, a)
  );
  const checking = model.tasks.filter(({ stage }) => stage === "checking");
  if (checking.some((task) => task.folder && task.worker === worker)) return "wait";
  if (pool.verify || pool.worktree) {
    const live = liveWorkers(model, pool).length;
    if (model.tasks.filter(({ stage }) => AT_GATE.includes(stage)).length >= live + pool.size) return "wait";
    const inReview = labelled(model, pool.label).filter(({ stage }) => stage === "review").length;
    const coming = checking.filter(({ then }) => then === "review").length;
    if (inReview + coming >= pool.reviewsMax && ready.length + coming > 0) return "wait";
  }
  if (ready.length === 0) return pool.watch || mayGetMore(model, pool) ? "wait" : "end";
  if (pool.limitedUntil) return "wait";
  const isContended = ({ returns }) => returns >= 2;
  const isTurnTaken = model.tasks.some((task) =>
    isContended(task) && (AT_GATE.includes(task.stage) || isRunning(model, task))
  );
  return ready.find((task) => task.checkout !== "due" && !(isContended(task) && isTurnTaken)) ?? "wait";
}

export function workerNamed(model, name) {
  return model.workers.find((worker) => worker.name === name);
}

/** How many tasks wait on this one, one behind another. */
function chainOf(model, { id }) {
  const waiting = model.tasks.filter(({ after, stage }) => after.includes(id) && !["done", "dropped"].includes(stage));
  return Math.max(0, ...waiting.map((task) => 1 + chainOf(model, task)));
}

function mayGetMore(model, pool) {
  const { tasks, workers } = model;
  if (workers.some((worker) => worker.pool === pool && worker.attempt)) return true;
  if (tasks.some((task) => AT_GATE.includes(task.stage) || (task.checkout === "due" && !isRunning(model, task)))) {
    return true;
  }
  const hasBlocked = labelled(model, pool.label).some((task) => stateOf(task) === "open" && !isReady(model, task));
  return hasBlocked &&
    tasks.some(({ id, holder, stage }) =>
      (/^(peer|worker)/.test(holder) || stage === "taken") && tasks.some(({ after }) => after.includes(id))
    );
}

function endAttempt(model, task, pool, end) {
  const { outcome, text, collected, retryAfterMs } = end;
  const { submission } = task;
  const hasCheckout = task.gate?.hasCheckout;
  if (outcome === "done" || (outcome === "failed" && submission && !hasCheckout)) {
    task.result ??= outcome === "done" ? text : "";
    if (!hasCheckout) return checkInPlace(model, task, "repository");
    noteHandIn(pool, collected.isEmpty && !submission?.noChange);
    return handIn(model, task, collected);
  }
  const isFailure = outcome === "failed" || outcome === "rejected";
  if (isFailure && !isKnownFault(pool, text)) return failAttempt(task, pool, end);
  if (outcome !== "interrupted") task.attempts = Math.max(0, task.attempts - 1);
  move(task, "release", "open");
  if (outcome === "unstartable" && pool.state === "running") pool.state = "halted";
  if (outcome === "unready" && pool.state === "running") pool.pausedUntil = Infinity;
  if (outcome === "limited" && pool.runsAgent) pool.limitedUntil = model.nowMs + retryAfterMs;
  else if (outcome === "limited") pool.pausedUntil ??= model.nowMs + retryAfterMs;
}

/** Work that was finished and then refused tells of a broken command only once the task has run out of attempts. */
function failAttempt(task, pool, { outcome, text }) {
  useUpAttempt(task, pool.attempts);
  if (outcome !== "rejected") noteFailures(pool, task, text, 1);
  else if (task.stage === "failed") noteFailures(pool, task, text, task.failures);
}

function liveWorkers(model, pool) {
  return model.workers.filter((worker) => worker.pool === pool && worker.state !== "ended");
}

function stayingWorkers(model, pool) {
  return liveWorkers(model, pool).filter(({ state, isLeaving }) => state !== "stopping" && !isLeaving);
}

function isSpent({ budgetUsd = Infinity, costUsd }) {
  return costUsd >= budgetUsd;
}

function hire(model, pool) {
  while (stayingWorkers(model, pool).length < pool.size) {
    const number = model.workers.filter((worker) => worker.pool === pool).length + 1;
    model.workers.push({ name: `worker-${pool.id}.${number}`, pool, state: "up", restarts: 0 });
  }
}

function stopWorkers(model, pool) {
  for (const worker of liveWorkers(model, pool)) {
    if (worker.state === "up") worker.state = "stopping";
    if (worker.state === "resting") endWorker(model, worker);
  }
}

/** @param lastState What becomes of a running pool that has no other worker. */
function endWorker(model, worker, lastState) {
  const { pool } = worker;
  Object.assign(worker, { state: "ended", attempt: undefined });
  forgetSession(model, worker.name);
  pool.hasEnded = model.workers.every((other) => other.pool !== pool || other.state === "ended");
  if (pool.hasEnded && pool.state === "running") pool.state = lastState;
}
