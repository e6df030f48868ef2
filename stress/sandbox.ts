import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { currentEnvironment, type Environment, withoutRoost } from "../lib/platform/environment.ts";
import { Home } from "../lib/platform/home.ts";
import { endTree, membersOf } from "../lib/platform/process_tree.ts";
import type { ProcessId } from "../lib/platform/processes.ts";
import { selfCommand } from "../lib/platform/self.ts";

const PREFIX = "roost-sandbox-";
/** Not `ROOST_*`, so that a sandbox inside a sandbox is the only thing that replaces it. */
const MARK = "SANDBOX_OF_ROOST";

/** A temporary home, apart from the user's own, that leaves no process and no file even if its owner is killed. */
export class Sandbox {
  readonly folder: string = realpathSync(mkdtempSync(join(tmpdir(), PREFIX)));
  readonly home: Home = new Home(join(this.folder, "home"));
  /** An empty folder to run commands in. */
  readonly cwd: string = join(this.folder, "work");
  /** Give it to every process started for the sandbox: it names the home, and marks the process for the sweep. */
  readonly env: Environment = {
    ...withoutRoost(currentEnvironment()),
    ROOST_HOME: this.home.folder,
    [MARK]: this.folder,
  };
  readonly #watchdog: ChildProcess;

  constructor() {
    mkdirSync(this.cwd);
    // The shell reads until its stdin closes, which happens however this process ends.
    const script = ["-c", 'read _; exec "$@"', "watchdog", ...selfCommand("sweep", this.folder)];
    const env = { ...currentEnvironment(), [MARK]: "" };
    this.#watchdog = spawn("/bin/sh", script, { env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  }

  /** Every live process that was started for the sandbox. */
  processes(): ProcessId[] {
    return membersOf({ roots: [], mark: `${MARK}=${this.folder}` });
  }

  async close(): Promise<void> {
    await sweep(this.folder);
    const exited = new Promise((resolve) => this.#watchdog.once("exit", resolve));
    if (this.#watchdog.kill("SIGKILL")) await exited;
    this.#watchdog.stdin?.destroy();
  }
}

async function sweep(folder: string): Promise<void> {
  await endTree({ roots: [], mark: `${MARK}=${folder}` }, 0);
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** `roost sweep FOLDER`, which only a sandbox's watchdog runs. */
export async function main([, folder = ""]: string[]): Promise<number> {
  if (!basename(folder).startsWith(PREFIX)) return 2;
  await sweep(folder);
  return 0;
}
