import type { Launch } from "../../protocol/launch.ts";
import type { Actor } from "../feed/actor.ts";
import type { Runs } from "../fleet/runs.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import { sessionTopic } from "../fleet/sessions.ts";
import type { Store } from "../store/store.ts";
import { hostsOf, type PoolRow, sizeOf } from "./schema.ts";

/** Restarts of a worker whose keeper keeps dying with no attempt settled in between. */
const WORKER_RESTARTS_MAX = 5;

/** Keeps as many workers in a pool as it is to have. A worker that is one too many leaves between two attempts. */
export class Crew {
  constructor(private readonly store: Store, private readonly runs: Runs) {}

  /** The pool's live workers, those that are leaving included. */
  of(pool: PoolRow): SessionRow[] {
    return this.store.all("SELECT * FROM sessions WHERE endedAt IS NULL AND pool = ? ORDER BY number", pool.id);
  }

  /**
   * Starts the workers that the pool lacks, or has those that it can spare leave. Returns the new ones.
   *
   * @param launch Without it, new workers run as the newest of the live ones does.
   */
  adjust(actor: Actor, pool: PoolRow, launch?: Launch): SessionRow[] {
    const live = this.of(pool);
    const hired: SessionRow[] = [];
    const vacancies = hostsOf(pool).flatMap((host) => {
      const staying = live.filter((worker) => worker.host === host && isStaying(worker));
      return Array.from({ length: pool.workers - staying.length }, () => host);
    });
    const taken = new Set(live.map(({ name }) => Number(/^worker-(\d+)/.exec(name)?.[1])));
    for (let number = 1; hired.length < vacancies.length; number++) {
      if (taken.has(number)) continue;
      launch ??= this.runs.launchOf(live.at(-1)!.id);
      const place = { pool: pool.id, host: vacancies[hired.length], namePrefix: `worker-${number}` };
      hired.push(this.runs.start(actor, { launch, ...place, restartsMax: WORKER_RESTARTS_MAX }));
    }
    this.store.update("pools", pool, { hasSurplus: Number(live.length + hired.length > sizeOf(pool)) });
    return hired;
  }

  /** Call it when the pool's state has changed, since a worker that is out of reach cannot find that out. */
  tellHosts(pool: PoolRow): void {
    for (const worker of this.of(pool)) this.runs.tellHost(worker);
  }

  /** Has every live worker leave once its attempt is over. */
  dismissAll(pool: PoolRow): void {
    this.store.run("UPDATE sessions SET isLeaving = 1 WHERE endedAt IS NULL AND pool = ?", pool.id);
  }

  /** What a worker with no attempt is to do about the pool's size. The first to ask are the ones that leave. */
  orderFor(worker: SessionRow, pool: PoolRow): "work" | "wait" | "leave" {
    if (worker.isLeaving) return "leave";
    if (!pool.hasSurplus) return "work";
    const live = this.of(pool);
    if (live.filter((other) => other.host === worker.host && isStaying(other)).length > pool.workers) {
      this.store.update("sessions", worker, { isLeaving: 1 });
      return "leave";
    }
    if (live.length <= sizeOf(pool)) this.store.update("pools", pool, { hasSurplus: 0 });
    // The attempts of workers that are leaving count too, since `-j 1` may be what keeps two out of one folder.
    const busy = this.store.value<number>("SELECT count(*) AS value FROM running_attempts WHERE pool = ?", pool.id)!;
    return busy < sizeOf(pool) ? "work" : "wait";
  }

  /** A worker stops its own attempt at the budget as it was at the start, so it must hear of a change. */
  raiseBudgets(pool: PoolRow, byUsd: number): void {
    this.store.run("UPDATE running_attempts SET raisedUsd = raisedUsd + ? WHERE pool = ?", byUsd, pool.id);
    for (const { id } of this.of(pool)) this.store.signal(sessionTopic(id));
  }

  /** Call it when a worker has ended, so that it stays if the user respawns it. */
  forget(worker: SessionRow): void {
    if (worker.isLeaving) this.store.update("sessions", worker, { isLeaving: 0 });
  }
}

function isStaying({ isLeaving, stopping }: SessionRow): boolean {
  return !isLeaving && stopping !== "stop";
}
