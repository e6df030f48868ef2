import type { Reporter } from "../../client/reporter.ts";
import { writeRunFile } from "../../platform/run_files.ts";
import type { Meter } from "../../protocol/costs.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import type { Spending } from "./drivers/driver.ts";

/** Adds up what one process of an agent spends, and tells the daemon, both at once and in a file that outlives the keeper. */
export class Metering {
  readonly #meter: Meter;
  #isStarted = false;
  #isModelMetered = false;

  constructor(private readonly context: KeeperContext, private readonly reporter: Reporter, agent: string) {
    const nothing = { model: null, conversation: "", isLive: false, tokens: 0, costUsd: 0, totalUsd: null };
    this.#meter = { id: crypto.randomUUID(), agent, ...nothing };
  }

  get reading(): Readonly<Meter> {
    return this.#meter;
  }

  /** The agent has opened its conversation. */
  start(facts: Pick<Meter, "model" | "conversation" | "isLive">): void {
    Object.assign(this.#meter, facts);
    this.#isStarted = true;
    this.#tell();
  }

  add({ tokens, costUsd, model, totalUsd }: Spending): void {
    const meter = this.#meter;
    meter.tokens += Math.round(countable(tokens));
    meter.costUsd += countable(costUsd);
    meter.totalUsd = totalUsd ?? meter.totalUsd;
    // The name that comes with the first turn's tokens is the model's own, where the agent's may be only "default".
    if (model && !this.#isModelMetered) [meter.model, this.#isModelMetered] = [model, true];
    if (this.#isStarted) this.#tell();
  }

  #tell(): void {
    const { home, session } = this.context;
    try {
      writeRunFile(home, session, "meter", this.#meter);
    } catch {
      // A full disk must not end the agent, and the report still carries the reading.
    }
    this.reporter.metered({ ...this.#meter });
  }
}

/** A figure that is missing or senseless would spoil every total after it. */
function countable(figure: number | undefined): number {
  return Number.isFinite(figure) && figure! > 0 ? figure! : 0;
}
