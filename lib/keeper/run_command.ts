import { startChild } from "../platform/child.ts";
import { onAbort } from "../platform/on_abort.ts";
import type { KeeperContext, RunEnd } from "./context/keeper_context.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";

/** Runs a plain command, with both its outputs in the session's log. */
export async function runCommand(context: KeeperContext, sandbox: Sandbox | undefined): Promise<RunEnd> {
  const { home, session, launch, env, mark, log } = context;
  const denials = sandbox?.watchDenials();
  const child = await startChild(launch.command!, {
    cwd: launch.cwd,
    env,
    mark,
    scratch: home.sessionFolder(session),
    sandbox: sandbox?.forAgent("any"),
    onOutput: (chunk) => {
      denials?.add(chunk);
      log.write(chunk);
    },
  });
  context.track(child.pid);
  context.started(child.pid);
  onAbort(context.stopping, () => child.stop());
  const { exitCode, description } = await child.ended;
  if (exitCode !== 0 && denials?.advice) log.write(`roost: ${denials.advice.trim()}\n`);
  return { state: exitCode === 0 ? "done" : "failed", exitCode, reason: description };
}
