import { spawn } from "node:child_process";
import { revealBunVariables } from "../../platform/bun_variables.ts";
import { type ChildExit, exitOf } from "../../platform/child.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import { adoptOrphans } from "../../platform/orphans.ts";

/**
 * `roost step COMMAND`, which only a keeper runs. A clerk runs several commands at once, so each needs a parent of its
 * own to adopt, and then to end, the processes that it leaves behind.
 */
export async function main([, command]: string[]): Promise<number> {
  const { ROOST_TASK_CHECK: id } = process.env;
  if (!command || !id) return 2;
  // The keeper signals the command too, and this process must outlive it.
  process.on("SIGTERM", () => {});
  const endOrphans = adoptOrphans(`ROOST_TASK_CHECK=${id}`);
  const child = spawn("/bin/sh", ["-c", command], { stdio: "inherit", env: revealBunVariables(currentEnvironment()) });
  const { exitCode } = await new Promise<ChildExit>((resolve) =>
    child.once("exit", (code, signal) => resolve(exitOf(code, signal)))
  );
  await endOrphans();
  return exitCode;
}
