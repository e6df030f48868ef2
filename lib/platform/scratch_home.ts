import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { currentEnvironment, type Environment, withoutRoost } from "./environment.ts";
import { Home } from "./home.ts";
import { endTree, membersOf } from "./process_tree.ts";
import type { ProcessId } from "./processes.ts";
import { selfCommand } from "./self.ts";

const PREFIX = "roost-scratch-";
/** Not `ROOST_*`, so that a scratch home inside a scratch home is the only thing that replaces it. */
const MARK = "SCRATCH_HOME_OF_ROOST";

/** A temporary home, apart from the user's own, that leaves no process and no file even if its owner is killed. */
export class ScratchHome {
  readonly folder: string = realpathSync(mkdtempSync(join(tmpdir(), PREFIX)));
  readonly home: Home = new Home(join(this.folder, "home"));
  /** An empty folder to run commands in. */
  readonly cwd: string = join(this.folder, "work");
  /** Give it to every process started for the scratch home: it names the home, and marks the process for the sweep. */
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

  /** Every live process that was started for the scratch home. */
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
  const endAndRemove = async (): Promise<void> => {
    await endTree({ roots: [], mark: `${MARK}=${folder}` }, 0);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  // A process shows no environment while it is in `exec`, so one may be missed and go on writing.
  await endAndRemove().catch(endAndRemove);
}

/** `roost sweep FOLDER`, which only a scratch home's watchdog runs. */
export async function main([, folder = ""]: string[]): Promise<number> {
  if (!basename(folder).startsWith(PREFIX)) return 2;
  await sweep(folder);
  return 0;
}
