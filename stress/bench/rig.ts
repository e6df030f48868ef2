import { spawnSync } from "node:child_process";
import { delay } from "../../lib/platform/delay.ts";
import { ScratchHome } from "../../lib/platform/scratch_home.ts";
import { messageOf } from "../../lib/protocol/errors.ts";

const PATIENCE_MS = 5 * 60_000;

export interface Run {
  /** From the spawn to the exit. */
  ms: number;
  stdout: string;
}

/** A scratch home in which one program is measured. */
export class Rig extends ScratchHome {
  /**
   * Runs a whole process and times it.
   *
   * @param options.output A descriptor for stdout, for output that is too large to keep.
   * @throws Unless it exits 0: a refusal is quick, and must not pass for a figure.
   */
  exec([program, ...args]: string[], options: { output?: number; env?: Record<string, string> } = {}): Run {
    const env = { ...this.env, ...options.env };
    const startedAt = performance.now();
    const { status, error, stdout, stderr } = spawnSync(program!, args, {
      cwd: this.cwd,
      env,
      stdio: ["ignore", options.output ?? "pipe", "pipe"],
      encoding: "utf8",
      maxBuffer: 2 ** 30,
      timeout: PATIENCE_MS,
    });
    const ms = performance.now() - startedAt;
    if (status === 0) return { ms, stdout: stdout ?? "" };
    throw new Error(`\`${[program, ...args].join(" ")}\` failed: ${error ? messageOf(error) : stderr || stdout}`);
  }
}

/** The first line that a program prints for `--version`, or undefined if it is not installed. */
export function versionOf(program: string): string | undefined {
  return spawnSync(program, ["--version"], { encoding: "utf8" }).stdout?.split("\n")[0] || undefined;
}

/** Tries until `probe` gives something truthy. A probe that throws is tried again. */
export async function eventually(what: string, probe: () => unknown, pauseMs: number = 10): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS;; await delay(pauseMs)) {
    let cause = "";
    try {
      if (await probe()) return;
    } catch (error) {
      cause = `: ${messageOf(error)}`;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}${cause}`);
  }
}
