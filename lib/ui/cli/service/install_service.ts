import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { Client } from "../../../client/client.ts";
import { startThroughService } from "../../../client/start_service.ts";
import { delay } from "../../../platform/delay.ts";
import { currentEnvironment, withoutSession } from "../../../platform/environment.ts";
import { replaceFile } from "../../../platform/files.ts";
import { exists, hashOf, Home } from "../../../platform/home.ts";
import { identify, isAlive } from "../../../platform/processes.ts";
import { selfCommand } from "../../../platform/self.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { shellLine } from "../../../protocol/shell_line.ts";
import { hasLiveKeepers } from "../live_keepers.ts";
import { launchd } from "./launchd.ts";
import type { Manager } from "./manager.ts";
import { systemd } from "./systemd.ts";

const MANAGERS = { systemd, launchd };
const FIRST_START_PATIENCE_MS = 15_000;

export type ManagerName = keyof typeof MANAGERS;

/** The service of a home, for the manager of that name or else this system's. */
export function serviceOf(home: Home, manager?: ManagerName): Manager {
  const { PATH, HOME, XDG_STATE_HOME } = withoutSession(currentEnvironment());
  const isDefault = home.folder === Home.current({ HOME, XDG_STATE_HOME }).folder;
  return MANAGERS[manager ?? (process.platform === "darwin" ? "launchd" : "systemd")]({
    name: isDefault ? "roost" : `roost-${hashOf(home.folder).slice(0, 8)}`,
    // With --background a daemon that runs already is no failure, which the manager would retry without end.
    command: selfCommand("serve", "--background"),
    // The file is no place for keys, so it has only what finds the home, git and the notify command.
    env: { ROOST_HOME: home.folder, ...PATH && { PATH } },
  });
}

/** The first line of the script that starts the service. It spares a command the wait for a roost that is gone. */
export function programGuard(): string {
  return `${shellLine(["test", "-x", selfCommand()[0]])} || exit\n`;
}

/** Runs one of the manager's commands, and gives its complaint if it fails. */
function complaintOf(words: string[]): string | undefined {
  const { status, stderr, error } = spawnSync(words[0]!, words.slice(1), {
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  if (status === 0) return undefined;
  return `\`${shellLine(words)}\` failed: ${error?.message ?? (stderr.trim() || `exit code ${status}`)}`;
}

/** Shuts a running daemon down, and leaves its sessions for the next. */
async function makeWay(home: Home): Promise<void> {
  const client = new Client({ home, autostart: false });
  const answer = await client.call("shutdown", { keepSessions: true }).catch((error) => {
    if (error.code !== "unreachable") throw error;
  }).finally(() => client.close());
  const daemon = answer && identify(answer.pid);
  while (daemon && isAlive(daemon)) await delay(5);
}

/** Writes the service and moves the daemon into it. Sessions go on, also if that fails. */
export async function installService(home: Home): Promise<Manager> {
  const service = serviceOf(home);
  const absence = complaintOf(service.probe);
  if (absence) {
    const advice = "Have your own supervisor run `roost serve`";
    throw new RoostError("unsupported", `No service manager answers for this user. ${absence}. ${advice}`);
  }
  home.prepare();
  const wasInstalled = exists(service.file);
  mkdirSync(dirname(service.file), { recursive: true });
  await makeWay(home);
  // launchd refuses to load a service that it has already.
  if (wasInstalled) complaintOf(service.unload);
  try {
    replaceFile(service.file, service.text);
    for (const words of service.load) {
      const complaint = complaintOf(words);
      if (complaint) throw new RoostError("internal", `The service was not installed. ${complaint}`);
    }
    replaceFile(home.serviceStarter, `${programGuard()}${service.start.map((words) => shellLine(words)).join("\n")}\n`);
    if (await startThroughService(home, FIRST_START_PATIENCE_MS)) return service;
    const cause = complaintOf(service.start.at(-1)!) ?? "`roost serve` shows why";
    throw new RoostError("internal", `The service was not installed, since its daemon did not start. ${cause}`);
  } catch (error) {
    await removeService(home, service);
    throw error;
  }
}

/** Removes the home's service, and gives its file if there was one. */
export async function uninstallService(home: Home): Promise<string | undefined> {
  const service = serviceOf(home);
  if (!exists(service.file) && !exists(home.serviceStarter)) return undefined;
  await removeService(home, service);
  return service.file;
}

async function removeService(home: Home, service: Manager): Promise<void> {
  rmSync(home.serviceStarter, { force: true });
  await makeWay(home);
  // This fails where the manager never had the service or does not run, and the file must go all the same.
  complaintOf(service.unload);
  rmSync(service.file, { force: true });
  for (const words of service.forget) complaintOf(words);
  if (!hasLiveKeepers(home)) return;
  // Keepers do not bring back a daemon that was shut down, and their sessions need one.
  const client = new Client({ home });
  await client.call("ping", {}).catch(() => {}).finally(() => client.close());
}
