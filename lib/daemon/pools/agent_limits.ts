import { formatDuration } from "../../protocol/duration.ts";
import type { AgentLimit } from "../../protocol/ops/pools.ts";
import { oneLine } from "../../protocol/text.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import type { Pools } from "./pools.ts";
import { agentNamesOf, type PoolRow } from "./schema.ts";

const BACKOFF_FIRST_MS = 15_000;
const BACKOFF_MAX_MS = 30 * 60_000;

interface LimitRow {
  agent: string;
  /** Null once the limit has ended. The row stays until the agent succeeds, for the back-off. */
  until: number | null;
  reason: string;
  strikes: number;
}

/** How long to wait for a provider that names no time, and has refused `strikes` times in a row before. */
export function backoffMs(strikes: number): number {
  return Math.min(BACKOFF_FIRST_MS * 2 ** strikes, BACKOFF_MAX_MS);
}

/** The agents whose provider is down or at its limit. A limit is the account's, so it holds for every pool. */
export class AgentLimits {
  constructor(private readonly store: Store, private readonly pools: Pools) {}

  /** The limits on the pool's agents, in the order of those. */
  of(pool: PoolRow): AgentLimit[] {
    const sql = "SELECT agent, until, reason FROM agent_limits WHERE agent = ? AND until IS NOT NULL";
    return agentNamesOf(pool).flatMap((agent) => this.store.get<AgentLimit>(sql, agent) ?? []);
  }

  /** The names of the pool's agents that can work now, the preferred one first. */
  usableBy(pool: PoolRow): string[] {
    const limited = this.of(pool).map(({ agent }) => agent);
    return agentNamesOf(pool).filter((agent) => !limited.includes(agent));
  }

  /** Why the pool takes no task, if all its agents are at their limits. */
  pauseOf(pool: PoolRow): string | null {
    const first = this.of(pool).sort((a, b) => a.until - b.until)[0];
    if (!first || this.usableBy(pool).length > 0) return null;
    return `${first.agent}: ${oneLine(first.reason)}; resumes in ${formatDuration(first.until - this.store.now())}`;
  }

  /** Rests the agent: for as long as its provider asks, else longer each time. */
  impose(agent: string, reason: string, retryAfterMs?: number): void {
    const { until: known = null, strikes = 0 } = this.#find(agent) ?? {};
    const waitMs = Math.ceil(retryAfterMs ?? backoffMs(strikes));
    const until = this.store.now() + waitMs;
    // Attempts that were under way report one limit one after another, each with a clock of its own.
    if (known !== null && (retryAfterMs === undefined || until <= known + BACKOFF_FIRST_MS)) return;
    this.store.run("INSERT OR REPLACE INTO agent_limits VALUES (?, ?, ?, ?)", agent, until, reason, strikes + 1);
    this.pools.alarm.setFor(until);
    for (const pool of this.#poolsWith(agent)) {
      const [next] = this.usableBy(pool);
      const text = `${agent} for ${formatDuration(waitMs)}${next ? `, while ${next} works` : ""}: ${reason}`;
      this.pools.save(pool, {}, "pause", ROOST, text);
    }
  }

  /** Lets the pool's agents try again now, since the user may have paid or changed accounts. */
  liftFor(actor: Actor, pool: PoolRow): void {
    for (const { agent } of this.of(pool)) this.#lift(actor, agent);
  }

  /** The agent's provider has served a whole attempt, so its next refusal starts the back-off anew. */
  succeeded(agent: string): void {
    if (this.#find(agent)?.until === null) this.store.run("DELETE FROM agent_limits WHERE agent = ?", agent);
  }

  /** Ends the limits whose time has come, and returns when the next one ends. */
  expire(): number {
    const due = this.store.column<string>("SELECT agent AS value FROM agent_limits WHERE until <= ?", this.store.now());
    for (const agent of due) this.#lift(ROOST, agent);
    return this.store.value<number | null>("SELECT min(until) AS value FROM agent_limits") ?? Infinity;
  }

  #lift(actor: Actor, agent: string): void {
    this.store.run("UPDATE agent_limits SET until = NULL WHERE agent = ?", agent);
    for (const pool of this.#poolsWith(agent)) this.pools.save(pool, {}, "resume", actor, agent);
  }

  #find(agent: string): LimitRow | undefined {
    return this.store.get("SELECT * FROM agent_limits WHERE agent = ?", agent);
  }

  #poolsWith(agent: string): PoolRow[] {
    return this.pools.running().filter((pool) => agentNamesOf(pool).includes(agent));
  }
}
