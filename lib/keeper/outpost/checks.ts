import type { Environment } from "../../platform/environment.ts";
import { type Home, makePrivateFolder } from "../../platform/home.ts";
import { endTree } from "../../platform/process_tree.ts";
import type { Rpc } from "../../platform/rpc.ts";
import type { Ticket } from "../../protocol/gate.ts";
import type { Failure } from "../checks/run_step.ts";
import { taskVariables } from "../checks/site.ts";
import { Checker } from "../clerk/checker.ts";
import { Turns } from "../clerk/turns.ts";
import { LogShipper } from "../link/log_shipper.ts";
import type { CheckOrder, EnvoyForOutpost } from "../link/procedures.ts";
import { isConfinedHere, workHere } from "./local_terms.ts";
import type { Mirrors } from "./mirrors.ts";
import { requireRoom } from "./room.ts";

/** Ends the checks of an outpost that was killed, whose checkouts the next one is about to use. */
export function endStrayChecks(home: Home): Promise<void> {
  return endTree({ roots: [], mark: `ROOST_TASK_CHECKS_OF=${home.folder}` }, 0);
}

/** Checks commits for the user's clerks, as a clerk does on their own machine. A check ends with its link, and is asked for again. */
export class Checks {
  readonly #running = new Map<string, { abort: AbortController; ticket: Ticket }>();
  readonly #checker: Checker;

  constructor(
    private readonly home: Home,
    private readonly env: Environment,
    private readonly mirrors: Mirrors,
    private readonly envoy: Rpc<EnvoyForOutpost>,
  ) {
    const turns = new Turns(home, (ticket, cause) => {
      // The check that found it out may have ended, and any other of its pool's leads to the same clerk.
      const [id] = this.#running.entries().find(([, other]) => other.ticket.pool === ticket.pool) ?? [];
      if (id) envoy.call("checkCrowded", id, cause).catch(() => {});
    });
    this.#checker = new Checker(home, turns);
  }

  get count(): number {
    return this.#running.size;
  }

  async run(
    id: string,
    { ticket: sent, commit, heading, env: variables, checksMax }: CheckOrder,
  ): Promise<Failure | null> {
    const { home } = this;
    const [abort, scratch] = [new AbortController(), `${home.folder}/scratch`];
    const env = { ...this.env, ...variables, ...taskVariables(sent), ROOST_TASK_CHECKS_OF: home.folder };
    const gate = { ...sent.gate, isConfined: isConfinedHere(sent.gate.far!, env) };
    const ticket = { ...sent, gate, work: workHere(home, sent.work!) };
    const output = new LogShipper((_, pieces) => this.envoy.call("checkSaid", id, pieces));
    const log = (data: string | Uint8Array): void => output.write(data);
    const site = {
      cwd: ticket.work.checkout.repository,
      env,
      signal: abort.signal,
      scratch,
      timeoutMs: gate.timeoutMs,
      log,
    };
    this.#running.set(id, { abort, ticket });
    this.#checker.turns.slots.max = checksMax;
    try {
      makePrivateFolder(scratch);
      await this.mirrors.borrow(id, sent.work!.checkout.repository);
      const failure = await this.#checker.checkCommit(ticket, site, commit, heading);
      if (failure) requireRoom(home);
      return failure ?? null;
    } finally {
      output.sendRest();
      this.#running.delete(id);
    }
  }

  /** Without `id`, aborts all. */
  abort(id?: string): void {
    for (const [other, { abort }] of this.#running) if (other === (id ?? other)) abort.abort();
  }
}
