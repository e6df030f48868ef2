import { gateRules } from "./rules/gate.ts";
import { holderRules } from "./rules/holders.ts";
import { planRules } from "./rules/plan.ts";
import { poolRules } from "./rules/pools.ts";

const RULES = { ...planRules, ...holderRules, ...poolRules, ...gateRules };

/**
 * The life cycle's rules written again from the docs, as plainly as possible and with nothing from lib/.
 *
 * An operation is `{do, by, ...arguments}`. `by` is "user", "as:NAME", "peer-N", "worker-POOL.N", "concierge" or
 * "clerk", and "world" for what nobody asks for, such as the passing of time.
 */
export class Model {
  tasks = [];
  pools = [];
  workers = [];
  peers = [];
  /** Every passage through the gate so far, as the id of its task. A turn is a place in this list, from 1. */
  turns = [];
  nowMs = 0;

  /** Returns "ok", the refusal's code, or what the rule has to tell. */
  apply(operation) {
    const task = this.tasks[operation.id - 1];
    if ("id" in operation && !task) return "not_found";
    return RULES[operation.do](this, task, operation) ?? "ok";
  }
}
