import type { Environment } from "../../platform/environment.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { HostAgenda, Posting } from "../../protocol/hosts.ts";
import { ROOST } from "../feed/actor.ts";
import type { Environments } from "../store/environments.ts";
import type { Store } from "../store/store.ts";
import type { Runs } from "./runs.ts";
import type { SessionRow } from "./session_row.ts";

/** Signalled when the host's agenda may have changed. */
export const hostTopic = (host: string): string => `host:${host}`;

/**
 * Keeps an envoy running for each host that has workers, and tells it which those are. An envoy is a keeper that holds
 * the link to its host. It outlives the daemon, and it alone says when a far worker's processes are gone.
 */
export class Envoys {
  constructor(
    private readonly store: Store,
    private readonly runs: Runs,
    private readonly environments: Environments,
  ) {}

  /** Starts the envoys that an earlier daemon left workers for. */
  resume(): void {
    const sql = "SELECT DISTINCT host AS value FROM sessions WHERE endedAt IS NULL AND host IS NOT NULL";
    for (const host of this.store.column<string>(sql)) this.wake(host);
  }

  /** The host's agenda may have changed. */
  wake(host: string): void {
    this.store.signal(hostTopic(host));
    if (this.runs.isClosing || this.of(host)) return;
    const newest = this.#workersOn(host).at(-1);
    if (newest) this.runs.startEnvoy(host, this.environments.find("session", newest.id) ?? {});
  }

  of(host: string): SessionRow | undefined {
    return this.store.get("SELECT * FROM sessions WHERE endedAt IS NULL AND host = ? AND kind = 'envoy'", host);
  }

  /** The host's envoy, which is started with `env` if there is none. */
  require(host: string, env: Environment): SessionRow {
    return this.of(host) ?? this.runs.startEnvoy(host, env);
  }

  /** The user's newest environment is the likeliest to hold a live SSH agent or login, so the next dial uses it. */
  renewEnvironment(host: string, env: Environment): void {
    const envoy = this.of(host);
    if (envoy) this.environments.keep("session", envoy.id, env);
  }

  hostOf({ kind, host }: SessionRow): string {
    if (kind !== "envoy") throw new RoostError("unsupported", "This session is no host's envoy");
    return host!;
  }

  agendaOf(host: string): HostAgenda {
    const postings = this.#workersOn(host).filter(({ restartAt }) => restartAt === null).map((row): Posting => ({
      session: row.id,
      run: row.run,
      token: row.token,
      keeperToken: row.keeperToken,
      leaseMs: this.runs.launchWithoutEnvironment(row.id).far!.leaseMs,
      isAttached: row.keeperPid !== null,
      isStopping: row.stopping !== null,
      isSpare: row.stopping !== null || row.poolState !== "running",
      trouble: row.trouble,
    }));
    return { version: this.store.versions.of(hostTopic(host)), host, postings };
  }

  /** The worker that an envoy speaks of, unless that run is over. */
  workerOf(envoy: SessionRow, { session, run }: Pick<Posting, "session" | "run">): SessionRow | undefined {
    const sql = `SELECT * FROM sessions
      WHERE id = ? AND run = ? AND host = ? AND kind = 'worker' AND endedAt IS NULL AND restartAt IS NULL`;
    return this.store.get(sql, session, run, this.hostOf(envoy));
  }

  sessionEnded(envoy: SessionRow): void {
    this.runs.remove(ROOST, envoy);
    this.wake(envoy.host!);
  }

  #workersOn(host: string): (SessionRow & { poolState: string })[] {
    const sql = `SELECT sessions.*, pools.state AS poolState FROM sessions JOIN pools ON pools.id = pool
      WHERE sessions.endedAt IS NULL AND host = ? ORDER BY number`;
    return this.store.all(sql, host);
  }
}
