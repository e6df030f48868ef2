import { spawn } from "node:child_process";
import { mkdirSync, rmSync, statSync } from "node:fs";
import { withoutBunVariables } from "../platform/bun_variables.ts";
import { currentEnvironment, withoutSession } from "../platform/environment.ts";
import type { Home } from "../platform/home.ts";
import { selfCommand } from "../platform/self.ts";
import { errnoOf, RoostError } from "../protocol/errors.ts";
import { startThroughService } from "./start_service.ts";

/** A turn that is older than this belongs to a starter that died. */
const TURN_MAX_MS = 2000;

/**
 * Takes the turn to start the daemon, so that fifty keepers that lose it at once do not start fifty. This only saves
 * work: the daemon's lock is what keeps it single.
 *
 * @returns The function that gives the turn up, or undefined if another process has it.
 */
export function takeTurn(home: Home): (() => void) | undefined {
  const giveUp = (): void => rmSync(home.startingMarker, { force: true, recursive: true });
  home.prepare();
  const takenAt = statSync(home.startingMarker, { throwIfNoEntry: false })?.mtimeMs;
  if (takenAt !== undefined && Math.abs(Date.now() - takenAt) > TURN_MAX_MS) giveUp();
  try {
    mkdirSync(home.startingMarker);
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return undefined;
  }
  return giveUp;
}

/**
 * Starts a daemon in the background. Resolves once it listens, or has left the field to another.
 *
 * @throws {RoostError} With the daemon's own words if it cannot start.
 */
export async function startDaemon(home: Home): Promise<void> {
  if (await startThroughService(home)) return;
  const env = {
    ...withoutBunVariables(withoutSession(currentEnvironment())),
    ROOST_HOME: home.folder,
    ROOST_SERVICE: "1",
  };
  // The shell exits at once, so the daemon is no descendant of a session that may later be stopped with its whole tree.
  const script = '"$@" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- &';
  const shell = spawn("/bin/sh", ["-c", script, "roost", ...selfCommand("serve", "--background")], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let complaint = "";
  shell.stderr.setEncoding("utf8").on("data", (text: string) => complaint += text);
  const isUp = await new Promise((resolve, reject) => {
    shell.on("error", reject).stdout.once("data", () => resolve(true));
    shell.stderr.once("end", () => resolve(false));
  });
  shell.stdout.destroy();
  shell.stderr.destroy();
  if (!isUp && complaint) throw new RoostError("unreachable", complaint.replace(/^roost: /, "").trim());
}
