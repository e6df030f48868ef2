import type { RoostError } from "../../protocol/errors.ts";

/**
 * A handler's "not yet". The request is parked and run again, from the start, whenever one of the topics is signalled.
 * What the handler wrote before returning this is kept, so it must be safe to repeat.
 */
export class Wait<Result> {
  readonly topics: string[];
  readonly waitMs: number;
  /** The answer, or the refusal, if the time runs out or the client half-closes. */
  readonly empty: Result | RoostError;
  /** Waits with the same queue want the same thing. They are served in turn, and once one finds nothing the rest are spared. */
  readonly queue: string | undefined;

  constructor(terms: { topics: string[]; waitMs: number | undefined; empty: Result | RoostError; queue?: string }) {
    this.topics = terms.topics;
    this.waitMs = terms.waitMs ?? 0;
    this.empty = terms.empty;
    this.queue = terms.queue;
  }
}
