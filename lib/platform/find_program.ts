import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";

/** The file that would run for `program`, found as a shell in `cwd` finds it. */
export function findProgram(
  program: string,
  { cwd = "", env = process.env }: { cwd?: string; env?: Record<string, string | undefined> } = {},
): string | undefined {
  const folders = program.includes("/") ? [""] : env.PATH?.split(":") ?? [];
  return folders.map((folder) => resolve(cwd, folder, program)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    // A sandbox looks for a dozen programs in every folder of the PATH, and an error for each miss would cost 1 ms.
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
