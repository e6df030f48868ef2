import { type CheckoutOp, directWorkshop, type Workshop } from "../../git/checkout_ops.ts";
import type { Lender } from "../../git/lender.ts";
import { tryGit } from "../../git/run_git.ts";
import type { TaskWriter } from "../../git/task_refs.ts";
import { Rpc } from "../../platform/rpc.ts";
import type { Checkout } from "../../protocol/gate.ts";

/** A `Lender` as JSON. */
export type SentLender = Omit<Lender, "config"> & { config: [string, string][] };

export type InnerProcedures = {
  open(lender: SentLender, names: Checkout, isFar: boolean): void;
  perform(name: CheckoutOp, args: unknown[]): Promise<unknown>;
  abort(): void;
};

export type OuterProcedures = { [Name in keyof TaskWriter]-?: TaskWriter[Name] };

/** `roost workshop`, which only a keeper runs: it performs the ops on one checkout, from inside its sandbox. */
export async function main(): Promise<number> {
  const abort = new AbortController();
  let workshop: Workshop;
  const own: InnerProcedures = {
    open(lender, names, isFar) {
      const writer: TaskWriter = {
        readRefs: isFar ? () => rpc.call("readRefs") : undefined,
        writeRefs: (...args) => rpc.call("writeRefs", ...args),
        takeObjects: (...args) => rpc.call("takeObjects", ...args),
      };
      const place = { ...lender.place, signal: abort.signal, writer };
      workshop = directWorkshop({ ...lender, place, config: new Map(lender.config) }, names);
      // The first git of a process takes 5 ms longer to start, which is better spent while the worker runs.
      tryGit({ ...place, cwd: "/" }, ["version"]).catch(() => {});
    },
    perform: (name, args) => (workshop.call as (...all: unknown[]) => Promise<unknown>)(name, ...args),
    abort: () => abort.abort(),
  };
  const rpc: Rpc<OuterProcedures> = new Rpc(
    process.stdin,
    process.stdout,
    own,
    () => Promise.resolve("The keeper has gone"),
  );
  await rpc.closed;
  return 0;
}
