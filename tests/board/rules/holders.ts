/** The model's rules for those who hold tasks: claims, leases, offers, and the holder's done, fail and release. */
import { adoptGate, checkInPlace, coveringPool } from "./entrance.ts";
import {
  blockedBy,
  forgetSession,
  giveUp,
  isReady,
  isRunning,
  move,
  readyTasks,
  sendToGate,
  stateOf,
  stopWorker,
  takeOver,
} from "./tasks.ts";

export const holderRules = {
  claim(model, task, { by, leaseMs }) {
    if (by.startsWith("worker")) return task.holder === by && task.stage === "working" ? "ok" : "conflict";
    if (task.holder !== by || by === "user") {
      if (stateOf(task) !== "open") return "conflict";
      if (!isReady(model, task)) return "blocked";
      move(task, "claim", "held", { holder: by, attempts: task.attempts + 1 });
    }
    task.leaseMs = leaseMs ?? task.leaseMs;
    task.leaseUntil = model.nowMs + task.leaseMs;
  },

  next(model, _, operation) {
    const [best] = readyTasks(model, operation.label);
    if (best) holderRules.claim(model, best, operation);
  },

  done(model, task, operation) {
    const { by, force, next } = operation;
    const refusal = force && by === "user" ? forceDone(model, task, operation) : sayDone(model, task, operation);
    if (!refusal && next) holderRules.next(model, undefined, { by });
    return refusal;
  },

  fail: (_, task, { by }) => holds(by, task) ? giveUp(task) : "conflict",

  release(model, task, { by }) {
    const mayReleaseAny = by === "user" || by === "concierge";
    if (!(mayReleaseAny ? stateOf(task) === "claimed" : holds(by, task)) || task.stage === "landing") return "conflict";
    if (by === "concierge") return "proposed";
    if (task.stage === "recalled") return void (task.isTaken = false);
    if (task.stage !== "working") return move(task, "release", "open");
    stopWorker(model, task);
    move(task, "revoke", "recalled", { holder: task.holder, isGivenBack: by === task.holder, isTaken: false });
  },

  takeOver(model, task) {
    if (["done", "dropped", "landing"].includes(task.stage)) return "conflict";
    if (task.stage === "taken" || (task.stage === "recalled" && task.isTaken)) return;
    if (!["working", "recalled"].includes(task.stage)) return isRunning(model, task) ? "conflict" : takeOver(task);
    stopWorker(model, task);
    move(task, "revoke", "recalled", { holder: task.holder, isGivenBack: false, isTaken: true });
  },

  submit(model, task, { result = task.result, noChange }) {
    return task.stage === "taken" ? sayDone(model, task, { by: "user", result, noChange }) : "conflict";
  },

  assign(_, task, { peer }) {
    if (task.stage !== "open") return task.stage === "proposed" ? "blocked" : "conflict";
    if (task.offeredTo !== peer) move(task, "assign", "open", { offeredTo: peer });
  },

  join(model) {
    model.peers.push({ name: `peer-${model.peers.length + 1}`, isLive: true });
  },

  leave(model, _, { peer }) {
    model.peers.find(({ name }) => name === peer).isLive = false;
    forgetSession(model, peer);
  },

  /** A session keeps what it holds under any name. */
  rename() {},

  pass(model, _, { ms }) {
    model.nowMs += ms;
    for (const task of model.tasks) if (task.leaseMs && task.leaseUntil <= model.nowMs) move(task, "release", "open");
    for (const pool of model.pools) if (pool.pausedUntil <= model.nowMs) pool.pausedUntil = undefined;
    for (const pool of model.pools) if (pool.limitedUntil <= model.nowMs) pool.limitedUntil = undefined;
    for (const worker of model.workers) if (worker.state === "resting") worker.state = "up";
  },
};

function holds(who, task) {
  return task.holder === who && task.stage !== "recalled";
}

export function forceDone(model, task, { result }) {
  if (task.stage === "done") return;
  if (task.stage === "landing") return "conflict";
  stopWorker(model, task);
  move(task, "done", "done", { result: result ?? task.result });
}

/** @param where The holder's folder: "repository", "clone", "checkout", or one outside the repository. */
function sayDone(model, task, { by, result = null, noChange = false, where = "repository" }) {
  if (by === "user" && stateOf(task) === "open") {
    if (!isReady(model, task)) return "blocked";
  } else if (!holds(by, task)) return "conflict";
  const isTaken = task.stage === "taken";
  if (isTaken && blockedBy(model, task).length > 0) return "blocked";
  const isInCheckout = isTaken ? task.checkout !== "none" : where === "checkout" && task.stage !== "working";
  if (isInCheckout && task.checkout === "due") return "conflict";
  task.result = result;
  const submission = { noChange };
  if (task.stage === "working") {
    return task.gate ? move(task, "submit", "working", { holder: by, submission }) : move(task, "done", "done");
  }
  const pool = coveringPool(model, task);
  if (pool) adoptGate(model, task, pool);
  Object.assign(task, { worker: undefined, isUsers: isTaken });
  if (!isInCheckout) return checkInPlace(model, task, where === "clone" ? "clone" : "repository");
  sendToGate(model, task, "submit", "collecting", { submission, checkout: "live" });
}
