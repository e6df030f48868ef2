import { spawn } from "node:child_process";
import { constants } from "node:os";
import { startErrorOf } from "./child.ts";
import type { Environment } from "./environment.ts";
import { trySignal } from "./processes.ts";

/** The terminal sends these to every process in its foreground. */
const FROM_TERMINAL = ["SIGINT", "SIGQUIT", "SIGWINCH", "SIGCONT"] as const;
const ENDING = ["SIGHUP", "SIGTERM"] as const;

export interface ForegroundOptions {
  cwd: string;
  env: Environment;
  /** It may read and write the terminal but does not control it, and so cannot type into the user's shell. */
  isApart?: boolean;
  onStart?(pid: number): void;
}

/**
 * Runs a program on this process's terminal, and resolves to its exit status. No signal ends this process meanwhile.
 *
 * @throws {StartError} If it cannot be started.
 */
export async function runInForeground(command: string[], options: ForegroundOptions): Promise<number> {
  const [program, ...args] = command as [string, ...string[]];
  const { cwd, env, isApart = false, onStart } = options;
  const child = spawn(program, args, { cwd, env: { ...env, PWD: cwd }, stdio: "inherit", detached: isApart });
  const listeners = [...FROM_TERMINAL, ...ENDING].map((name) => {
    const isPassedOn = isApart || (ENDING as readonly string[]).includes(name);
    const listener = (): void => void (isPassedOn && child.pid && trySignal(isApart ? -child.pid : child.pid, name));
    process.on(name, listener);
    return [name, listener] as const;
  });
  if (child.pid) onStart?.(child.pid);
  try {
    return await new Promise((resolve, reject) => {
      child.on("error", (error) => reject(startErrorOf(error, program, cwd)));
      child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal!]));
    });
  } finally {
    for (const [name, listener] of listeners) process.off(name, listener);
  }
}
