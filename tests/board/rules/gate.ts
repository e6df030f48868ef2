/** The model's rules for review, and for what the clerk reports. */
import { handIn } from "./entrance.ts";
import { forceDone } from "./holders.ts";
import { noteFailures, noteSuccess } from "./streaks.ts";
import { AT_GATE, giveSay, giveUp, move, sendToGate, useUpAttempt } from "./tasks.ts";

const IN_QUEUE = ["queued", "landing"];

/** The verdicts that each stage takes. */
export const VERDICTS = {
  collecting: ["collected", "rejected", "obstructed"],
  checking: ["passed", "rejected", "obstructed", "unready"],
  queued: ["land", "landed", "published", "overtaken", "conflict", "clash", "rejected", "obstructed", "unready"],
  landing: ["land", "landed", "published", "overtaken", "conflict", "clash", "rejected", "obstructed", "unready"],
};

export const gateRules = {
  /** @param byHand A commit that the user has made in the checkout. @param commit What the user has read. */
  merge(model, task, { byHand, commit }) {
    if (task.stage !== "review" && !IN_QUEUE.includes(task.stage)) return "conflict";
    const tip = (task.stage === "review" && byHand) || task.tip;
    if (commit && commit !== tip) return "conflict";
    if (task.stage === "review") giveSay(task);
    if (task.stage === "review") sendToGate(model, task, "queue", "queued", { tip, isUsers: false });
  },

  /** The user reads the change of a task in review. */
  diff(_, task, { byHand }) {
    task.tip = byHand ?? task.tip;
  },

  back(_, task) {
    if (task.stage !== "review") return "conflict";
    task.history.push("note");
    giveSay(task);
    move(task, "back", "open", { failures: 0, rejections: 0 });
  },

  verdict(model, task, { turn, ...verdict }) {
    if (turn !== task.turn || !VERDICTS[task.stage]?.includes(verdict.kind)) return "ignored";
    const isBlocked = task.after.some((id) => model.tasks[id - 1].stage !== "done");
    if (isBlocked && task.stage === "queued" && ["land", "landed", "obstructed"].includes(verdict.kind)) {
      if (task.pull?.standing === "open") task.pull.standing = "stuck";
      if (task.pull) move(task, "review", "review");
      else putAside(task);
      return "ignored";
    }
    if (verdict.kind === "obstructed" && task.pull?.standing === "open") task.pull.standing = "stuck";
    ON_VERDICT[verdict.kind](model, task, verdict);
    // What another holder hands in says nothing of a pool's command.
    if (!task.worker) return;
    const { kind, text } = verdict;
    if (["passed", "published", "landed"].includes(kind)) noteSuccess(task.gate.pool);
    if (kind === "rejected" && task.stage === "failed") noteFailures(task.gate.pool, task, text, task.failures);
  },

  pullNews(model, task, { kind }) {
    const { pull, stage } = task;
    const isWaiting = stage === "review" && pull.tip === task.tip;
    if (AT_GATE.includes(stage) || (!isWaiting && (kind === "feedback" || kind === "ready"))) return "ignored";
    if (kind === "ready") {
      pull.standing = "open";
      return sendToGate(model, task, "queue", "queued");
    }
    if (kind === "merged") {
      task.pull = undefined;
      return forceDone(model, task, {});
    }
    if (kind === "feedback") task.history.push("note");
    if (kind === "feedback" && pull.rounds++ < 3 && pull.standing === "open") return move(task, "retry", "open");
    pull.standing = kind === "closed" ? kind : "stuck";
    if (isWaiting) move(task, "review", "review");
  },

  tidied(_, task, { isKept }) {
    if (task.checkout === "due" && !isKept) task.pull = undefined;
    if (task.checkout === "due") task.checkout = isKept ? "kept" : "none";
  },

  clean(model) {
    for (const task of model.tasks) {
      if (task.checkout === "kept" && ["done", "dropped"].includes(task.stage)) task.checkout = "due";
    }
  },

  /** A new clerk carries on where the last one stopped. */
  clerkDies() {},

  /** A clerk that has been idle for a while ends, and the next work starts another. */
  clerkExits() {},
};

const ON_VERDICT = {
  collected: handIn,
  passed(model, task, { opinion }) {
    if (opinion === "rejected") task.rejections = (task.rejections ?? 0) + 1;
    if (task.gate.reviewer && !task.folder && opinion !== "approved") {
      return opinion === "rejected" && task.rejections < 3 && !task.isUsers
        ? move(task, "retry", "open")
        : move(task, "review", "review");
    }
    if (task.then === "queue") sendToGate(model, task, "queue", "queued");
    else move(task, task.then, task.then);
  },
  rejected: (_, task) => returnToUser(task) || useUpAttempt(task, task.gate.pool.attempts),
  // Only a change that has been committed can wait in review.
  obstructed: (_, task) =>
    task.stage === "collecting" || task.folder ? returnToUser(task) || giveUp(task) : move(task, "review", "review"),
  unready(_, task) {
    putAside(task);
    if (task.gate.pool.state === "running") task.gate.pool.pausedUntil = Infinity;
  },
  conflict: sendBack,
  clash: sendBack,
  land: (_, task) => task.stage = "landing",
  overtaken: (_, task) => task.stage = "queued",
  published(_, task, { tip }) {
    if (task.gate.isPull) task.pull = { standing: "open", rounds: 0, ...task.pull, tip };
    move(task, "review", "review", { returns: 0, isUsers: false });
  },
  landed: (_, task) => move(task, "done", "done", { returns: 0, pull: undefined }),
};

/** Work that cannot go on, through no fault of its own, keeps its attempts. */
function putAside(task) {
  if (IN_QUEUE.includes(task.stage) && task.gate.hasReview) move(task, "review", "review");
  else if (!returnToUser(task)) move(task, "release", "open", { attempts: Math.max(0, task.attempts - 1) });
}

/** It uses up an attempt only if the base has not moved since the task was last sent back. */
function sendBack(_, task, { onto }) {
  if (task.isUsers) returnToUser(task);
  else if (onto === task.returnedAt) useUpAttempt(task, task.gate.pool.attempts);
  else move(task, "retry", "open");
  Object.assign(task, { returns: task.returns + 1, returnedAt: onto });
}

/** What the user has submitted is theirs again if it does not pass. Tells whether it was. */
function returnToUser(task) {
  if (task.isUsers) move(task, "retry", "taken", { holder: "user" });
  return task.isUsers;
}
