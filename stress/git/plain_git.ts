/** Runs git as a person would. Nothing here comes from `lib/git`, so a fault in that cannot hide itself. */
import { execFile } from "node:child_process";
import type { Environment } from "../../lib/platform/environment.ts";

export interface Place {
  cwd: string;
  env: Environment;
}

export interface Ran {
  ok: boolean;
  lines: string[];
  stderr: string;
}

export function run({ cwd, env }: Place, [program, ...args]: string[], input: string = ""): Promise<Ran> {
  return new Promise((resolve) => {
    const child = execFile(program!, args, { cwd, env, maxBuffer: 2 ** 30 }, (error, stdout, stderr) => {
      resolve({ ok: !error, lines: stdout.split("\n").filter(Boolean), stderr: stderr || (error?.message ?? "") });
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** The lines that git prints. It must succeed. */
export async function git(place: Place, args: string[], input?: string): Promise<string[]> {
  const { ok, lines, stderr } = await run(place, ["git", ...args], input);
  if (!ok) throw new Error(`git ${args.join(" ")} failed: ${stderr}`);
  return lines;
}
