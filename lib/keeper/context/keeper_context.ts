import type { Client } from "../../client/client.ts";
import { hasBunVariables } from "../../platform/bun_variables.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import type { Tenancy } from "../../platform/strays.ts";
import type { ExitRecord, Launch } from "../../protocol/launch.ts";
import type { FarSide, Log } from "./far_side.ts";

/** What a keeper gives to whatever it runs: a command, an agent or a pool's worker. */
export interface KeeperContext {
  home: Home;
  session: string;
  /** Counts from 1, and grows with each restart or respawn. */
  run: number;
  launch: Launch;
  /** The child's whole environment, with the session's variables. */
  env: Environment;
  /** The `NAME=value` of `env` by which the session's processes are found. */
  mark: string;
  /** Speaks as the keeper, and waits out any absence of the daemon. */
  client: Client;
  log: Log;
  /** Set on another machine than the daemon's. */
  far?: FarSide;
  /** Aborted when the session is to stop. */
  stopping: AbortSignal;
  /** Ends all that the session's commands have left running, but for the keeper's own child `spared`. */
  endOrphans(spared?: number, tenancy?: Tenancy): Promise<void>;
  /** Records the child that runs now, so that the daemon can end it if the keeper dies. */
  track(pid: number): void;
  /** Told the model that an agent says it uses, once its conversation is open. */
  onModel?(model: string): void;
  /** Tells the daemon that the session has started, and the pid to show for it. */
  started(pid: number): void;
}

export type RunEnd = Omit<ExitRecord, "run">;
/** `env` with the variables that make a process a part of the session. */
export function sessionEnvironment(env: Environment, home: Home, session: string, token: string): Environment {
  return {
    ...env,
    PATH: `${hasBunVariables(env) ? `${home.guardedBin}:` : ""}${home.bin}:${env.PATH ?? "/usr/bin:/bin"}`,
    ROOST_HOME: home.folder,
    ROOST_SOCKET: home.sessionSocket,
    ROOST_SESSION: session,
    ROOST_TOKEN: token,
  };
}
