import { recordingByproducts } from "../../git/byproducts.ts";
import { saveNotes } from "../../git/checkout_notes.ts";
import { collect } from "../../git/collect.ts";
import { hasHook, runHook } from "../../git/hooks.ts";
import { rememberIgnoredWork } from "../../git/ignored_work.ts";
import { openCheckout } from "../../git/open_checkout.ts";
import { giveBack, type Removal } from "../../git/remove_checkout.ts";
import { withSnapshot } from "../../git/snapshot.ts";
import { isIntact, type TaskCheckout } from "../../git/task_checkout.ts";
import { treeOf } from "../../git/trees.ts";
import { exists } from "../../platform/home.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { adoptOrphans, isRoostsOwn } from "../../platform/orphans.ts";
import { messageOf } from "../../protocol/errors.ts";
import { commandsOf, type Gate, type Work } from "../../protocol/gate.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";
import { oneLine, quoted } from "../../protocol/text.ts";
import { type Failure, runStep, setupFault } from "../checks/run_step.ts";
import { removalTerms, type Site, siteIn } from "../checks/site.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import { reportChangedFiles } from "./file_reports.ts";
import type { Attempt } from "./runner.ts";

/** How often a worker looks whether its checkout is still there. */
const PRESENCE_POLL_MS = 500;
/** Characters of a command's output that stand for its summary. */
const SUMMARY_MAX = 1000;

interface Prepared {
  checkout: TaskCheckout;
  site: Site;
  /** What the worker must know of the state that it will find. */
  news: string[];
  /** Whether the earlier work cannot be handed in as it is. */
  needsWorker: boolean;
}

type Run = (attempt: Attempt) => Promise<AttemptEnd>;

/** An attempt in the task's own checkout: prepares that, calls `run` there, and hands the change in. */
export async function checkoutRun(
  context: KeeperContext,
  attempt: Attempt,
  gate: Gate,
  work: Work,
  run: Run,
): Promise<AttemptEnd> {
  const { job, env, log, cancelled: signal } = attempt;
  const { repository, path } = work.checkout;
  const scratch = context.home.sessionFolder(context.session);
  const outside: Site = { cwd: repository, env, log, signal, scratch, timeoutMs: gate.timeoutMs };
  const failure = (outcome: AttemptEnd["outcome"], text: string): AttemptEnd => {
    if (!signal.aborted) log(`── ${text}\n`);
    if (exists(repository)) return { outcome, text };
    return { outcome: "unstartable", text: `The repository ${repository} is gone. If it has moved, run roost there` };
  };
  const since = Date.now();
  const prepared = await prepare(context, outside, gate, work).catch((error) => failure("failed", messageOf(error)));
  if ("outcome" in prepared) return prepared;
  const { checkout, site, news, needsWorker } = prepared;
  const resubmission = needsWorker ? undefined : job.resubmission;

  const gone = new AbortController();
  const timer = setInterval(() => isIntact(path) || gone.abort(), PRESENCE_POLL_MS);
  const orphans = adoptOrphans(context.mark, isRoostsOwn(context.env));
  const cancelled = AbortSignal.any([signal, gone.signal]);
  const stopReporting = reportChangedFiles(context.client, job.task, checkout);
  if (resubmission) log("── The work is done already, and goes to its check again\n");
  const running = resubmission
    ? Promise.resolve<AttemptEnd>({ outcome: "done", text: resubmission.result })
    : run({ ...attempt, job: withTerms(job, news), cwd: site.cwd, env: site.env, cancelled });
  const end = await running.finally(stopReporting)
    // Nothing may still be writing when the work is read.
    .finally(() => orphans.end()).finally(() => clearInterval(timer));
  if (!isIntact(path)) return failure("failed", `Its checkout ${path} is gone, or is no longer a git repository`);
  if (end.outcome !== "done" && end.outcome !== "failed") return end;

  const asked = context.client.call("work-check", { task: job.task, succeeded: end.outcome === "done" });
  const submission = await new Promise<Awaited<typeof asked>["submission"]>((resolve, reject) => {
    const stopListening = onAbort(signal, () => resolve(null));
    asked.then(({ submission }) => resolve(submission), reject).finally(stopListening);
  });
  if (!submission) return { outcome: "failed", text: end.text };
  const text = end.outcome === "done" ? end.text : "";
  const summary = submission.result ?? text.slice(-SUMMARY_MAX).toWellFormed();
  const collected = await collect(checkout, { ...job, ...submission, ...resubmission, summary, since })
    .catch((error) => ({ problem: messageOf(error) }));
  if ("problem" in collected) return failure("rejected", collected.problem);

  const goesToQueue = !collected.isEmpty && collected.concern === null &&
    !gate.checks.some(({ kind }) => kind === "user");
  if (goesToQueue) {
    // A checkout that cannot be given back now is looked at again when the task is over.
    const { saved } = await giveBack(checkout, removalTerms(context.home, gate, job.task, work.checkout)).catch(
      (): Removal => ({}),
    );
    if (saved) log(`── ${saved}\n`);
  }
  return { outcome: "done", text, collected };
}

/** The job, with a brief that tells how its work is checked and what state the worker will find. */
export function withTerms(job: Job, news: string[] = []): Job {
  const { gate, work } = job;
  const paragraphs = [
    ...work
      ? [
        `You are in a git checkout of your own, on the branch ${work.checkout.branch}. Stay in it and on that branch, ` +
        `and do not push. roost commits what you leave, and merges it into ${oneLine(work.checkout.base)} once it is ` +
        "accepted. Ignored files are not merged.",
      ]
      : [],
    ...commandsOf(gate!).map((command) =>
      `When you finish, this command must pass${work ? ", in a clean checkout of your work" : ""}:\n${quoted(command)}`
    ),
    ...work ? ["Others work beside you. If you start a server, use one of the ten ports from $ROOST_PORT on."] : [],
    ...news,
  ];
  if (paragraphs.length === 0) return job;
  return { ...job, brief: `${[job.brief.trimEnd(), "## How the work is checked", ...paragraphs].join("\n\n")}\n` };
}

async function prepare(
  { home }: KeeperContext,
  outside: Site,
  gate: Gate,
  work: Work,
): Promise<Prepared | AttemptEnd> {
  const { checkout, isNew, news, afterSetup } = await openCheckout(outside, work, {
    spares: home.sparesOf(work.checkout.repository),
    cache: gate.cache,
  });
  const { path, place, lender, notes } = checkout;
  const site = siteIn(outside, path, gate, work.checkout);
  const { setup: command } = gate;
  const hasSucceeded = notes.setup?.command === command;
  const runsHook = isNew && hasHook(lender, path, "post-checkout");
  const runsSetup = command !== null && !(hasSucceeded && notes.setup!.fork === notes.fork);
  const prepared = { checkout, site, news, needsWorker: notes.conflicts.length > 0 };
  if (!runsHook && !runsSetup) return prepared;
  const setUp = (): Promise<Failure | undefined> => runStep(site, "setup", command!, gate.timeoutMs);

  if (!isNew) await rememberIgnoredWork(checkout);
  const failure = await recordingByproducts(checkout, async () => {
    // The hook may need what setup is yet to install, so its failure counts for nothing.
    if (runsHook) {
      site.log((await runHook(place, "post-checkout", "0".repeat(notes.fork.length), notes.fork, "1")).stderr);
    }
    const failure = runsSetup ? await setUp() : undefined;
    // A download may fail once, which is no reason to stop a pool.
    return failure?.exitCode && !hasSucceeded ? await setUp() && failure : failure;
  });
  await afterSetup?.();
  if (failure && !hasSucceeded) {
    const isBare = await withSnapshot(checkout, [], async ({ tree }) => tree === await treeOf(place, notes.fork));
    if (isBare) return { outcome: "unready", text: setupFault(work.checkout.base, failure) };
    // The task's own change may be the cause. If it is not, the gate finds that out.
    news.push(`Setup failed on the work that is in the checkout:\n${quoted(failure.text)}`);
    return prepared;
  }
  // A command may not bear being run twice in one folder, and the gate runs it afresh in any case.
  if (failure) news.push(`Setup was run again for the newer base, and failed:\n${quoted(failure.text)}`);
  saveNotes(path, notes, { setup: { command, fork: notes.fork } });
  return prepared;
}
