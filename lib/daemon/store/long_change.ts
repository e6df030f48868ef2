import { open } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { checkpointAside } from "./checkpoint.ts";
import { newLane } from "./lane.ts";
import { connectDatabase } from "./open.ts";
import type { Sliced } from "./slices.ts";
import type { Store } from "./store.ts";

/** How long the work runs before others have their turn. */
const SLICE_MS = 4;

/**
 * A change that may take too long for one turn. It is one transaction on a connection of its own, and runs in slices.
 * Between them the store serves reads, which see nothing of it until it commits. SQLite has one writer at a time, so
 * other changes wait for it.
 */
export class LongChange<Result> {
  /** @param isReadOnly The work writes nothing. It reads the store as it was at its start, and no change waits for it. */
  constructor(private readonly work: Sliced<Result>, readonly isReadOnly: boolean = false) {}

  /** The same work, and then `finish` in the same transaction. */
  followedBy<Next>(finish: (result: Result) => Next): LongChange<Next> {
    const { work } = this;
    return new LongChange(
      (function* () {
        return finish(yield* work);
      })(),
      this.isReadOnly,
    );
  }

  /** Call it inside a change, whose commit it waits for. It resolves once the work is durable. */
  async run(store: Store): Promise<Result> {
    const release = this.isReadOnly ? undefined : store.holdWrites();
    try {
      await outcomeOf(store);
      const lane = newLane(connectDatabase(store.path));
      try {
        lane.db.exec("PRAGMA wal_autocheckpoint = 0");
        let step: IteratorResult<void, Result>;
        while (!(step = store.inLane(lane, () => this.#slice())).done) await setImmediate();
        if (lane.hasWritten) await syncLog(store.path);
        await store.inLane(lane, () => {
          const outcome = outcomeOf(store);
          store.commit();
          return outcome;
        });
        if (lane.hasWritten) void checkpointAside(store);
        return step.value;
      } finally {
        lane.db.close();
      }
    } finally {
      release?.();
    }
  }

  #slice(): IteratorResult<void, Result> {
    const deadline = performance.now() + SLICE_MS;
    for (;;) {
      const step = this.work.next();
      if (step.done || performance.now() > deadline) return step;
    }
  }
}

function outcomeOf(store: Store): Promise<void> {
  return new Promise((resolve, reject) => store.onOutcome((failure) => failure ? reject(failure) : resolve()));
}

/** Syncs on another thread what the transaction has spilled into the log, which leaves little for its commit to sync. */
async function syncLog(store: string): Promise<void> {
  const log = await open(`${store}-wal`);
  await log.sync().finally(() => log.close());
}
