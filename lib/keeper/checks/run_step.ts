import { startChild } from "../../platform/child.ts";
import { later } from "../../platform/delay.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { selfCommand } from "../../platform/self.ts";
import { withUmask } from "../../platform/umask.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { messageOf } from "../../protocol/errors.ts";
import { OutputDigest } from "./output_digest.ts";
import type { Site } from "./site.ts";

/** A shell's exit code for a program that cannot be run. */
const CANNOT_RUN = 126;
const OUTPUT_MAX_BYTES = 8 * 1024;

/** How a setup or verify command failed. */
export interface Failure {
  step: "setup" | "verify";
  /** The line of the output that states the error, or else how the command ended. */
  error: string;
  /** The cause, the command and the output that matters, for the worker. */
  text: string;
  exitCode: number | null;
  isAddressInUse: boolean;
  /** A further line that says how to let a write through the sandbox, or nothing. */
  advice: string;
}

/** Why no task can be worked on, when setup fails where no task has changed anything. */
export function setupFault(base: string, { error, advice }: Failure): string {
  return `The setup command fails in a clean checkout of ${base}: ${error}${advice}`;
}

/** Runs a shell line of the gate's. It has passed or failed only once all that it started has ended. */
export async function runStep(
  site: Site,
  step: Failure["step"],
  command: string,
  timeoutMs: number,
): Promise<Failure | undefined> {
  const { cwd, scratch, signal, log, watcher, sandbox } = site;
  const denials = sandbox?.watchDenials();
  const output = new OutputDigest(OUTPUT_MAX_BYTES);
  const failure = (how: string, exitCode: number | null): Failure => {
    log(`── ${step} failed: ${how}\n`);
    const { error, text } = output.end();
    const details = text ? `${error}\n$ ${command}\n${text}` : command;
    const advice = denials?.advice ?? "";
    const isAddressInUse = output.saysAddressIsInUse;
    return {
      step,
      exitCode,
      error: error || how,
      advice,
      text: `The ${step} command failed (${how}): ${details}${advice}`,
      isAddressInUse,
    };
  };
  log(`── ${step}: ${command}\n`);
  // The step has a mark of its own, so that ending what it leaves behind spares the rest of the session.
  const id = crypto.randomUUID();
  const options = { cwd, scratch, env: { ...site.env, ROOST_TASK_CHECK: id }, mark: `ROOST_TASK_CHECK=${id}` };
  const words = sandbox?.endsOrphans ? ["/bin/sh", "-c", command] : selfCommand("step", command);
  const onOutput = (chunk: Uint8Array): void => {
    output.add(chunk);
    denials?.add(chunk);
    log(chunk);
  };
  const child = await withUmask(site.umask, () => startChild(words, { ...options, sandbox, onOutput }))
    .catch(messageOf);
  if (typeof child === "string") return failure(child, CANNOT_RUN);
  if (watcher) watcher.pid = child.pid;

  let timedOut = false;
  const cancelTimer = later(timeoutMs, () => {
    timedOut = true;
    child.stop();
  });
  const stopListening = onAbort(signal, () => child.stop());
  const { exitCode, description } = await child.ended;
  cancelTimer();
  stopListening();
  if (watcher) {
    watcher.pid = undefined;
    watcher.saysAddressIsInUse ||= output.saysAddressIsInUse;
  }
  if (signal.aborted) log(`── ${step} was interrupted\n`);
  signal.throwIfAborted();
  // A command may exit 0 when it is told to stop, and has then proved nothing.
  if (timedOut) return failure(`timed out after ${formatDuration(timeoutMs)}`, null);
  return exitCode === 0 ? undefined : failure(description, exitCode);
}
