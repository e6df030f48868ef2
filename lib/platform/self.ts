import { bun } from "./runtime.ts";

/** Once the binary has been replaced, Linux marks the old one's path. The new one at that path is what should start. */
const executable = process.execPath.replace(/ \(deleted\)$/, "");

/** The command line that starts this same program with `args`. */
export function selfCommand(...args: string[]): [string, ...string[]] {
  if (bun ? bun.main.startsWith("/$bunfs/") : Deno.build.standalone) return [executable, ...args];
  const inProject = (name: string): string => decodeURIComponent(new URL(`../../${name}`, import.meta.url).pathname);
  if (bun) return [executable, inProject("main.ts"), ...args];
  return [executable, "run", "-A", "--no-check", "--config", inProject("deno.json"), inProject("main.ts"), ...args];
}
