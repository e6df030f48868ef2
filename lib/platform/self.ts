import process from "node:process";
import { bun } from "./runtime.ts";

/** Read at start: once the binary has been replaced, the system reports the old one as deleted. */
const executable = process.execPath;

/** The command line that starts this same program with `args`. */
export function selfCommand(...args: string[]): [string, ...string[]] {
  if (bun ? bun.main.startsWith("/$bunfs/") : Deno.build.standalone) return [executable, ...args];
  const inProject = (name: string): string => decodeURIComponent(new URL(`../../${name}`, import.meta.url).pathname);
  if (bun) return [executable, inProject("main.ts"), ...args];
  return [executable, "run", "-A", "--no-check", "--config", inProject("deno.json"), inProject("main.ts"), ...args];
}
