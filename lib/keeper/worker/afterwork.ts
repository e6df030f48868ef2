import { setImmediate } from "node:timers/promises";

/** What an attempt leaves to do that its task need not wait for. It is done while the task is at the gate. */
export class Afterwork {
  #done: Promise<void> = Promise.resolve();

  /** The chore's failure changes nothing. */
  add(chore: () => Promise<void>): void {
    // The daemon is told of the attempt's end first.
    this.#done = this.#done.then(() => setImmediate()).then(chore).catch(() => {});
  }

  /** Await it before the worker ends, and before its next command runs: the sweep after that would end a chore's git. */
  get done(): Promise<void> {
    return this.#done;
  }
}
