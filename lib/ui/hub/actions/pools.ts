import { isBudgetSpent, nextBudgetUsd } from "../../../protocol/pool_resume.ts";
import type { Pool } from "../../../protocol/shapes.ts";
import { counted } from "../../../protocol/text.ts";
import { canResume, canStop } from "../../app/offers.ts";
import { parseField } from "../../app/parse_field.ts";
import { POOL_CHANGE_FLAGS, type PoolChangeFlags, poolChangesFrom, poolResumeFrom } from "../../app/steer_pool.ts";
import { poolTerms } from "../../text/facts.ts";
import { dollars } from "../../text/text.ts";
import type { Hub } from "../hub.ts";
import type { Action } from "./action.ts";

const isRunning = ({ state }: Pool): boolean => state === "running";

async function set(pool: Pool, flags: PoolChangeFlags, hub: Hub): Promise<string> {
  const status = await hub.change("pool-set", await poolChangesFrom(hub.live.client.options.home, pool, flags));
  return `Pool ${pool.id} has ${poolTerms(status.pool)}`;
}

async function resume(pool: Pool, flags: PoolChangeFlags, hub: Hub): Promise<string> {
  const status = await hub.change("pool-resume", await poolResumeFrom(hub.live.client.options.home, pool, flags));
  const { paused } = status.pool;
  return paused ? `Pool ${pool.id} still waits: ${paused}` : `Pool ${pool.id} goes on`;
}

function openTermsForm(pool: Pool, hub: Hub, verb: "change" | "resume"): void {
  const budgetUsd = verb === "resume" ? nextBudgetUsd(pool) : pool.budgetUsd;
  const hasCost = pool.agents.length > 0;
  hub.openForm({
    title: `${verb === "resume" ? "Resume" : "Change"} pool ${pool.id}`,
    intro: `${hasCost ? `It has spent ${dollars(pool.costUsd)}, which its budget counts. ` : ""}No attempt is ended.`,
    verb,
    fields: [
      { name: "workers", label: "Workers", value: String(pool.size), isSkipped: verb === "resume" && hasCost },
      {
        name: "budget",
        label: "Budget",
        value: String(budgetUsd ?? ""),
        hint: "in USD; leave it empty for none",
        shows: () => hasCost,
      },
    ],
    submit({ workers, budget = "" }, changed) {
      const flags: PoolChangeFlags = { jobs: parseField("Workers", POOL_CHANGE_FLAGS.jobs, workers) };
      if (verb === "resume" || changed.budget !== undefined) {
        if (budget === "") flags["no-budget"] = true;
        else flags.budget = parseField("Budget", POOL_CHANGE_FLAGS.budget, budget);
      }
      return (verb === "resume" ? resume : set)(pool, flags, hub);
    },
  });
}

/** Bringing back an ended pool starts processes that the user may have forgotten, so it says what they run. */
export function askToResume(pool: Pool, hub: Hub): unknown {
  if (isBudgetSpent(pool)) return openTermsForm(pool, hub, "resume");
  if (isRunning(pool)) return resume(pool, {}, hub);
  const question = `Start pool ${pool.id} again, with ${counted(pool.size, "worker")}? It runs ${pool.runs}`;
  hub.confirm(question, "resume", () => resume(pool, {}, hub));
}

/** The pool with this id, if the hub knows it and it can be resumed. */
export function resumable(id: number | null | undefined, hub: Hub): Pool | undefined {
  const pool = hub.live.poolOf(id)?.pool;
  return pool && canResume(pool) ? pool : undefined;
}

/** The first pool that the header's reasons ask to have resumed. */
export function poolToResume(hub: Hub): Pool | undefined {
  const stall = hub.live.overview.stalls.find(({ next }) => next.startsWith("roost pool resume"));
  return hub.live.poolOf(stall?.pool)?.pool;
}

/** Shown at once, so that a second press counts on from here. */
function resize(pool: Pool, step: 1 | -1, hub: Hub): Promise<string> {
  return set(pool, { jobs: pool.size += step }, hub).finally(() => hub.sessions.reload());
}

/** The keys that also work on any of a pool's workers. */
export const WHOLE_POOL_ACTIONS: Action<Pool>[] = [
  {
    key: "U",
    label: "resume pool",
    help: "Resume it, also after it has ended",
    applies: canResume,
    run: askToResume,
  },
  {
    key: "P",
    label: "pause pool",
    help: "Pause it; attempts under way go on",
    applies: ({ awaitsResume }) => !awaitsResume,
    run: ({ id }, hub) => hub.change("pool-pause", { id }).then(() => `Pool ${id} takes no more tasks`),
  },
  {
    key: "W",
    label: "stop pool",
    help: "Stop all its workers",
    applies: canStop,
    run: ({ id }, hub) =>
      hub.confirm(`Stop every worker of pool ${id}? Their tasks reopen.`, "stop", async () => {
        await hub.change("pool-stop", { id });
        return `Stopping pool ${id}`;
      }),
  },
];

export const POOL_ACTIONS: Action<Pool>[] = [
  ...WHOLE_POOL_ACTIONS,
  {
    key: "e",
    label: "change",
    help: "Change its workers or its budget",
    run: (pool, hub) => openTermsForm(pool, hub, "change"),
  },
  { key: "+", label: "more", help: "Add a worker", applies: isRunning, run: (pool, hub) => resize(pool, 1, hub) },
  {
    key: "-",
    label: "fewer",
    help: "Have a worker leave after its attempt",
    applies: (pool) => isRunning(pool) && pool.size > 1,
    run: (pool, hub) => resize(pool, -1, hub),
  },
];
