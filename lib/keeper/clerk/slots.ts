import { onAbort } from "../../platform/on_abort.ts";

export interface Claim {
  rank: number;
  /** Whether no other slot may be in use at the same time. It is asked when the claim's turn comes. */
  needsAll?(): boolean;
}

interface Waiter extends Claim {
  give(slot: number): void;
}

/** Numbered places for checks, so that only so many run at once. The waiter with the lowest rank goes first. */
export class Slots {
  readonly #taken = new Set<number>();
  #waiters: Waiter[] = [];
  #max = 1;
  #isAllTaken = false;

  get max(): number {
    return this.#max;
  }

  set max(max: number) {
    this.#max = max;
    this.#serve();
  }

  /** Runs `use` with the lowest free slot, once there is one. */
  async with<Result>(claim: Claim, signal: AbortSignal, use: (slot: number) => Promise<Result>): Promise<Result> {
    const { promise, resolve: give, reject } = Promise.withResolvers<number>();
    const waiter = { ...claim, give };
    this.#waiters = [...this.#waiters, waiter].sort((a, b) => a.rank - b.rank);
    const stopListening = onAbort(signal, () => {
      this.#waiters = this.#waiters.filter((other) => other !== waiter);
      reject(signal.reason);
      this.#serve();
    });
    this.#serve();
    const slot = await promise.finally(stopListening);
    try {
      return await use(slot);
    } finally {
      this.#taken.delete(slot);
      this.#isAllTaken = false;
      this.#serve();
    }
  }

  #serve(): void {
    while (this.#waiters.length > 0 && this.#taken.size < this.#max && !this.#isAllTaken) {
      const needsAll = this.#waiters[0]!.needsAll?.() ?? false;
      if (needsAll && this.#taken.size > 0) return;
      this.#isAllTaken = needsAll;
      let slot = 0;
      while (this.#taken.has(slot)) slot++;
      this.#taken.add(slot);
      this.#waiters.shift()!.give(slot);
    }
  }
}
