import { spawn } from "node:child_process";
import { type ChildExit, exitOf, startErrorOf } from "../../platform/child.ts";
import { within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { endTree, orphansOf } from "../../platform/process_tree.ts";
import { identify } from "../../platform/processes.ts";
import { Tail } from "../../platform/tail.ts";
import type { AgentPipes } from "./drivers/driver.ts";

const COMPLAINT_MAX_BYTES = 2000;
/** How long output may trail a process that is gone. */
const DRAIN_PATIENCE_MS = 500;

export interface AgentProcess extends AgentPipes {
  pid: number;
  /** Resolves once it and all that it started are gone. The description ends with its last words on stderr. */
  ended: Promise<ChildExit>;
  stop(): Promise<unknown>;
}

/**
 * Starts an agent in a session of its own, with pipes to talk over.
 *
 * @throws {StartError} With the cause in plain words.
 */
export async function startAgentProcess(
  [program, ...args]: string[],
  { cwd, env, mark }: { cwd: string; env: Environment; mark: string },
): Promise<AgentProcess> {
  let child;
  try {
    const starting = child = spawn(program!, args, { cwd, env, detached: true });
    if (starting.pid === undefined) await new Promise((_, reject) => starting.once("error", reject));
  } catch (error) {
    throw startErrorOf(error, program!, cwd);
  }
  const { stdin, stdout, stderr } = child;
  const pid = child.pid!;
  const id = identify(pid);
  // Agents chatter on stderr, so it is shown only when one dies.
  const complaint = new Tail(COMPLAINT_MAX_BYTES);
  stderr.on("data", (chunk: Uint8Array) => complaint.add(chunk));
  // A broken pipe means that the process is ending, and `ended` tells how.
  stdin.on("error", () => {});
  const drained = new Promise((resolve) => child.once("close", resolve));
  let stopping: Promise<void> | undefined;
  const ended = new Promise<ChildExit>((resolve) => child.once("exit", (code, signal) => resolve(exitOf(code, signal))))
    .then(async ({ exitCode, description }) => {
      await Promise.all([stopping, endTree({ roots: orphansOf(pid), mark })]);
      await within(DRAIN_PATIENCE_MS, drained);
      stdin.destroy();
      return { exitCode, description: stopping ? description : `${description}\n${complaint.text()}`.trim() };
    });
  const stop = (): Promise<unknown> => {
    stopping ??= endTree({ roots: id ? [id] : [], mark });
    stdin.end();
    return ended;
  };
  return { pid, stdin, stdout, ended, stop };
}
