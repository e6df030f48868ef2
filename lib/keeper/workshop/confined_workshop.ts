import { type CheckoutOp, goneText, type Workshop } from "../../git/checkout_ops.ts";
import type { Lender } from "../../git/lender.ts";
import { takeObjects } from "../../git/take_objects.ts";
import { isIntact } from "../../git/task_checkout.ts";
import { readTaskRefs, type RefChanges, TASK_REF_NAMES, type TaskRefs, writeTaskRefs } from "../../git/task_refs.ts";
import { withoutBunVariables } from "../../platform/bun_variables.ts";
import { later } from "../../platform/delay.ts";
import { withoutSession } from "../../platform/environment.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { type PipedProcess, startPipedProcess } from "../../platform/piped_process.ts";
import { Rpc } from "../../platform/rpc.ts";
import { selfCommand } from "../../platform/self.ts";
import { withUmask } from "../../platform/umask.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Checkout } from "../../protocol/gate.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { InnerProcedures, OuterProcedures } from "./workshop_main.ts";

/** Two sandboxes that start at once slow each other down, and the worker's own takes about this long. */
const WARM_UP_AFTER_MS = 20;

/** Runs the ops on a checkout in a process inside the sandbox, and writes to the user's repository on its behalf. */
export class ConfinedWorkshop implements Workshop {
  /** The process outside the sandbox that holds the inner one. */
  pid: number | undefined;
  #started: Promise<{ inner: PipedProcess; rpc: Rpc<InnerProcedures> }> | undefined;
  #cancelWarmUp: (() => void) | undefined;

  constructor(readonly lender: Lender, private readonly names: Checkout, private readonly sandbox: Sandbox) {}

  readonly call = (async (name: CheckoutOp, ...args: unknown[]): Promise<unknown> => {
    if (!isIntact(this.names.path)) throw new RoostError("not_found", goneText(this.names));
    return await (await (this.#started ??= this.#start())).rpc.call("perform", name, args);
  }) as Workshop["call"];

  /** Starts the process soon, so that the next call need not wait for it. */
  warmUp(): void {
    this.#cancelWarmUp ??= later(WARM_UP_AFTER_MS, () => (this.#started ??= this.#start()).catch(() => {}));
  }

  /** Resolves once every process of the workshop is gone. */
  async close(): Promise<void> {
    this.#cancelWarmUp?.();
    const started = await this.#started?.catch(() => undefined);
    this.#started = undefined;
    await started?.inner.finish();
  }

  async #start(): Promise<{ inner: PipedProcess; rpc: Rpc<InnerProcedures> }> {
    const { lender, names, sandbox } = this;
    const { cwd, env, umask, timeoutMs, signal } = lender.place;
    // Without the session's mark, it outlives the sweep after the worker's command.
    const options = { cwd: names.path, env: withoutBunVariables(withoutSession(env)), sandbox };
    const inner = await withUmask(umask, () => startPipedProcess(selfCommand("workshop"), options));
    this.pid = inner.pid;
    const own: OuterProcedures = {
      readRefs: () => readTaskRefs(lender.place, names.branch),
      writeRefs: (known, changes) => writeTaskRefs(lender.place, names.branch, checked(known), checked(changes)),
      takeObjects: (fork, tip) => takeObjects(lender, names.path, checkedId(fork), checkedId(tip)),
    };
    const lastWords = async (): Promise<string> =>
      `roost's own part of the sandbox ended: ${(await inner.ended).description}`;
    const rpc = new Rpc<InnerProcedures>(inner.stdout, inner.stdin, own, lastWords);
    const place = { cwd, env: sandbox.environment(env), umask, timeoutMs };
    rpc.call("open", { ...lender, place, config: [...lender.config] }, names, lender.place.writer !== undefined).catch(
      () => {},
    );
    if (signal) inner.ended.then(onAbort(signal, () => rpc.call("abort").catch(() => {})));
    return { inner, rpc };
  }
}

/** What comes out of a sandbox goes into git's commands only as the id of an object. */
function checkedId(id: unknown): string {
  if (typeof id === "string" && /^[0-9a-f]{40,64}$/.test(id)) return id;
  throw new RoostError("bad_request", "That is not the id of a commit");
}

function checked<Refs extends TaskRefs | RefChanges>(refs: Refs): Refs {
  const names = TASK_REF_NAMES.filter((name) => refs[name] !== undefined);
  return Object.fromEntries(names.map((name) => [name, refs[name] === null ? null : checkedId(refs[name])])) as Refs;
}
