/** The checks of what lies in the home. */
import { accessSync, constants, lstatSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Client } from "../../../client/client.ts";
import { readConfig } from "../../../platform/config.ts";
import { within } from "../../../platform/delay.ts";
import { mayAutostart } from "../../../platform/environment.ts";
import { findProgram } from "../../../platform/find_program.ts";
import { exists, type Home } from "../../../platform/home.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { PROTOCOL } from "../../../protocol/envelope.ts";
import { VERSION } from "../../../protocol/version.ts";
import { hasLiveKeepers } from "../live_keepers.ts";
import type { Programs } from "../programs.ts";
import { ok, type Outcome, problem } from "./finding.ts";

const ANSWER_PATIENCE_MS = 3000;
const FREE_MIN_BYTES = 256e6;

export const OWN_HOME_ADVICE = "Set ROOST_HOME to a folder of your own";

function size(bytes: number): string {
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export function checkHome(home: Home): Outcome {
  home.requireOwn();
  let nearest = home.folder;
  while (!exists(nearest)) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    const fix = nearest === home.folder ? `chmod 700 ${nearest}` : OWN_HOME_ADVICE;
    return problem("fail", `Cannot write in ${nearest}: ${messageOf(error)}`, fix);
  }
  const { bavail, bsize } = statfsSync(nearest);
  const free = `${size(bavail * bsize)} free`;
  if (bavail * bsize < FREE_MIN_BYTES) {
    const fix = "Free some space: on a full disk every change is refused. `roost rm SESSION` deletes a session's log";
    return problem(bavail === 0 ? "fail" : "warn", `${home.folder} has only ${free}`, fix);
  }
  if (nearest !== home.folder) return ok(`${home.folder} will be made at the first command; ${free}`);
  if (statSync(nearest).mode & 0o077) {
    return problem("warn", `${nearest} is open to other users`, `chmod 700 ${nearest}`);
  }
  return ok(`${home.folder}; ${free}`);
}

export async function checkSocket(home: Home): Promise<Outcome> {
  const stats = lstatSync(home.socket, { throwIfNoEntry: false });
  if (stats && !stats.isSocket()) return problem("fail", `${home.socket} is not a socket`, "Move it away");
  const client = new Client({ home, autostart: false });
  const daemon = await within(ANSWER_PATIENCE_MS, client.call("ping", {})).catch(() => null);
  client.close();
  if (daemon === null) return withoutDaemon(home, stats !== undefined);
  if (!daemon) {
    const fix =
      `Its pid is in ${home.daemonLog}. Resume it with \`kill -CONT\`, or use \`kill -9\`: no agent is interrupted`;
    return problem("fail", `The daemon on ${home.socket} does not answer`, fix);
  }
  if (daemon.version !== VERSION || daemon.protocol !== PROTOCOL) {
    const detail = `The daemon is roost ${daemon.version} (protocol ${daemon.protocol}), and this is ${VERSION}`;
    const fix = "Run `roost shutdown --keep-sessions`. The next command starts this version";
    return problem(daemon.protocol === PROTOCOL ? "warn" : "fail", detail, fix);
  }
  if ((stats?.mode ?? 0) & 0o077) {
    return problem("warn", `${home.socket} is open to other users`, `chmod 600 ${home.socket}`);
  }
  return ok(`The daemon answers on ${home.socket} as pid ${daemon.pid}`);
}

function withoutDaemon(home: Home, hasSocket: boolean): Outcome {
  const state = hasSocket ? `No daemon answers on ${home.socket}` : "The daemon is not running";
  const start = mayAutostart() ? "Run `roost ps` to start it" : "Run `roost serve`, or unset ROOST_AUTOSTART";
  if (hasLiveKeepers(home)) return problem("warn", `${state}, and sessions are waiting for it`, start);
  if (!mayAutostart()) return problem("warn", `${state}, and ROOST_AUTOSTART=0 keeps commands from starting it`, start);
  return ok(`${state}; the next command starts it`);
}

export async function checkStore(home: Home, programs: Programs): Promise<Outcome> {
  if (!exists(home.store) && !exists(`${home.store}-wal`)) return ok(`${home.store} will be made at the first command`);
  const fault = await programs.examineStore(home.store);
  if (fault) return problem("fail", `${home.store}: ${fault.cause}`, fault.fix);
  return ok(`${home.store} passed a full integrity check; ${size(statSync(home.store).size)}`);
}

export function checkConfig(home: Home): Outcome {
  const { notify } = readConfig(home);
  if (Array.isArray(notify) && !findProgram(notify[0]!)) {
    const fix = `Install it, or correct "notify" in ${home.config}`;
    return problem("warn", `The notify command's program "${notify[0]}" was not found`, fix);
  }
  return ok(exists(home.config) ? home.config : `There is no ${home.config}, so the defaults hold`);
}
