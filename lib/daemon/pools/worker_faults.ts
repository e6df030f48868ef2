import type { SessionRow } from "../fleet/session_row.ts";
import type { Store } from "../store/store.ts";

/**
 * Why the daemon could not serve a worker, which then asks again and again and would look idle. The faults are kept in
 * memory, since the store is the likeliest cause.
 */
export class WorkerFaults {
  readonly #messages = new Map<string, string>();

  constructor(private readonly store: Store) {}

  of({ id }: SessionRow): string | undefined {
    return this.#messages.get(id);
  }

  /** Runs the rule of a worker's request, and notes whether it and its commit went well. */
  watch<Result>({ id }: SessionRow, rule: () => Result): Result {
    try {
      const result = rule();
      this.store.onOutcome((failure) => failure ? this.#messages.set(id, failure.message) : this.#messages.delete(id));
      return result;
    } catch (error) {
      const fault = this.store.explain(error);
      if (fault.code === "internal") this.#messages.set(id, fault.message);
      throw fault;
    }
  }
}
