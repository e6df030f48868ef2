import { withoutBunVariables } from "./bun_variables.ts";
import { GUARDED_BIN, SESSION_BIN } from "./home.ts";

export type Environment = Record<string, string>;

/** Variables that tie a process to one session or attempt. They must never pass on to a daemon or another session. */
const SESSION_VARIABLES = /^ROOST_(SESSION|TOKEN|KEEPER_TOKEN|SOCKET|PORT|SLOT|TASK_.*)$/;

/** This process's environment. */
export function currentEnvironment(): Environment {
  return { ...process.env } as Environment;
}

export function withoutSession(env: Environment): Environment {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !SESSION_VARIABLES.test(name)));
  if (kept.PATH) kept.PATH = kept.PATH.split(":").filter((folder) => !isSessionBin(folder)).join(":");
  return kept;
}

function isSessionBin(folder: string): boolean {
  return folder.endsWith(`/${SESSION_BIN}`) || folder.endsWith(`/${GUARDED_BIN}`);
}

/** For stress runs and tests, which must never reach the user's own daemon. */
export function withoutRoost(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(withoutBunVariables(withoutSession(env))).filter(([name]) => !name.startsWith("ROOST_")),
  );
}

export function mayAutostart(env: Record<string, string | undefined> = process.env): boolean {
  return env.ROOST_AUTOSTART !== "0";
}

/** The `NAME=value` that every process started for a session inherits, by which they are found. */
export function sessionMark(token: string): string {
  return `ROOST_TOKEN=${token}`;
}

/** The `NAME=value` that a daemon which was started on demand has, and passes on to its keepers. */
export const SERVICE_MARK = "ROOST_SERVICE=1";
