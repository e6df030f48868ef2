/**
 * From an install until the next shutdown, this release's commands talk to the daemon of the one before. Its workers
 * call them too, so what a worker needs goes on working, and whatever else fails names the upgrade's missing step.
 */
import type { TaskDetails } from "../protocol/ops/tasks.ts";
import { VERSION } from "../protocol/version.ts";

/** What the daemon of 0.1.0 leaves out of `task show`. */
export const DETAILS_OF_OLDER_DAEMON = {
  overlaps: [],
  runs: [],
  spent: { runs: 0, tokens: 0, costUsd: null, unpricedRuns: 0, timeMs: 0 },
} satisfies Partial<TaskDetails>;

/** What to tell the user of a daemon of this version, if it is older than this program. */
export function olderDaemonAdvice(version: string | undefined): string | undefined {
  // The first comparison spares the usual call the loading of a collator.
  if (!version || version === VERSION || version.localeCompare(VERSION, "en", { numeric: true }) > 0) return undefined;
  return `The running daemon is still roost ${version}. Run \`roost shutdown --keep-sessions\`, and the next command ` +
    `starts ${VERSION}`;
}
