/** Tasks that name an agent, and the pools that have it. Every query here walks an index of such tasks alone. */
import type { AgentChoice } from "../../protocol/launch.ts";
import type { Unserved } from "../../protocol/ops/pools.ts";
import type { TaskTerms } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { readyByChain } from "../board/chains.ts";
import { PHASE_CODE } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";
import { agentNamesOf, agentsOf, type PoolRow } from "./schema.ts";

/** How many agents, and how many tasks of each, are looked at, so that a pool's status costs the same on any board. */
const AGENTS_MAX = 10;
const COUNTED_MAX = 100;

/** The agent and model that a worker of the pool is to use for a task. Undefined in a pool that runs a command. */
export function agentFor(pool: PoolRow, usable: string[], terms: TaskTerms): AgentChoice | undefined {
  const chosen = agentsOf(pool).find(({ name }) => name === (terms.agent ?? usable[0]));
  return chosen && { name: chosen.name, model: terms.model ?? chosen.model };
}

/** Whether a task is ready that the pool could take if none of its agents were at a limit. */
export function hasReadyTask(store: Store, pool: PoolRow): boolean {
  return readyByChain(store, pool.board, pool.label, [null, ...agentNamesOf(pool)], 1).length > 0;
}

/** Whether a task is ready for an agent that only another of the `running` pools has. */
export function isReadyForAnother(store: Store, pool: PoolRow, running: PoolRow[]): boolean {
  return running.some((other) => {
    const agents = agentNamesOf(other).filter((agent) => !agentNamesOf(pool).includes(agent));
    return other.board === pool.board && readyByChain(store, other.board, other.label, agents, 1).length > 0;
  });
}

/** The board's ready tasks, with `label` if one is given, that name an agent which none of `pools` has for them. */
export function unservedTasks(store: Store, board: number, label: string | null, pools: PoolRow[]): Unserved[] {
  const [id, from, values] = label === null
    ? ["id", "tasks INDEXED BY tasks_by_agent WHERE", [board]]
    : ["task", "task_labels INDEXED BY labels_by_agent WHERE label = ? AND", [label, board]];
  const ready = `${from} board = ? AND phase = ${PHASE_CODE.ready}`;
  const agentAfter = (agent: string): string | undefined =>
    store.value(`SELECT forAgent AS value FROM ${ready} AND forAgent > ? ORDER BY forAgent LIMIT 1`, ...values, agent);
  const uncovered = `SELECT count(*) AS count, min(candidate) AS task
    FROM (SELECT ${id} AS candidate FROM ${ready} AND forAgent = ? LIMIT ${COUNTED_MAX})
    WHERE NOT EXISTS (SELECT 1 FROM task_labels WHERE task = candidate AND label IN (SELECT value FROM json_each(?)))`;

  const unserved: Unserved[] = [];
  for (let agent = agentAfter(""), seen = 0; agent && seen < AGENTS_MAX; agent = agentAfter(agent), seen++) {
    const labels = pools.filter((pool) => pool.board === board && agentNamesOf(pool).includes(agent!))
      .map((pool) => pool.label);
    if (labels.includes(null) || labels.includes(label)) continue;
    const { count, task } = store.get<Unserved>(uncovered, ...values, agent, JSON.stringify(labels))!;
    if (count > 0) unserved.push({ agent: oneLine(agent), count, task });
  }
  return unserved;
}
