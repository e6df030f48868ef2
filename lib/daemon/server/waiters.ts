import { later } from "../../platform/delay.ts";
import { RoostError } from "../../protocol/errors.ts";
import { WAITERS_MAX, WAITERS_MAX_PER_CONNECTION } from "../../protocol/limits.ts";
import type { Wait } from "./wait.ts";

/** Runs a parked request again. Returns the wait if it still has to; `isLastTry` makes it answer regardless. */
export type Retry = (isLastTry: boolean) => Wait<unknown> | undefined;

interface Waiter {
  owner: object;
  topics: string[];
  queue: unknown;
  retry: Retry;
  cancelTimer(): void;
  onRemoved(): void;
}

/** The parked requests, by topic and by connection. */
export class Waiters {
  readonly #byTopic = new Map<string, Map<unknown, Set<Waiter>>>();
  readonly #byOwner = new Map<object, Set<Waiter>>();
  #count = 0;

  get count(): number {
    return this.#count;
  }

  /** The refusal for one more wait of this owner's, if there is no room for it. */
  refusalFor(owner: object): RoostError | undefined {
    const isOwnFault = (this.#byOwner.get(owner)?.size ?? 0) >= WAITERS_MAX_PER_CONNECTION;
    if (!isOwnFault && this.#count < WAITERS_MAX) return undefined;
    const limit = isOwnFault ? `${WAITERS_MAX_PER_CONNECTION} on one connection` : `${WAITERS_MAX} in all`;
    return new RoostError("limit", `Too many requests are waiting: the limit is ${limit}`);
  }

  /** Returns the function that ends the wait early. */
  park(owner: object, { topics, queue, waitMs }: Wait<unknown>, retry: Retry, onRemoved: () => void): () => void {
    const cancelTimer = waitMs === Infinity ? (): void => {} : later(waitMs, () => this.#finish(waiter));
    const waiter: Waiter = { owner, topics, queue: queue ?? retry, retry, cancelTimer, onRemoved };
    getOrAdd(this.#byOwner, owner, () => new Set()).add(waiter);
    this.#count++;
    this.#listen(waiter);
    return () => this.#finish(waiter);
  }

  wake(topic: string): void {
    const queues = this.#byTopic.get(topic);
    if (!queues) return;
    for (const queue of [...queues.values()]) {
      for (const waiter of queue) {
        const wait = waiter.retry(false);
        if (!wait) this.#remove(waiter);
        else {
          if (String(wait.topics) !== String(waiter.topics)) this.#move(waiter, wait.topics);
          break;
        }
      }
    }
  }

  /** Answers the owner's waits as if their time had run out. */
  finishAll(owner: object): void {
    for (const waiter of this.#byOwner.get(owner) ?? []) this.#finish(waiter);
  }

  /** Forgets the waits of an owner that has gone. */
  dropAll(owner: object): void {
    for (const waiter of this.#byOwner.get(owner) ?? []) this.#remove(waiter);
  }

  #finish(waiter: Waiter): void {
    if (this.#byOwner.get(waiter.owner)?.has(waiter)) waiter.retry(true);
    this.#remove(waiter);
  }

  #remove(waiter: Waiter): void {
    const owned = this.#byOwner.get(waiter.owner);
    if (!owned?.delete(waiter)) return;
    if (owned.size === 0) this.#byOwner.delete(waiter.owner);
    this.#count--;
    this.#move(waiter, []);
    waiter.cancelTimer();
    waiter.onRemoved();
  }

  #move(waiter: Waiter, topics: string[]): void {
    for (const topic of waiter.topics) {
      const queues = this.#byTopic.get(topic);
      const queue = queues?.get(waiter.queue);
      if (queue?.delete(waiter) && queue.size === 0) queues!.delete(waiter.queue);
      if (queues?.size === 0) this.#byTopic.delete(topic);
    }
    waiter.topics = topics;
    this.#listen(waiter);
  }

  #listen(waiter: Waiter): void {
    for (const topic of waiter.topics) {
      getOrAdd(getOrAdd(this.#byTopic, topic, () => new Map()), waiter.queue, () => new Set()).add(waiter);
    }
  }
}

function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  if (!map.has(key)) map.set(key, create());
  return map.get(key)!;
}
