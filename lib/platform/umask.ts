/** Calls `start` under another umask, which a process that it spawns before its first `await` inherits. */
export function withUmask<Result>(mask: number | undefined, start: () => Result): Result {
  if (mask === undefined) return start();
  const own = process.umask(mask);
  try {
    return start();
  } finally {
    process.umask(own);
  }
}
