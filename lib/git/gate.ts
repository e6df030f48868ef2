/** The steps of the gate that a worker's keeper and the daemon's merge queue have in common. */
import { mkdir } from "node:fs/promises";
import { resolve } from "node:path";
import { startChild } from "../platform/child.ts";
import { later } from "../platform/delay.ts";
import type { Environment } from "../platform/environment.ts";
import { Tail } from "../platform/tail.ts";
import { withUmask } from "../platform/umask.ts";
import { formatDuration } from "../protocol/duration.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Gate, TaskWorktree, Work } from "../protocol/launch.ts";
import { commitMessage, commitWork } from "./commit_work.ts";
import { type GitPlace, withoutRepositoryVariables } from "./run_git.ts";
import { noteByproducts } from "./worktree_status.ts";

const OUTPUT_MAX_BYTES = 8 * 1024;

/** Where the gate's commands run, and where their output goes. */
export interface Site extends GitPlace {
  env: Environment;
  signal: AbortSignal;
  /** A private folder for scratch files. */
  scratch: string;
  log(data: string | Uint8Array): void;
  /** Told each command's pid. */
  track?(pid: number): void;
}

/** `site`, moved to the checkout at `top`: to the subfolder that the user started in, and with the task's variables. */
export async function siteIn(site: Site, worktree: TaskWorktree, top: string = worktree.path): Promise<Site> {
  const cwd = resolve(top, worktree.subfolder);
  // The user may stand in a folder that has no committed file yet.
  await mkdir(cwd, { recursive: true });
  const env = {
    ...withoutRepositoryVariables(site.env),
    PWD: cwd,
    ROOST_TASK_REPOSITORY: worktree.repository,
    ROOST_TASK_BRANCH: worktree.branch,
    ROOST_TASK_BASE: worktree.base,
  };
  return { ...site, cwd, env };
}

/** Runs the gate's setup or verify command, if it has one. Gives nothing if it passes, else why not, with its output. */
export async function runCheck(site: Site, gate: Gate, step: "setup" | "verify"): Promise<string | undefined> {
  const command = gate[step];
  if (command === null) return undefined;
  const { cwd, scratch, signal, log } = site;
  const output = new Tail(OUTPUT_MAX_BYTES);
  const failure = (how: string): string => `The ${step} command failed (${how}): ${command}\n${output.text()}`.trim();
  log(`── ${step}: ${command}\n`);
  // A mark of its own, so that ending what it leaves behind spares the rest of the session.
  const id = crypto.randomUUID();
  const options = { cwd, scratch, env: { ...site.env, ROOST_TASK_CHECK: id }, mark: `ROOST_TASK_CHECK=${id}` };
  const onOutput = (chunk: Uint8Array): void => {
    output.add(chunk);
    log(chunk);
  };
  const child = await withUmask(site.umask, () => startChild(["/bin/sh", "-c", command], { ...options, onOutput }))
    .catch(messageOf);
  if (typeof child === "string") return failure(child);
  site.track?.(child.pid);

  let cutShort: string | undefined;
  const stop = (why: string): void => void (cutShort ??= why, child.stop());
  const onAbort = (): void => stop("interrupted");
  const cancelTimer = later(gate.timeoutMs, () => stop(`timed out after ${formatDuration(gate.timeoutMs)}`));
  if (signal.aborted) onAbort();
  signal.addEventListener("abort", onAbort);
  const { exitCode, description } = await child.ended;
  cancelTimer();
  signal.removeEventListener("abort", onAbort);
  // A command may exit 0 when it is told to stop, and has then proved nothing.
  if (exitCode === 0 && !cutShort) return undefined;
  log(`── ${step} failed: ${cutShort ?? description}\n`);
  return failure(cutShort ?? description);
}

/** Commits what a task's holder left, if it has a worktree, and verifies it. `site` is where the holder worked. */
export async function checkWork(
  site: Site,
  gate: Gate,
  task: { id: number; title: string },
): Promise<{ problem: string } | { work?: Work }> {
  const { worktree } = gate;
  const top = { ...site, cwd: worktree?.path ?? site.cwd };
  const work = worktree ? await commitWork(top, worktree, commitMessage(task)) : undefined;
  if (work && "problem" in work) {
    site.log(`── ${work.problem}\n`);
    return work;
  }
  const problem = await runCheck(site, gate, "verify");
  // Record the files that verify wrote even if it was interrupted; otherwise the next attempt would commit them.
  if (worktree && gate.verify !== null) await noteByproducts({ ...top, signal: undefined });
  return problem ? { problem } : { work };
}
