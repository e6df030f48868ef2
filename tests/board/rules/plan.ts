/** The model's rules for what is on the board: adding, editing, approving, dropping, reopening and importing. */
import { giveUp, isRunning, move, stateOf, stopWorker } from "./tasks.ts";

export const planRules = {
  add(model, _, { by, priority = 2, after = [], labels = [] }) {
    if (after.some((id) => !model.tasks[id - 1])) return "not_found";
    model.tasks.push({
      id: model.tasks.length + 1,
      stage: by === "concierge" ? "proposed" : "open",
      priority,
      after,
      labels,
      holder: null,
      offeredTo: null,
      attempts: 0,
      failures: 0,
      result: null,
      gate: null,
      checkout: "none",
      returns: 0,
      history: ["add"],
    });
  },

  /** Adds a task by importing a Markdown file of one item. `box` is what that file said when it was last taken up. */
  addFromFile(model) {
    planRules.add(model, undefined, {});
    model.tasks.at(-1).box = "open";
  },

  edit(model, task, { priority, after, labels }) {
    const reaches = (id) => id === task.id || model.tasks[id - 1].after.some(reaches);
    if (after.some((id) => !model.tasks[id - 1])) return "not_found";
    if (after.some(reaches)) return "bad_request";
    Object.assign(task, { priority, after, labels }).history.push("edit");
  },

  note(_, task) {
    task.history.push("note");
  },

  approve: (_, task) => task.stage === "proposed" ? move(task, "approve", "open") : "conflict",

  drop(model, task, { by }) {
    if (["done", "dropped", "landing"].includes(task.stage)) return "conflict";
    if (by === "concierge" && task.stage !== "proposed") return "proposed";
    stopWorker(model, task);
    move(task, "drop", "dropped");
  },

  reopen(model, task) {
    if (!["done", "failed", "dropped"].includes(task.stage) || isRunning(model, task)) return "conflict";
    move(task, "reopen", "open", { failures: 0, rejections: 0, isReopenedByHand: true });
  },

  /** Imports a fresh export of the task, with its state edited. */
  setState(model, task, { state }) {
    if (state === stateOf(task) || isInProgress(model, task, state)) return;
    if (state === "open") move(task, "reopen", "open", { failures: 0, rejections: 0, isReopenedByHand: false });
    else if (state === "failed") giveUp(task);
    else move(task, state === "done" ? "done" : "drop", state);
  },

  /** Imports the task's Markdown file again, with its box ticked, crossed out or empty. */
  tick(model, task, { state }) {
    const isChangedOnlyInFile = state !== task.box && stateOf(task) === task.box;
    const isOldTick = state === "done" && task.isReopenedByHand && task.history.includes("done");
    if (isChangedOnlyInFile && task.stage !== "done" && !isOldTick) planRules.setState(model, task, { state });
    if (stateOf(task) === state) task.box = state;
  },
};

function isInProgress(model, task, state) {
  if (["claimed", "review"].includes(stateOf(task)) || isRunning(model, task)) return true;
  return state === "done" && task.checkout !== "none";
}
