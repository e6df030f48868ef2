import { type ChildProcess, spawn } from "node:child_process";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { errnoOf, messageOf } from "../protocol/errors.ts";
import { within } from "./delay.ts";
import type { Environment } from "./environment.ts";
import { exists } from "./home.ts";
import { takePipe } from "./pipe.ts";
import { endOrphansOf, endOwnTree } from "./own_trees.ts";
import { identify, type ProcessId, trySignal } from "./processes.ts";
import { bun } from "./runtime.ts";

/** How long output may trail a child whose processes are all gone. Only one that escaped keeps the pipe open longer. */
const DRAIN_PATIENCE_MS = 500;

/** Makes a command line run in a sandbox. */
export interface Enclosure {
  enclose(command: string[], cwd: string, env: Environment): { command: string[]; env: Environment };
}

export interface ChildOptions {
  sandbox?: Enclosure;
  cwd: string;
  env: Environment;
  /** A private folder for scratch files. */
  scratch: string;
  /** A descriptor to give as stdin. */
  stdin?: number;
  onOutput(chunk: Uint8Array): void;
  /** Without it, stderr goes to `onOutput`. */
  onErrorOutput?(chunk: Uint8Array): void;
  /** A `NAME=value` of `env` by which to find processes that left the child's session. */
  mark?: string;
}

export interface ChildExit {
  /** 128 plus the signal's number for a child that was killed, as in a shell. */
  exitCode: number;
  /** Such as `exit code 1` or `killed by SIGKILL`. */
  description: string;
}

export interface Child {
  pid: number;
  /** Undefined if the child was gone before it could be looked at. */
  id: ProcessId | undefined;
  /** Resolves once the child has exited, what it left running has been ended, and its output has been read. */
  ended: Promise<ChildExit>;
  /** Ends the child's whole process tree. */
  stop(): Promise<void>;
}

/** The program could not be started at all. */
export class StartError extends Error {}

/**
 * Starts a command in a session of its own, without a shell.
 *
 * @throws {StartError} With the cause in plain words.
 */
export async function startChild(command: string[], options: ChildOptions): Promise<Child> {
  const { cwd, mark, sandbox, onOutput, onErrorOutput } = options;
  const { command: [program, ...args], env } = sandbox?.enclose(command, cwd, options.env) ??
    { command, env: options.env };
  const out = bun && takePipe(options.scratch);
  const err = bun && onErrorOutput ? takePipe(options.scratch) : undefined;
  let child: ChildProcess;
  let exited: Promise<ChildExit>;
  try {
    const stdio = [options.stdin ?? "ignore", out?.writeFd ?? "pipe", (err ?? out)?.writeFd ?? "pipe"] as const;
    child = spawn(program!, args, { cwd, env, detached: true, stdio: [...stdio] });
    exited = new Promise((resolve) => child.once("exit", (code, signal) => resolve(exitOf(code, signal))));
    if (child.pid === undefined) await new Promise((_, reject) => child.once("error", reject));
  } catch (error) {
    for (const pipe of [out, err]) if (pipe) closeSync(pipe.readFd);
    throw startErrorOf(error, program!, cwd);
  } finally {
    for (const pipe of [out, err]) if (pipe) closeSync(pipe.writeFd);
  }
  const pid = child.pid!;
  const id = identify(pid);
  const drained = Promise.all([
    drain(out?.readFd ?? child.stdout, onOutput),
    drain(err?.readFd ?? child.stderr, onErrorOutput ?? onOutput),
  ]);
  let stopping: Promise<void> | undefined;
  const ended = exited.then(async (exit) => {
    await stopping;
    // Reading the whole process table costs more than a short command, so a clean exit with an empty group skips it.
    const looksClean = exit.exitCode === 0 && !trySignal(-pid, 0) && await within(20, drained);
    if (!looksClean) await endOrphansOf(pid, mark).then(() => within(DRAIN_PATIENCE_MS, drained));
    return exit;
  });
  return { pid, id, ended, stop: () => stopping ??= endOwnTree({ roots: id ? [id] : [], mark }) };
}

async function drain(
  source: number | AsyncIterable<Uint8Array> | null,
  onChunk: ChildOptions["onOutput"],
): Promise<void> {
  if (source === null) return;
  for await (const chunk of typeof source === "number" ? bun!.file(source).stream() : source) onChunk(chunk);
  if (typeof source === "number") closeSync(source);
}

export function exitOf(code: number | null, signal: NodeJS.Signals | null): ChildExit {
  return signal
    ? { exitCode: 128 + constants.signals[signal], description: `killed by ${signal}` }
    : { exitCode: code ?? 1, description: `exit code ${code}` };
}

export function startErrorOf(error: unknown, program: string, cwd: string): StartError {
  const causes: Record<string, string> = {
    ENOENT: exists(cwd) ? "no such program was found (ENOENT)" : `the folder ${cwd} does not exist`,
    EACCES: "permission denied; it is not an executable file",
    ENOEXEC: "it is no program, and has no #! line",
  };
  return new StartError(`Cannot start ${program}: ${causes[errnoOf(error) ?? ""] ?? messageOf(error)}`);
}
