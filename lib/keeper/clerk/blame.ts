import { tipOf } from "../../git/repository.ts";
import { treeOf } from "../../git/trees.ts";
import type { RedBase, Ticket } from "../../protocol/gate.ts";
import { type Failure, setupFault } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import { type Checker, passOf } from "./checker.ts";
import { isUninstalled } from "./uninstalled.ts";

const RESULTS_KEPT = 64;
/** A shell's exit codes for a program that cannot be run, and one that is not there. */
const MISSING = [126, 127];

/** A failure in the light of the base: either no work could pass, or this work has failed. */
export type Blamed = { kind: "unready"; text: string } | { kind: "rejected"; text: string; redBase?: RedBase };

/** What it takes to reach a verdict on a commit. */
export interface Judges {
  checker: Checker;
  blame: Blame;
}

interface BaseResult {
  failure: Promise<Failure | undefined>;
  /** The tasks that it has held back. One that comes again does so because the user has put something right. */
  heldBack: Set<number>;
  isOver: boolean;
}

/** Tells a failure of the work from one of the base, or of the machine, by checking the bare base once. */
export class Blame {
  readonly #results = new Map<string, BaseResult>();
  /** By task, the last attempt that failed on top of other changes and was not checked by itself. */
  readonly #letOff = new Map<number, { attempt: number; tip: string }>();

  /** @param isPlanned Whether an unfinished task of the board mentions a word. */
  constructor(private readonly checker: Checker, private readonly isPlanned: (word: string) => Promise<boolean>) {}

  /** An attempt may be tried on top of several commits, and only the last trial counts. */
  noteFailure({ task, attempt, work }: Ticket, isLetOff: boolean): void {
    if (isLetOff) this.#letOff.set(task, { attempt, tip: work!.change!.tip });
    else if (this.#letOff.get(task)?.attempt === attempt) this.#letOff.delete(task);
  }

  /** The tip of the attempt just before this one, if that was let off. */
  tipLetOffBefore({ task, attempt }: Ticket): string | undefined {
    const earlier = this.#letOff.get(task);
    return earlier?.attempt === attempt - 1 ? earlier.tip : undefined;
  }

  /** Spares the base its check, should it come to have a tree that has passed. */
  notePass(pass: string): void {
    this.#remember(pass, Promise.resolve(undefined));
  }

  /** @param tree The tree that failed. */
  async assign(ticket: Ticket, site: Site, tree: string, failure: Failure): Promise<Blamed> {
    const { base } = ticket.work!.checkout;
    const commit = await tipOf(site, base);
    const result = commit && await this.#resultOn(ticket, site, commit, { tree, failure });
    const onBase = result && await result.failure;
    if (!onBase) return { kind: "rejected", text: failure.text };
    const cause = sharedCause(failure, onBase, base) ?? await this.#sharedLack(site, commit, failure, onBase, base);
    if (cause) {
      result.heldBack.add(ticket.task);
      return { kind: "unready", text: cause };
    }
    const text =
      `${failure.text}\n\nThe base ${base} fails this check too, without the task's change: ${onBase.error}\n` +
      "Only work that makes it pass can land.";
    return { kind: "rejected", text, redBase: { commit, error: onBase.error } };
  }

  /** What the user must put right, if both failures are for want of one module that no task is to write. */
  async #sharedLack(
    site: Site,
    commit: string,
    own: Failure,
    onBase: Failure,
    base: string,
  ): Promise<string | undefined> {
    const module = own.missingModule;
    if (!module || module !== onBase.missingModule) return undefined;
    if (!await isUninstalled(site, commit, module, this.isPlanned)) return undefined;
    return `The verify command lacks the module ${module} in a clean checkout of ${base}: ${onBase.error}. ` +
      "Install it, or have --setup do so. If a task is to write it, name it in that task";
  }

  async #resultOn(
    ticket: Ticket,
    site: Site,
    commit: string,
    own: { tree: string; failure: Failure },
  ): Promise<BaseResult> {
    const tree = await treeOf(site, commit);
    const pass = passOf(ticket.gate, tree);
    if (tree === own.tree) return this.#remember(pass, Promise.resolve(own.failure));
    const known = this.#results.get(pass);
    const wasOver = known?.isOver;
    // The check that another task began is cancelled if that task leaves the gate.
    const serves = known && !known.heldBack.has(ticket.task) && await known.failure.then(
      // The network may have gone since the base was checked, or the user may have started a server.
      (onBase) => !wasOver || !mayBeMachines(own.failure) || (onBase && mayBeMachines(onBase)),
      () => false,
    );
    if (serves) return known;
    const latest = this.#results.get(pass);
    if (latest && latest !== known) return this.#resultOn(ticket, site, commit, own);
    return this.#remember(pass, this.checker.checkCommit(ticket, site, commit, "Checking the base by itself"));
  }

  #remember(pass: string, failure: BaseResult["failure"]): BaseResult {
    const result = { failure, heldBack: new Set<number>(), isOver: false };
    failure.then(() => result.isOver = true, () => {});
    this.#results.delete(pass);
    this.#results.set(pass, result);
    if (this.#results.size > RESULTS_KEPT) this.#results.delete(this.#results.keys().next().value!);
    return result;
  }
}

/** Whether a failure is of a kind that the machine can cause with no change to any file of the project's. */
function mayBeMachines({ step, exitCode, isAddressInUse }: Failure): boolean {
  return step === "setup" || MISSING.includes(exitCode ?? 0) || isAddressInUse;
}

/** What the user must put right, if both failures show that the commands cannot run at all. */
function sharedCause(own: Failure, onBase: Failure, base: string): string | undefined {
  const both = (test: (failure: Failure) => boolean): boolean => test(own) && test(onBase);
  if (both(({ step }) => step === "setup")) return setupFault(base, onBase);
  if (both(({ exitCode }) => MISSING.includes(exitCode ?? 0))) {
    return `The verify command cannot run in a clean checkout of ${base}: ${onBase.error}. ` +
      "Install what it needs, or have --setup do so";
  }
  if (both(({ isAddressInUse }) => isAddressInUse)) {
    return `The verify command needs a port that another program has: ${onBase.error}. End that program`;
  }
}
