import { closeSync, existsSync } from "node:fs";
import { resolve } from "node:path";
import { startChild } from "../../platform/child.ts";
import { openText } from "../../platform/files.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { Tail } from "../../platform/tail.ts";
import type { Launch } from "../../protocol/launch.ts";
import { withErrorFirst } from "../checks/output_digest.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import type { Runner } from "./runner.ts";

const RESULT_MAX_BYTES = 16 * 1024;
const REASON_MAX_BYTES = 4 * 1024;

/** Runs the pool's command once for each task, with the task's brief on stdin. */
export function commandRunner(context: KeeperContext): Runner {
  const { home, session, launch, mark } = context;
  const scratch = home.sessionFolder(session);
  return {
    async run({ job, cwd, env, log, sandbox, cancelled }) {
      const [output, errors] = [new Tail(RESULT_MAX_BYTES), new Tail(REASON_MAX_BYTES)];
      const stdin = openText(`${scratch}/brief`, job.brief);
      const child = await startChild(commandIn(cwd, launch), {
        cwd,
        env,
        mark,
        scratch,
        sandbox: sandbox?.forAgent("any"),
        stdin,
        onOutput: (chunk) => {
          output.add(chunk);
          log(chunk);
        },
        onErrorOutput: (chunk) => {
          errors.add(chunk);
          log(chunk);
        },
      }).finally(() => closeSync(stdin));
      context.track(child.pid);
      const stopListening = onAbort(cancelled, () => child.stop());
      const { exitCode, description } = await child.ended;
      stopListening();
      // A command may well exit 0 on SIGTERM, and that is no sign that its work is done.
      if (exitCode === 0 && !cancelled.aborted) return { outcome: "done", text: output.text() };
      const lastWords = errors.text() || output.text().slice(-REASON_MAX_BYTES);
      return { outcome: "failed", text: withErrorFirst(description, lastWords) };
    },
  };
}

/** A script named by a relative path may be one that was never committed, and so is not in the task's worktree. */
function commandIn(cwd: string, launch: Launch): string[] {
  const [program, ...args] = launch.command as [string, ...string[]];
  const isMissing = cwd !== launch.cwd && program.includes("/") && !existsSync(resolve(cwd, program));
  return [isMissing ? resolve(launch.cwd, program) : program, ...args];
}
