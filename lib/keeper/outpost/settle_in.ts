/** What an outpost does before it speaks. */
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { delay } from "../../platform/delay.ts";
import { currentEnvironment, type Environment, withoutRoost } from "../../platform/environment.ts";
import { readIfPresent, replaceFile } from "../../platform/files.ts";
import { furnish } from "../../platform/furnish.ts";
import { type Home, makePrivateFolder } from "../../platform/home.ts";
import { identify, isAlive, orNothing, type ProcessId, signal } from "../../platform/processes.ts";
import { DAY_MS } from "../../protocol/duration.ts";
import { endStrayChecks } from "./checks.ts";

const PROFILE_PATIENCE_MS = 15_000;
/** Conversations, saved files and copies of roost that have not been used for this long are deleted. */
const KEPT_MS = 30 * DAY_MS;

/** Makes the home, and takes it over from an earlier outpost, which may not know that its link is dead. */
export async function settleIn(home: Home): Promise<void> {
  home.prepare();
  makePrivateFolder(dirname(home.sessionSocket));
  const record = `${home.folder}/outpost-${hostname()}.json`;
  const [earlier] = orNothing((): ProcessId[] => [JSON.parse(readIfPresent(record) ?? "")]);
  if (earlier) signal(earlier, "SIGKILL");
  while (earlier && isAlive(earlier)) await delay(5);
  replaceFile(record, JSON.stringify(identify(process.pid)));
  if (earlier) await endStrayChecks(home);
  furnish(home, (cause) => {
    throw new Error(cause);
  });
  const copies = `${dirname(home.folder)}/bin`;
  if (dirname(process.execPath) === copies) utimesSync(process.execPath, new Date(), new Date());
  const ownCopies = orNothing(() => readdirSync(copies)).filter((name) => /^roost-\d/.test(name));
  const paths = [
    ...ownCopies.map((name) => `${copies}/${name}`),
    ...readdirSync(home.attempts).map((name) => `${home.attempts}/${name}`),
  ];
  for (const path of paths) {
    orNothing(() => [Date.now() - statSync(path).mtimeMs > KEPT_MS && rmSync(path, { recursive: true })]);
  }
}

/**
 * The environment for all that runs on the host. On a machine it is that of a login there, since sshd gives a command a
 * bare PATH. A pod's is its image's, which a profile would only spoil.
 */
export function hostEnvironment(isPod: boolean): Environment {
  const own = currentEnvironment();
  if (isPod || !own.SHELL) return withoutRoost(own);
  const marker = crypto.randomUUID();
  const { stdout } = spawnSync(own.SHELL, ["-l", "-c", `printf %s ${marker}; exec env -0`], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: PROFILE_PATIENCE_MS,
  });
  const entries = (stdout?.split(marker)[1] ?? "").split("\0").filter((entry) => entry.includes("="));
  const login = Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
  const PATH = [...new Set([login.PATH, own.PATH].flatMap((path) => path?.split(":") ?? []))].join(":");
  return withoutRoost({ ...own, ...login, PATH });
}
