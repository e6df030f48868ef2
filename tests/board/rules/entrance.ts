/** The model's rules for which gate a task meets, and where its work goes from its holder. */
import { move, sendToGate } from "./tasks.ts";

/** The newest live pool that has a verify command and would take the task. */
export function coveringPool(model, task) {
  return model.pools.findLast(({ hasEnded, verify, label }) =>
    !hasEnded && verify && (!label || task.labels.includes(label))
  );
}

/** What the pool does not give stays as it was, except that only a pool with `merge` does without review. */
export function adoptGate(model, task, pool) {
  const verify = pool.verify ?? coveringPool(model, task)?.verify ?? task.gate?.verify;
  const hasCheckout = Boolean(pool.worktree || task.gate?.hasCheckout);
  const reviewer = hasCheckout && (pool.reviewer ?? task.gate?.reviewer);
  const isPull = pool.pr || (task.gate?.isPull && (task.checkout !== "none" || !pool.worktree));
  if (verify || hasCheckout) {
    task.gate = { pool, verify, reviewer, isPull, hasCheckout, hasReview: hasCheckout && !pool.merge && !isPull };
  }
}

const whyChecked = (task) => task.submission ? "check" : "submit";

/** Work that is not in the task's checkout has nothing to land. */
export function checkInPlace(model, task, folder) {
  if (task.gate?.verify) sendToGate(model, task, whyChecked(task), "checking", { folder, then: "done" });
  else move(task, "done", "done");
}

/** Work that has been committed in the task's checkout. */
export function handIn(model, task, { tip, isEmpty, concern }) {
  const { verify, hasReview, reviewer } = task.gate;
  task.tip = tip;
  if (isEmpty && !task.submission?.noChange) return move(task, "review", "review");
  const then = concern ? "review" : isEmpty ? "done" : hasReview ? "review" : "queue";
  if (reviewer) sendToGate(model, task, whyChecked(task), "checking", { then });
  else if (then === "queue") sendToGate(model, task, "queue", "queued");
  else if (verify) sendToGate(model, task, whyChecked(task), "checking", { then });
  else move(task, then, then);
}
