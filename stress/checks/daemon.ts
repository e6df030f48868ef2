/** Checkers that every scenario ends with. */
import type { ProcessId } from "../../lib/platform/processes.ts";

export function noProcessLeft(left: ProcessId[]): string[] {
  return left.map(({ pid }) => `The process ${pid} outlived the shutdown`);
}

/** The daemon survives an error that nothing caught, and logs it. */
export function noFaultLogged(daemonLog: string): string[] {
  return daemonLog.split("\n").filter((line) => /^\S+ Unexpected/.test(line));
}
