import { goneText } from "../../git/checkout_ops.ts";
import { editedByUserSince } from "../../git/ignored_work.ts";
import { type Lender, readLender } from "../../git/lender.ts";
import { withProtection } from "../../git/protected_paths.ts";
import { namesOf, type RawPath } from "../../git/raw_path.ts";
import { giveBack, type Removal } from "../../git/remove_checkout.ts";
import { isIntact } from "../../git/task_checkout.ts";
import { readTaskRefs } from "../../git/task_refs.ts";
import { fetchBase } from "../../git/upstream.ts";
import { StartError } from "../../platform/child.ts";
import { within } from "../../platform/delay.ts";
import { exists } from "../../platform/home.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { type Gate, upstreamOf, type Work } from "../../protocol/gate.ts";
import type { AttemptEnd } from "../../protocol/launch.ts";
import type { ResultOf } from "../../protocol/ops/mod.ts";
import { removalTerms, type Site } from "../checks/site.ts";
import type { Borrowed } from "../context/far_side.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import { Premises } from "../workshop/premises.ts";
import type { Afterwork } from "./afterwork.ts";
import { reportChangedFiles } from "./file_reports.ts";
import { prepareCheckout, type Prepared } from "./prepare_checkout.ts";
import type { Attempt } from "./runner.ts";
import { endOnUnfitBase } from "./unfit_base.ts";
import { withTerms } from "./with_terms.ts";

/** How often a worker looks whether its checkout is still there. */
const PRESENCE_POLL_MS = 500;
/** How long a worker waits for the daemon to take a notice. The notice is still sent afterwards, unless the worker ends. */
const TELLING_PATIENCE_MS = 2000;
/** Characters of a command's output that stand for its summary. */
const SUMMARY_MAX = 1000;

type Run = (attempt: Attempt) => Promise<AttemptEnd>;

/** The files of the user's checkout that this worker has told of, so that it tells of each once. */
const toldEdits = new Set<RawPath>();

/** An attempt in the task's own checkout: prepares that, has the worker run there, and hands the change in. */
export class CheckoutRun {
  readonly #since = Date.now();
  /** Whether a worker has run that nothing kept out of the user's own checkout. */
  #hasRunFree = false;

  constructor(
    private readonly context: KeeperContext,
    private readonly attempt: Attempt,
    private readonly gate: Gate,
    private readonly work: Work,
    private readonly afterwork: Afterwork,
  ) {}

  async perform(run: Run): Promise<AttemptEnd> {
    const { context: { home, session, far }, attempt: { env, log, cancelled: signal }, gate, work } = this;
    const { repository, base, branch } = work.checkout;
    const scratch = home.sessionFolder(session);
    const outside: Site = { cwd: repository, env, log, signal, scratch, timeoutMs: gate.timeoutMs };
    let premises: Premises | undefined;
    const borrowHere = async (): Promise<Borrowed> => {
      const upstream = upstreamOf(gate);
      // The queue fetches again, so work can begin from the last known commit while the network is down.
      if (upstream) await fetchBase(outside, base, upstream).catch((error) => log(`── ${messageOf(error)}\n`));
      const [lender, refs] = await Promise.all([readLender(outside, base), readTaskRefs(outside, branch)]);
      return { lender, refs };
    };
    const prepare = async (): Promise<Prepared | AttemptEnd> => {
      const { lender, refs } = await (far?.borrow(outside, work.checkout) ?? borrowHere());
      const unfit = await endOnUnfitBase(lender, refs, this.attempt.job);
      if (unfit) return { ...unfit, ...this.#failure(unfit.outcome, unfit.text) };
      premises = new Premises(home, outside, lender, gate, work.checkout);
      return await prepareCheckout(home, outside, { gate, work, refs }, premises);
    };
    try {
      const prepared = await prepare().catch((error) => {
        // A host's full disk or broken git is not the task's fault. The worker ends, and the task reopens at no cost.
        if (far && !signal.aborted && !(error instanceof RoostError && error.code !== "internal")) throw error;
        return this.#failure(error instanceof StartError ? "unstartable" : "failed", messageOf(error));
      });
      if ("outcome" in prepared) return prepared;
      const end = await this.#work(run, prepared, premises!);
      if (!isIntact(work.checkout.path)) return this.#failure("failed", goneText(work.checkout));
      const isFinished = end.outcome === "done" || end.outcome === "failed";
      return isFinished ? await this.#handIn(end, premises!, prepared) : end;
    } finally {
      await premises?.leave();
      if (premises?.sandbox) this.afterwork.add(() => premises!.sandbox!.close());
      if (premises) await far?.leave(outside, gate, this.attempt.job.task, work.checkout);
      if (this.#hasRunFree) this.afterwork.add(() => this.#tellOfEdits(premises!.workshop.lender));
    }
  }

  async #work(run: Run, prepared: Prepared, { workshop, confined }: Premises): Promise<AttemptEnd> {
    const { site, news, hasConflicts, mayHaveWork } = prepared;
    const { context, attempt, work } = this;
    const { job, log } = attempt;
    if (job.resubmission && !hasConflicts) {
      log("── The work is done already, and goes to its check again\n");
      return { outcome: "done", text: job.resubmission.result };
    }
    const changed = mayHaveWork ? await workshop.call("changedFilesOf").catch(() => []) : [];
    await this.afterwork.done;
    const tenancy = { folder: work.checkout.path, since: Date.now() };
    const gone = new AbortController();
    const timer = setInterval(() => isIntact(work.checkout.path) || gone.abort(), PRESENCE_POLL_MS);
    const stopReporting = reportChangedFiles(context.client, job.task, workshop);
    const stopDrafting = context.far?.keepDrafts(workshop);
    const cancelled = AbortSignal.any([attempt.cancelled, gone.signal]);
    try {
      const { cwd, env, sandbox } = site;
      const running = run({ ...withTerms(attempt, news, changed), cwd, env, sandbox, cancelled });
      confined?.warmUp();
      return await running;
    } finally {
      clearInterval(timer);
      await Promise.all([stopReporting(), stopDrafting?.()]);
      // Nothing may still be writing when the work is read.
      await context.endOrphans(confined?.pid, tenancy);
      this.#hasRunFree = !confined && !context.far;
    }
  }

  async #handIn(end: AttemptEnd, premises: Premises, { hasConflicts }: Prepared): Promise<AttemptEnd> {
    const { context, attempt: { job, log }, gate, work } = this;
    const { workshop } = premises;
    const submission = await this.#askToHandIn(end.outcome === "done");
    if (!submission) return { outcome: "failed", text: end.text };
    const text = end.outcome === "done" ? end.text : "";
    const { message, noChange, result } = !hasConflicts && job.resubmission || submission;
    const summary = result ?? text.slice(-SUMMARY_MAX).toWellFormed();
    const givesBack = !gate.checks.some(({ kind }) => kind === "user");
    const terms = { task: job.task, title: job.title, message, noChange, summary, since: this.#since, givesBack };
    const handedIn = await workshop.call("collect", terms).catch((error) => ({ problem: messageOf(error) }));
    if ("problem" in handedIn) return this.#failure("rejected", handedIn.problem);

    // An appraisal leaves the workshop nothing more to do.
    const closing = handedIn.appraisal && premises.confined?.close();
    // The queue looks again before anything lands, so a look that fails here loses nothing.
    const collected = await withProtection(workshop.lender.place, handedIn.collected, gate.protect)
      .catch(() => handedIn.collected);
    await closing;
    const giveCheckoutBack = async (): Promise<Removal> => {
      const appraisal = handedIn.appraisal ?? await workshop.call("appraise");
      await premises.confined?.close();
      const removal = removalTerms(context.home, gate, job.task, work.checkout);
      return await giveBack(workshop.lender, work.checkout.path, appraisal, removal);
    };
    if (givesBack && !collected.isEmpty && collected.concern === null) {
      // A checkout that cannot be given back now is looked at again when the task is over.
      const { saved } = await giveCheckoutBack().catch((): Removal => ({}));
      if (saved) log(`── ${saved}\n`);
      return {
        outcome: "done",
        text,
        collected: { ...collected, saved: context.far && saved ? `On ${context.far.host}: ${saved}` : saved },
      };
    }
    return { outcome: "done", text, collected };
  }

  #askToHandIn(succeeded: boolean): Promise<ResultOf<"work-check">["submission"]> {
    const { job: { task }, cancelled } = this.attempt;
    return new Promise((resolve, reject) => {
      const stopListening = onAbort(cancelled, () => resolve(null));
      this.context.client.call("work-check", { task, succeeded })
        .then(({ submission }) => resolve(submission), reject).finally(stopListening);
    });
  }

  /** Nothing has kept the worker out of the user's own checkout, so the user is told what has changed there. */
  async #tellOfEdits(lender: Lender): Promise<void> {
    const place = { ...lender.place, signal: this.context.stopping };
    const edited = (await editedByUserSince({ ...lender, place }, this.#since)).filter((path) => !toldEdits.has(path));
    if (edited.length === 0) return;
    for (const path of edited) toldEdits.add(path);
    const text = `These files changed in your checkout ${lender.top} while task ${this.attempt.job.task} ran with no ` +
      `sandbox: ${namesOf(edited)}. If you did not change them, its worker may have`;
    await within(TELLING_PATIENCE_MS, this.context.client.call("keeper-tell", { text }).catch(() => {}));
  }

  #failure(outcome: AttemptEnd["outcome"], text: string): AttemptEnd {
    const { repository } = this.work.checkout;
    if (!this.attempt.cancelled.aborted) this.attempt.log(`── ${text}\n`);
    if (this.context.far || exists(repository)) return { outcome, text };
    return { outcome: "unstartable", text: `The repository ${repository} is gone. If it has moved, run roost there` };
  }
}
