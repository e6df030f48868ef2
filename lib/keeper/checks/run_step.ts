import { hideBunVariables } from "../../platform/bun_variables.ts";
import { type ChildOptions, startChild } from "../../platform/child.ts";
import { later } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { CAN_ADOPT } from "../../platform/orphans.ts";
import { withOwnNetwork } from "../../platform/own_network.ts";
import { selfCommand } from "../../platform/self.ts";
import { endStrays } from "../../platform/strays.ts";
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
  missingModule?: string;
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
  const { signal, log, watcher } = site;
  const sandbox = step === "setup" ? site.sandbox?.forSetup() : site.sandbox;
  const denials = sandbox?.watchDenials();
  const output = new OutputDigest(OUTPUT_MAX_BYTES);
  log(`── ${step}: ${command}\n`);
  const onOutput = (chunk: Uint8Array): void => {
    output.add(chunk);
    denials?.add(chunk);
    log(chunk);
  };
  const isApart = step === "verify" && watcher?.isApart;
  const { exitCode, description: how } = await runLine({ ...site, sandbox }, command, timeoutMs, { onOutput }, isApart);
  for (const port of output.portsSaidInUse) watcher?.portsSaidInUse.add(port);
  if (watcher) watcher.saysAddressIsInUse ||= output.saysAddressIsInUse;
  if (signal.aborted) log(`── ${step} was interrupted\n`);
  signal.throwIfAborted();
  if (exitCode === 0) return undefined;

  log(`── ${step} failed: ${how}\n`);
  const { error, text } = output.end();
  const details = text ? `${error}\n$ ${command}\n${text}` : command;
  const advice = denials?.advice ?? "";
  return {
    step,
    exitCode,
    error: error || how,
    advice,
    text: `The ${step} command failed (${how}): ${details}${advice}`,
    isAddressInUse: output.saysAddressIsInUse,
    missingModule: output.missingModule,
  };
}

/** Runs a shell line until all that it started has ended. `exitCode` is null if it ran out of time. */
export async function runLine(
  site: Site,
  command: string,
  timeoutMs: number,
  streams: Pick<ChildOptions, "stdin" | "onOutput" | "onErrorOutput">,
  hasOwnNetwork: boolean = false,
): Promise<{ exitCode: number | null; description: string }> {
  const { cwd, scratch, signal, watcher, sandbox, checkoutTop } = site;
  const tenancy = checkoutTop ? { folder: checkoutTop, since: Date.now() } : undefined;
  const needsAdopter = CAN_ADOPT && !sandbox?.endsOrphans;
  const words = needsAdopter ? selfCommand("step", command) : ["/bin/sh", "-c", command];
  const env = needsAdopter ? hideBunVariables(site.env) : site.env;
  const options = {
    cwd,
    scratch,
    sandbox: hasOwnNetwork ? withOwnNetwork(sandbox) : sandbox,
    ...markedApart(env),
    ...streams,
  };
  const child = await withUmask(site.umask, () => startChild(words, options)).catch(messageOf);
  if (typeof child === "string") return { exitCode: CANNOT_RUN, description: child };
  if (watcher) watcher.pid = child.pid;

  let timedOut = false;
  const cancelTimer = later(timeoutMs, () => {
    timedOut = true;
    child.stop();
  });
  const stopListening = onAbort(signal, () => child.stop());
  const exit = await child.ended;
  if (!CAN_ADOPT) await endStrays(options.mark, tenancy);
  cancelTimer();
  stopListening();
  if (watcher) watcher.pid = undefined;
  // A command may exit 0 when it is told to stop, and has then proved nothing.
  return timedOut ? { exitCode: null, description: `timed out after ${formatDuration(timeoutMs)}` } : exit;
}

/** `env` with a mark of its own, so that ending what a program leaves behind spares the rest of the session. */
export function markedApart(env: Environment): { env: Environment; mark: string } {
  const id = crypto.randomUUID();
  return { env: { ...env, ROOST_TASK_CHECK: id }, mark: `ROOST_TASK_CHECK=${id}` };
}
