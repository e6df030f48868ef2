/** The model's rules for a command that fails, or changes nothing, for one task after another. */
import { move } from "./tasks.ts";

const ALIKE_MAX = 5;

/** Whether the pool has stopped over failures with this text. */
export function isKnownFault({ streak }, text) {
  return streak?.text === text && streak.counts.size >= ALIKE_MAX;
}

export function noteFailures(pool, task, text, count) {
  if (isKnownFault(pool, text)) return giveBack(task, count);
  if (pool.state !== "running") return;
  if (pool.streak?.text !== text) pool.streak = { text, counts: new Map() };
  const { counts } = pool.streak;
  counts.set(task, (counts.get(task) ?? 0) + count);
  if (counts.size < ALIKE_MAX) return;
  counts.forEach((count, task) => giveBack(task, count));
  pool.state = "halted";
}

export function noteSuccess(pool) {
  if (pool.state === "running") pool.streak = undefined;
}

export function noteHandIn(pool, isSuspect) {
  pool.empties = isSuspect ? pool.empties + 1 : 0;
  if (pool.empties >= ALIKE_MAX) pool.pausedUntil = Infinity;
}

function giveBack(task, count) {
  const given = Math.min(count, task.failures);
  if (given === 0 || task.stage === "done" || task.stage === "dropped") return;
  task.failures -= given;
  task.attempts = Math.max(0, task.attempts - given);
  if (task.stage === "failed") move(task, "refund", "open");
  else task.history.push("refund");
}
