/**
 * All that roost does inside a task's checkout. git obeys a checkout's config and hooks, which its worker may have
 * written, so for a confined worker these run inside the sandbox. Their arguments and results are therefore JSON.
 */
import { RoostError } from "../protocol/errors.ts";
import type { Change, Checkout } from "../protocol/gate.ts";
import { appraise, appraiseLanded } from "./appraise.ts";
import { beginSetup, endSetup } from "./byproducts.ts";
import { changedFilesOf } from "./changed_files.ts";
import { collect } from "./collect.ts";
import { saveDraft } from "./draft.ts";
import type { Lender } from "./lender.ts";
import { readLiveDiff } from "./read_diff.ts";
import { resumeWork } from "./resume_work.ts";
import { revise } from "./revise.ts";
import { findCheckout, type TaskCheckout } from "./task_checkout.ts";

const CHECKOUT_OPS = {
  resumeWork,
  beginSetup,
  endSetup,
  changedFilesOf,
  collect,
  appraise,
  appraiseLanded,
  readLiveDiff,
  saveDraft,
  revise: (checkout: TaskCheckout, change: Change): Promise<Change> =>
    revise(checkout.lender, checkout, change, checkout),
};

export type CheckoutOp = keyof typeof CHECKOUT_OPS;
export type ArgsOfOp<Name extends CheckoutOp> = typeof CHECKOUT_OPS[Name] extends
  (checkout: TaskCheckout, ...args: infer Args) => unknown ? Args : never;
export type ResultOfOp<Name extends CheckoutOp> = ReturnType<typeof CHECKOUT_OPS[Name]>;

/** Where the ops on one checkout run. */
export interface Workshop {
  readonly lender: Lender;
  /** @throws {RoostError} `not_found` if the checkout is not there and whole. */
  call<Name extends CheckoutOp>(name: Name, ...args: ArgsOfOp<Name>): ResultOfOp<Name>;
}

/** Runs the ops in this very process. */
export function directWorkshop(lender: Lender, names: Checkout): Workshop {
  const call = async (name: CheckoutOp, ...args: unknown[]): Promise<unknown> => {
    const checkout = findCheckout(lender, names);
    if (!checkout) throw new RoostError("not_found", goneText(names));
    return await (CHECKOUT_OPS[name] as (checkout: TaskCheckout, ...args: unknown[]) => unknown)(checkout, ...args);
  };
  return { lender, call: call as Workshop["call"] };
}

export function goneText({ path }: Checkout): string {
  return `Its checkout ${path} is gone, or is no longer a git repository`;
}
