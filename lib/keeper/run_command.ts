import { startChild } from "../platform/child.ts";
import { onAbort } from "../platform/on_abort.ts";
import type { KeeperContext, RunEnd } from "./context/keeper_context.ts";

/** Runs a plain command, with both its outputs in the session's log. */
export async function runCommand(context: KeeperContext): Promise<RunEnd> {
  const { home, session, launch, env, mark, log } = context;
  const child = await startChild(launch.command!, {
    cwd: launch.cwd,
    env,
    mark,
    scratch: home.sessionFolder(session),
    onOutput: (chunk) => log.write(chunk),
  });
  context.track(child.pid);
  context.started(child.pid);
  onAbort(context.stopping, () => child.stop());
  const { exitCode, description } = await child.ended;
  return { state: exitCode === 0 ? "done" : "failed", exitCode, reason: description };
}
