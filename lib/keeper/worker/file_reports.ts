import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../client/client.ts";
import type { Workshop } from "../../git/checkout_ops.ts";

/** The pause between two looks grows from the first figure to the second. */
const PAUSE_FIRST_MS = 2000;
const PAUSE_MAX_MS = 10_000;
/** In a large repository, the pause is at least this many times what a look took. */
const PAUSE_FACTOR = 30;

/** Keeps the daemon told of the files that a worker has changed. Gives the function that stops it. */
export function reportChangedFiles(client: Client, task: number, workshop: Workshop): () => Promise<void> {
  const stop = new AbortController();
  const { signal } = stop;
  let looking: Promise<string[] | undefined> | undefined;
  (async () => {
    for (let [told, pauseMs] = ["[]", PAUSE_FIRST_MS];;) {
      await sleep(pauseMs, undefined, { signal });
      const startedAt = performance.now();
      // The worker's own git may be in the middle of something.
      const files = await (looking = workshop.call("changedFilesOf").catch(() => undefined));
      pauseMs = Math.max(Math.min(pauseMs * 1.2, PAUSE_MAX_MS), PAUSE_FACTOR * (performance.now() - startedAt));
      if (!files || JSON.stringify(files) === told || signal.aborted) continue;
      told = JSON.stringify(files);
      await client.call("work-files", { task, files });
    }
  })().catch(() => {});
  return async () => {
    stop.abort();
    await looking;
  };
}
