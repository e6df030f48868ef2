import { open } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { checkpoint, checkpointAside } from "./checkpoint.ts";
import { type Lane, newLane } from "./lane.ts";
import { connectDatabase } from "./open.ts";
import type { Sliced } from "./slices.ts";
import type { Store } from "./store.ts";

/** How long the work runs before others have their turn. */
const SLICE_MS = 4;
/** Work of fewer slices than this writes too little to fill the log. */
const LONG_SLICES = 5;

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
      const lane = takeLane(store);
      let result: Result;
      try {
        result = await this.#runIn(lane, store);
      } catch (error) {
        abandon(lane, store, error);
        throw error;
      }
      if (lane.hasWritten) void checkpointAside(store);
      keepAsSpare(lane, store);
      return result;
    } finally {
      release?.();
    }
  }

  async #runIn(lane: Lane, store: Store): Promise<Result> {
    let step: IteratorResult<void, Result>;
    let slices = 0;
    while (!(step = store.inLane(lane, () => this.#slice())).done) {
      // Only a log that has been copied can be cut, and once this change has filled the disk there is no room to copy it.
      if (++slices === LONG_SLICES && !this.isReadOnly) checkpoint(store, "PASSIVE");
      await setImmediate();
    }
    if (lane.hasWritten && slices >= LONG_SLICES) await syncLog(store.path);
    await store.inLane(lane, () => {
      const outcome = outcomeOf(store);
      store.commit();
      return outcome;
    });
    return step.value;
  }

  #slice(): IteratorResult<void, Result> {
    const deadline = performance.now() + SLICE_MS;
    for (;;) {
      const step = this.work.next();
      if (step.done || performance.now() > deadline) return step;
    }
  }
}

function takeLane(store: Store): Lane {
  const spare = store.spareLane;
  store.spareLane = undefined;
  if (spare) return spare;
  // A new connection would open whatever has the store's name now, together with the old store's log.
  if (!store.isInPlace()) throw new Error(`${store.path} was deleted or replaced`);
  const lane = newLane(connectDatabase(store.path));
  lane.db.exec("PRAGMA wal_autocheckpoint = 0");
  return lane;
}

function keepAsSpare(lane: Lane, store: Store): void {
  if (store.spareLane || store.isClosed) return lane.db.close();
  lane.db.exec("PRAGMA shrink_memory");
  store.spareLane = lane;
}

/** Tells whoever still waits for the lane's transaction that it is lost, and gives back the disk that it took. */
function abandon(lane: Lane, store: Store, error: unknown): void {
  if (lane.db.isTransaction) lane.db.exec("ROLLBACK");
  lane.db.close();
  if (store.isClosed) return;
  for (const listener of lane.listeners) listener(store.explain(error));
  if (lane.hasWritten) checkpoint(store, "TRUNCATE");
}

function outcomeOf(store: Store): Promise<void> {
  return new Promise((resolve, reject) => store.onOutcome((failure) => failure ? reject(failure) : resolve()));
}

/** Syncs on another thread what the transaction has spilled into the log, which leaves little for its commit to sync. */
async function syncLog(store: string): Promise<void> {
  const log = await open(`${store}-wal`);
  await log.sync().finally(() => log.close());
}
