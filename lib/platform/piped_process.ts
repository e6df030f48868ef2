import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { type ChildExit, type Enclosure, exitOf, startErrorOf } from "./child.ts";
import { within } from "./delay.ts";
import type { Environment } from "./environment.ts";
import { endOrphansOf, endOwnTree } from "./own_trees.ts";
import { STOP_GRACE_MS } from "./process_tree.ts";
import { identify } from "./processes.ts";
import { Tail } from "./tail.ts";

const COMPLAINT_MAX_BYTES = 2000;
/** How long output may trail a process that is gone. */
const DRAIN_PATIENCE_MS = 500;

export interface PipedProcess {
  stdin: Writable;
  stdout: Readable;
  pid: number;
  /** Resolves once it and all that it started are gone. The description ends with its last words on stderr. */
  ended: Promise<ChildExit>;
  stop(): Promise<unknown>;
  /** Closes its stdin, and stops it only if it does not then end by itself. */
  finish(): Promise<unknown>;
}

/**
 * Starts a program in a session of its own, with pipes to talk over.
 *
 * @throws {StartError} With the cause in plain words.
 */
export async function startPipedProcess(
  command: string[],
  options: { cwd: string; env: Environment; mark?: string; sandbox?: Enclosure },
): Promise<PipedProcess> {
  const { cwd, mark, sandbox } = options;
  const { command: [program, ...args], env } = sandbox?.enclose(command, cwd, options.env) ??
    { command, env: options.env };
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
      await Promise.all([stopping, endOrphansOf(pid, mark)]);
      await within(DRAIN_PATIENCE_MS, drained);
      stdin.destroy();
      return { exitCode, description: stopping ? description : `${description}\n${complaint.text()}`.trim() };
    });
  const stop = (): Promise<unknown> => {
    stopping ??= endOwnTree({ roots: id ? [id] : [], mark });
    stdin.end();
    return ended;
  };
  const finish = async (): Promise<unknown> => {
    stdin.end();
    return await within(STOP_GRACE_MS, ended) ?? await stop();
  };
  return { pid, stdin, stdout, ended, stop, finish };
}
