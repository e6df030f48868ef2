import { setImmediate } from "node:timers";
import type { Combined } from "../../git/combine.ts";
import { lackingText } from "../../git/lacking_changes.ts";
import type { Lender } from "../../git/lender.ts";
import { protectedConcern } from "../../git/protected_paths.ts";
import { namesOf } from "../../git/raw_path.ts";
import { committerWith } from "../../git/repository.ts";
import { git } from "../../git/run_git.ts";
import { treeOf } from "../../git/trees.ts";
import { hasUnpushedCommits } from "../../git/upstream.ts";
import { type Candidate, commandsOf, type Ticket, upstreamOf, type Verdict } from "../../protocol/gate.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import type { Lander } from "../landing/lander.ts";
import type { Judges } from "./blame.ts";
import { passOf } from "./checker.ts";
import { PortTaken } from "./rivalry.ts";

/** A queued task, with what has been learnt about it. */
export interface Entrant {
  ticket: Ticket;
  lander: Lander;
  /** Aborted when the task leaves the queue. */
  site: Site;
  /** The passes that it has earned. */
  passes: Set<string>;
  /** The trees that have failed for it when checked by themselves. */
  failedTrees: Set<string>;
  trial?: Trial;
  /** The times at which somebody else moved the base from under it. */
  overtakenAt: number[];
  /** How often roost's own part of a trial has failed. */
  mishaps: number;
}

/** What a trial comes to. It counts only once the base is at the commit that the trial stands on. */
export type Finding =
  | { kind: "passed"; candidate: Candidate | null; pass: string | null }
  | { kind: "mishap"; error: unknown }
  | Extract<Verdict, { kind: "rejected" | "unready" | "obstructed" | "conflict" | "clash" }>;

/** One task's change on top of one commit, which the base may not have reached yet. */
export class Trial {
  /** The commit that the next task stands on. It falls back to `onto` as soon as this one is known to fail. */
  top: string;
  finding: Finding | undefined;
  readonly #abort = new AbortController();
  readonly #site: Site;

  /** @param onNews Called when `top` or `finding` has changed. */
  constructor(
    private readonly entrant: Entrant,
    readonly onto: string,
    private readonly lender: Lender,
    private readonly judges: Judges,
    private readonly onNews: () => void,
  ) {
    this.top = onto;
    this.#site = { ...entrant.site, signal: AbortSignal.any([entrant.site.signal, this.#abort.signal]) };
  }

  /** Resolves once `top` is known. `ended` resolves once the trial's processes are gone. */
  async start(): Promise<{ ended: Promise<void> }> {
    const combining = this.entrant.lander.combine(committerWith(this.#site, this.lender.config), this.onto);
    const combined = await combining.catch(() => undefined);
    if (combined?.kind === "candidate") this.top = combined.commit;
    const ended = combining.then((combined) => this.#judge(combined))
      .catch((error): Finding =>
        error instanceof PortTaken ? { kind: "unready", text: error.message } : { kind: "mishap", error }
      )
      .then((finding) => {
        if (this.#site.signal.aborted) return;
        if (finding.kind !== "passed") this.top = this.onto;
        this.finding = finding;
        this.onNews();
      });
    // Without a check to run the finding is as good as known, and the queue need not read the base again to act on it.
    if (commandsOf(this.entrant.ticket.gate).length === 0) await ended;
    else await Promise.race([ended, new Promise((resolve) => setImmediate(resolve))]);
    return { ended };
  }

  cancel(): void {
    this.#abort.abort();
  }

  async #judge(combined: Combined): Promise<Finding> {
    const { onto, entrant } = this;
    const { gate, work } = entrant.ticket;
    const { base } = work!.checkout;
    if (combined.kind === "altered") {
      const text = `${base} already has its commits, and has changed their files since. If nothing is left to do, ` +
        `run \`roost task done ${entrant.ticket.task} --force\``;
      return { kind: "obstructed", text };
    }
    // The user may have reset or reverted a prerequisite's change since this task began.
    const lacking = await lackingText(this.#site, base, onto, entrant.ticket);
    if (lacking) return { kind: "obstructed", text: `${lacking}. Then merge again` };
    if (combined.kind === "conflict") {
      const { files, theirs } = combined;
      const text = theirs
        ? `It conflicts with what somebody has pushed to its pull request, in: ${namesOf(files)}\n` +
          `Run \`git merge ${theirs}\`, and keep the work of both sides`
        : `It conflicts with ${base} in: ${namesOf(files)}`;
      return { kind: "conflict", onto, text };
    }
    const upstream = upstreamOf(gate);
    if (upstream && await hasUnpushedCommits(this.#site, base, upstream, work!.change!)) {
      const text =
        `The branch has commits of the user's ${upstream.local} that are not pushed. Keep only your own, on top of ${base}`;
      return { kind: "rejected", text };
    }
    const candidate = combined.kind === "candidate" ? { onto, commit: combined.commit, basis: combined.basis } : null;
    // A merge can carry a change to other paths than it was handed in with, as when the base has renamed a file.
    const from = entrant.lander.standsAlone ? await git(this.#site, ["merge-base", onto, this.top]) : onto;
    const concern = !entrant.ticket.isAccepted && await protectedConcern(this.#site, from, this.top, gate.protect);
    if (concern) return { kind: "obstructed", text: concern };
    if (commandsOf(gate).length === 0) return { kind: "passed", candidate, pass: null };
    const failure = await this.#check(this.top, combined.tree, `Merging into ${base}`);
    if (!failure) return { kind: "passed", candidate, pass: passOf(gate, combined.tree) };

    this.top = onto;
    this.onNews();
    return await this.#blame(combined.tree, failure);
  }

  /**
   * A task is to blame only for what it fails by itself, which takes a second check. Its worker must act in either case,
   * so the first such failure goes back at once, and is looked into only if the next attempt fails too.
   */
  async #blame(tree: string, failure: Failure): Promise<Finding> {
    const { onto, entrant: { ticket, site }, judges: { blame } } = this;
    const { change, checkout: { base } } = ticket.work!;
    const earlierTip = blame.tipLetOffBefore(ticket);
    const isOwnTree = await treeOf(this.#site, change!.tip) === tree;
    const isLetOff = !isOwnTree && !earlierTip && ticket.attemptsLeft > 1;
    blame.noteFailure(ticket, isLetOff);
    const [blamed, failsAlone] = await Promise.all([
      // The base's check serves other tasks too, so it outlasts this trial.
      blame.assign(ticket, site, tree, failure),
      isOwnTree || (!isLetOff && this.#failsAlone(change!.tip, "Checking the change by itself")),
    ]);
    if (blamed.kind === "unready") return blamed;
    if (failsAlone) {
      const checking = earlierTip && this.#failsAlone(earlierTip, "Checking the attempt before by itself");
      // Nothing keeps the earlier commit from the user's `git gc`.
      return { ...blamed, failedBefore: checking ? await checking.catch(() => false) : false };
    }
    const how = isLetOff ? "It fails when merged" : "It passes by itself, but not when merged";
    return { ...blamed, kind: "clash", onto, text: `${how} with ${base}. ${blamed.text}` };
  }

  async #failsAlone(commit: string, heading: string): Promise<boolean> {
    const { failedTrees } = this.entrant;
    const tree = await treeOf(this.#site, commit);
    if (!failedTrees.has(tree) && await this.#check(commit, tree, heading)) failedTrees.add(tree);
    return failedTrees.has(tree);
  }

  async #check(commit: string, tree: string, heading: string): Promise<Failure | undefined> {
    const { ticket, passes } = this.entrant;
    const pass = passOf(ticket.gate, tree);
    if (passes.has(pass)) return undefined;
    const failure = await this.judges.checker.checkCommit(ticket, this.#site, commit, heading, this.lender);
    if (failure) return failure;
    passes.add(pass);
    this.judges.blame.notePass(pass);
  }
}
