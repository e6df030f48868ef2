import { RoostError } from "../../../protocol/errors.ts";
import type { PoolStatus } from "../../../protocol/ops/pools.ts";
import { resumeCommand } from "../../../protocol/pool_resume.ts";
import type { Pool } from "../../../protocol/shapes.ts";
import { counted, oneLine } from "../../../protocol/text.ts";
import { distrustOf, isTrusted, readStanding } from "../../app/project/trust.ts";
import { POOL_CHANGE_FLAGS, poolChangesFrom, poolResumeFrom } from "../../app/steer_pool.ts";
import { poolTerms } from "../../text/facts.ts";
import { parseId, toggle, usageError } from "../../text/flags.ts";
import { poolTable } from "../../text/pool.ts";
import { dim } from "../../text/style.ts";
import { countsLine } from "../../text/tasks.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";
import { explainWaitFor } from "../explain_wait.ts";

const WITHOUT_ID = "Without ID it means this repository's pool, if there is only one.";

type Fit = (pool: Pool) => boolean;

const isRunning: Fit = ({ state }) => state === "running";
const isAnyPool: Fit = () => true;
const wasCutShort: Fit = (pool) => isRunning(pool) ? pool.paused !== null : pool.state !== "finished";

/** The pool with the typed id, or else this board's only pool that passes the first of `fits` that any passes. */
async function poolMeant(
  { client, board, identity }: Context<unknown>,
  typed: string | undefined,
  ...fits: Fit[]
): Promise<Pool> {
  if (identity) {
    throw new RoostError(
      "unsupported",
      "Only the user can pause, change, stop or resume a pool, and this is a session",
    );
  }
  const id = typed === undefined ? undefined : parseId(typed);
  // Naming the folder also lets the daemon notice that a repository has moved here.
  const { board: here } = await client.call("overview", { board });
  if (id !== undefined) return (await client.call("pool", { id })).pool;
  const pools = (await client.call("pools", { ended: true })).pools.map(({ pool }) => pool)
    .filter((pool) => pool.board === here);
  const meant = fits.map((fit) => pools.filter(fit)).find(({ length }) => length > 0);
  if (!meant) throw new RoostError("not_found", "No pool runs here. `roost pool list` shows every repository's");
  if (meant.length > 1) throw usageError(`Say which pool: ${meant.map(({ id }) => id).join(" or ")}`);
  return meant[0]!;
}

function tell(context: Context<unknown>, status: PoolStatus, what: string): Promise<void> {
  return context.print(status, () => oneLine(`Pool ${status.pool.id} ${what}`));
}

export const commands: Command[] = [
  command({
    name: "pool list",
    summary: "List the pools that run, and those that wait to be resumed",
    flags: { all: toggle("Also those that finished last; in JSON, also those that wait to be resumed") },
    example: "roost pool list",
    async run(context) {
      const { json, flags: { all } } = context;
      const { pools } = await context.client.call("pools", { ended: all || !json });
      const shown = pools.filter(({ pool }) => all || pool.endedAt === null || wasCutShort(pool));
      await context.print(shown, async () => {
        if (shown.length === 0) return "No pool is running. Start one with `roost work`";
        const resting = shown.findLast(({ pool }) => !isRunning(pool));
        return await poolTable(shown) + (resting ? dim(`\n\n→ ${resumeCommand(resting.pool)}`) : "");
      });
    },
  }),
  command({
    name: "pool pause",
    summary: "Have a pool take no more tasks for now; attempts under way go on",
    positionals: "[ID]",
    details: WITHOUT_ID,
    example: "roost pool pause 1",
    async run(context) {
      const { id } = await poolMeant(context, context.args[0], isRunning);
      const status = await context.client.call("pool-pause", { id });
      const busy = status.workers.filter(({ job }) => job).length;
      const finishing = busy > 0 ? `, with ${counted(busy, "attempt")} still to finish` : "";
      await tell(context, status, `is paused${finishing}. \`roost pool resume ${id}\` lets it go on`);
    },
  }),
  command({
    name: "pool set",
    summary: "Change a pool's workers or its budget, and end no attempt",
    positionals: "[ID]",
    flags: POOL_CHANGE_FLAGS,
    details: WITHOUT_ID,
    example: "roost pool set 1 -j 8 --budget 20",
    async run(context) {
      const { client, home, flags } = context;
      if (!flags.jobs && !flags.budget && !flags["no-budget"]) throw usageError("Say what to change: -j or --budget");
      const meant = await poolMeant(context, context.args[0], isRunning, wasCutShort, isAnyPool);
      const status = await client.call("pool-set", await poolChangesFrom(home, meant, flags));
      const { pool } = status;
      const advice = isRunning(pool) ? "" : `. \`${resumeCommand(pool)}\` lets it go on`;
      await tell(context, status, `has ${poolTerms(pool)}${advice}`);
    },
  }),
  command({
    name: "pool resume",
    summary: "Have a paused pool go on, or bring an ended one back as it was",
    positionals: "[ID]",
    flags: POOL_CHANGE_FLAGS,
    details: `${WITHOUT_ID}\nA pool that has ended comes back detached, in its own folder and with your environment.`,
    example: "roost pool resume\nroost pool resume 1 --budget 20",
    async run(context) {
      const { client, home, flags } = context;
      const meant = await poolMeant(context, context.args[0], wasCutShort, isRunning, isAnyPool);
      const standing = await readStanding(client).catch(() => undefined);
      if (standing?.project && standing.top === meant.board && !isTrusted(standing)) {
        context.remark(`${distrustOf(standing)}, so the pool goes on without it. \`roost trust\` shows it`);
      }
      const status = await client.call("pool-resume", await poolResumeFrom(home, meant, flags));
      const { pool, counts } = status;
      const held = pool.paused ? `. It still waits: ${pool.paused}` : "";
      await tell(context, status, `goes on with ${poolTerms(pool)}: ${countsLine(counts) || "no tasks"}${held}`);
    },
  }),
  command({
    name: "pool stop",
    summary: "Stop a pool's workers and reopen their tasks",
    positionals: "[ID]",
    details: WITHOUT_ID,
    example: "roost pool stop 1",
    async run(context) {
      const { id } = await poolMeant(context, context.args[0], ({ endedAt }) => endedAt === null);
      await context.client.call("pool-stop", { id });
      explainWaitFor(context, ({ pool }) => pool === id);
      const status = await context.client.call("pool", { id, waitMs: 60_000 });
      await tell(context, status, `is ${status.pool.state}: ${countsLine(status.counts) || "no tasks"}`);
    },
  }),
];
