import { delay } from "../../lib/platform/delay.ts";

/** Polls until `probe` gives something truthy, and returns that. The deadline only turns a hang into a failure. */
export async function until(what, probe, deadlineMs = 60_000) {
  const deadline = Date.now() + deadlineMs;
  for (let pauseMs = 2;; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}`);
    await delay(pauseMs);
  }
}
