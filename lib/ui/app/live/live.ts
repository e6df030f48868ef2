import type { Caller } from "../../../client/caller.ts";
import { allSessions } from "../../../client/pages.ts";
import type { ConciergeStatus } from "../../../protocol/ops/concierge.ts";
import type { Overview } from "../../../protocol/ops/daemon.ts";
import type { PoolStatus } from "../../../protocol/ops/pools.ts";
import type { Session } from "../../../protocol/shapes.ts";
import { Refresher } from "./refresher.ts";

/** The way to the daemon, and what every part of the screen may know of the fleet. */
export class Live<Client extends Caller = Caller> {
  /** Both are there once `summary` has loaded. */
  overview!: Overview;
  concierge!: ConciergeStatus;
  sessions: Session[] = [];
  pools: PoolStatus[] = [];
  readonly summary: Refresher<unknown>;

  /**
   * @param folder Where the screen was opened, which decides its board.
   * @param redraw Asks for a frame.
   * @param fail Is told of a query that was refused.
   */
  constructor(
    readonly client: Client,
    readonly folder: string,
    readonly redraw: () => void,
    readonly fail: (error: unknown) => void,
  ) {
    this.summary = this.query(
      () => Promise.all([client.call("overview", { board: folder }), client.call("concierge-status", {})]),
      (answers) => [this.overview, this.concierge] = answers,
    );
  }

  /** A query whose every answer is drawn. */
  query<Value>(load: () => Promise<Value>, apply: (value: Value) => void): Refresher<unknown> {
    return new Refresher<unknown>(load, (value) => {
      apply(value as Value);
      this.redraw();
    }, this.fail);
  }

  /** The query that keeps `sessions` and `pools`. */
  fleetQuery(onLoaded: () => void): Refresher<unknown> {
    return this.query(
      () => Promise.all([allSessions(this.client), this.client.call("pools", { ended: true })]),
      ([sessions, { pools }]) => {
        this.sessions = sessions;
        this.pools = pools;
        onLoaded();
      },
    );
  }

  poolOf(id: number | null | undefined): PoolStatus | undefined {
    return this.pools.find(({ pool }) => pool.id === id);
  }

  /** The pools that work on the screen's board. */
  get poolsHere(): PoolStatus[] {
    return this.pools.filter(({ pool }) => pool.board === this.overview.board && pool.state === "running");
  }
}
