import { Client } from "../../lib/client/client.ts";
import { inheritedIdentity } from "../../lib/client/identity.ts";
import { Home } from "../../lib/platform/home.ts";
import { identify } from "../../lib/platform/processes.ts";
import { RoostError } from "../../lib/protocol/errors.ts";
import type { ArgsOf, OpName, ResultOf } from "../../lib/protocol/ops/mod.ts";
import type { Delivery } from "../../lib/protocol/shapes.ts";
import { Random } from "../random.ts";
import { type Deed, Stage } from "../stage.ts";

export type Role = "racer" | "churner" | "victim" | "listener";

/** What the runner tells one agent, as its only argument. */
export interface Part {
  role: Role;
  name: string;
  stage: string;
  seed: number;
  takesMessages?: boolean;
  /** How long a task takes, at least. */
  workMs?: number;
  /** The id of a task, or the text of a delivery, that is not finished before the cue `killed`. */
  holdsOver?: number | string;
}

/** A session's command that speaks the agent protocol, and keeps its own account of what the daemon told it. */
export class Agent {
  readonly client: Client;
  readonly stage: Stage;
  readonly random: Random;
  readonly log: (deed: Deed) => void;
  readonly #session: { session: string; token: string };
  readonly #calls: [number, number][] = [];
  readonly #refusals: Record<string, number> = {};

  constructor(readonly part: Part) {
    const home = Home.current();
    const identity = inheritedIdentity(home);
    if (!identity) throw new Error("Only a stress run starts a stress agent. Run `roost stress`");
    this.#session = identity;
    this.stage = new Stage(part.stage);
    this.random = new Random(part.seed);
    this.log = this.stage.openLog(part.name);
    const hello = { agent: { name: "stress" }, capabilities: part.takesMessages ? ["messages"] : [] };
    this.client = new Client({ home, identity, hello, persistent: true, autostart: false });
    this.client.on("disconnect", (unanswered) => this.log({ what: "disconnect", unanswered }));
    this.log({ what: "start", process: identify(process.pid)! });
  }

  async report(state: "ready" | "working", summary?: string): Promise<void> {
    await this.client.call("report", { ...this.#session, state, summary });
  }

  /** A call that is timed. A refusal is counted and thrown. */
  async call<Name extends OpName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    const [startedAt, from] = [Date.now(), performance.now()];
    try {
      return await this.client.call(name, args);
    } catch (error) {
      if (error instanceof RoostError) this.#refusals[error.code] = (this.#refusals[error.code] ?? 0) + 1;
      throw error;
    } finally {
      this.#calls.push([startedAt, Math.round((performance.now() - from) * 100) / 100]);
    }
  }

  /** Finishes a task with a result that names this agent. */
  async finish(task: number): Promise<void> {
    await this.call("task.done", { id: task, result: this.part.name });
    this.log({ what: "done", task });
  }

  logDelivery({ kind, task, text, fromUser }: Delivery): void {
    this.log({ what: "delivery", kind, task, text, fromUser });
  }

  logTally(): void {
    this.log({ what: "tally", calls: this.#calls, refusals: this.#refusals });
  }
}
