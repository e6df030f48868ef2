/** The longest delay that timers take; a longer one would fire at once. */
const TIMER_MAX_MS = 2 ** 31 - 1;

/** Like `setTimeout`, for a delay of any length. Returns the function that cancels it. */
export function later(ms: number, action: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const arm = (leftMs: number): void => {
    timer = leftMs > TIMER_MAX_MS
      ? setTimeout(() => arm(leftMs - TIMER_MAX_MS), TIMER_MAX_MS)
      : setTimeout(action, leftMs);
  };
  arm(ms);
  return () => clearTimeout(timer);
}

export function delay(ms: number): Promise<void> {
  return new Promise((resolve) => later(ms, resolve));
}

/** The promise's value, or undefined once `ms` have passed. */
export function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = later(ms, () => resolve(undefined));
    promise.then(resolve, reject).finally(cancel);
  });
}
