import { StartError } from "../../platform/child.ts";
import { delay } from "../../platform/delay.ts";
import { LogFile } from "../../platform/log_file.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { type PortBlock, takePortBlock } from "../../platform/port_block.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";
import { SESSION_LOG_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import { taskVariables } from "../checks/site.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import type { Denials } from "../sandbox/denials.ts";
import { inPlace } from "../sandbox/in_place.ts";
import { Afterwork } from "./afterwork.ts";
import { AttemptWatch } from "./attempt_watch.ts";
import { createRunner } from "./create_runner.ts";
import type { Attempt, Runner } from "./runner.ts";
import { withTerms } from "./with_terms.ts";

/** Between tries to tell a daemon that cannot save, as on a full disk. */
const RETRY_MS = 1000;
/** How long a stopping worker waits for the daemon. Its task reopens with the session's end in any case. */
const LAST_WORD_MS = 2000;

type Settlement = AttemptEnd & { task: number };

/** A pool's worker: takes a task, runs one attempt, tells how it ended, and goes again until the pool has no more. */
export async function runWorker(context: KeeperContext): Promise<RunEnd> {
  const { far } = context;
  await far?.prepare();
  const runner = await createRunner(context);
  context.started(process.pid);
  const ports = await takePortBlock();
  const afterwork = new Afterwork();
  for (let job = await exchange(context, runner); job;) {
    const end = await attempt(context, runner, far?.jobHere(job) ?? job, ports, afterwork);
    // What keeps one host from working need not keep the others, so only this worker ends. Its task reopens at no cost.
    if (far && end.outcome === "unstartable") throw new StartError(end.text);
    if (end.outcome !== "done") far?.requireRoom();
    if (far && end.outcome === "unready") end.text = `${far.host}: ${end.text}`;
    job = await exchange(context, runner, { task: job.task, ...end });
  }
  await afterwork.done;
  return { state: "done", exitCode: 0, reason: "its pool has ended" };
}

async function attempt(
  context: KeeperContext,
  runner: Runner,
  job: Job,
  ports: PortBlock,
  afterwork: Afterwork,
): Promise<AttemptEnd> {
  const attemptLog = context.far?.logOf(job) ??
    new LogFile(context.home.attemptLog(job.task, job.attempt), SESSION_LOG_MAX);
  let denials: Denials | undefined;
  const log = (data: string | Uint8Array): void => {
    denials?.add(data);
    attemptLog.write(data);
    context.log.write(data);
  };
  const env = { ...context.env, ...taskVariables(job), ...ports.variables };
  const watch = new AttemptWatch(context, job);
  context.log.write(`── Task ${job.task}, attempt ${job.attempt}: ${job.title}\n`);
  if (context.far) attemptLog.write(`── On ${context.far.host}\n`);
  const run = async (attempt: Attempt): Promise<AttemptEnd> => {
    watch.startClock();
    denials = attempt.sandbox?.watchDenials();
    return watch.cancellation ?? await runner.run(attempt).finally(() => watch.stopClock());
  };
  let end: AttemptEnd;
  try {
    const given = { job, cwd: context.launch.cwd, env, log, cancelled: watch.signal, raisedUsd: () => watch.raisedUsd };
    if (!job.work) await afterwork.done;
    end = job.work
      ? await new (await import("./checkout_run.ts")).CheckoutRun(context, given, job.gate!, job.work, afterwork)
        .perform(run)
      : await inPlace(
        context,
        job.gate?.isConfined,
        (sandbox) => run({ ...job.gate ? withTerms(given) : given, sandbox }),
      );
    if (end.outcome !== "done") end = watch.cancellation ?? end;
    const advice = denials?.advice ?? "";
    if (end.outcome !== "done" && !end.text.includes(advice)) end = { ...end, text: end.text + advice };
    if (advice) end = { ...end, advice };
    if (end.collected?.isEmpty && end.collected.concern) end.collected.concern += advice;
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    end = { outcome: "unstartable", text: error.message };
  } finally {
    watch.close();
    attemptLog.close();
  }
  await context.far?.flush();
  context.log.write(`── Task ${job.task}: ${end.outcome === "done" ? "done" : excerpt(end.text, 200)}\n`);
  return end;
}

/** Settles the last attempt and asks for the next in one write, so that both share a commit. Null means stop. */
async function exchange(
  { client, stopping }: KeeperContext,
  { needsShare }: Runner,
  settlement?: Settlement,
): Promise<Job | null> {
  let stopListening = (): void => {};
  const stopped = new Promise<null>((resolve) => stopListening = onAbort(stopping, () => resolve(null)));
  try {
    for (;;) {
      const settled = settlement && client.call("work-settle", settlement).then(() => settlement = undefined);
      const next = stopping.aborted ? stopped : client.call("work-next", { needsShare }).then(({ job }) => job);
      const lastWord = stopped.then(() => Promise.race([settled, delay(LAST_WORD_MS)])).then(() => null, () => null);
      try {
        return await Promise.race([Promise.all([settled, next]).then(([, job]) => job), lastWord]);
      } catch (error) {
        if (stopping.aborted) return null;
        if (!(error instanceof RoostError && error.code === "internal")) throw error;
        await delay(RETRY_MS);
      }
    }
  } finally {
    stopListening();
  }
}
