import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { git } from "../../lib/git/run_git.ts";
import { exists } from "../../lib/platform/home.ts";
import { MERGE_QUEUE } from "../../lib/protocol/gate.ts";
import type { PoolStatus } from "../../lib/protocol/ops/pools.ts";
import type { FeedEntry } from "../../lib/protocol/shapes.ts";
import { usageError } from "../../lib/ui/text/flags.ts";
import { doneOnceInFeed, everyTaskDone, prerequisitesFirst, taskEntries } from "../checks/board.ts";
import { Random } from "../random.ts";
import type { Rig } from "../rig.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import { spreadOf, upTo } from "../statistics.ts";
import { everyChangeOnce, everyStateVerifies, nothingLeftOver, troubleWasMet } from "./merge_checks.ts";
import {
  createRepository,
  fsckComplaints,
  KINDS,
  MOMENTS,
  readBaseStates,
  stopAt,
  VERIFY,
  WORKER,
} from "./merge_repository.ts";

const OVERHEAD_BUDGET_MS = 300;
/** They start from the same base, so each kind of trouble is sure to occur. */
const FIRST_KINDS = ["list", "list", "number", "number"];
/** Tasks that one worker takes afterwards, with nothing in their way, to time roost's own part. */
const QUIET_TASKS = 9;

export const merge: Scenario = {
  name: "merge",
  summary: "Conflicting tasks go through the merge queue while the daemon is killed mid-merge",
  isDefault: false,

  async run(rig, { seed, tasks: count = 40, agents: workers = 8 }) {
    if (Math.min(count, workers) < FIRST_KINDS.length) {
      throw usageError(`merge needs at least ${FIRST_KINDS.length} tasks and agents, or nothing would conflict`);
    }
    const random = new Random(seed);
    const moments = `${rig.folder}/moments`;
    Object.assign(rig.env, { MOMENTS: moments, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
    await createRepository(rig);
    mkdirSync(moments);
    for (const moment of MOMENTS) {
      writeFileSync(`${moments}/${moment}`, `${moment === "verifying" ? 1 : 1 + random.below(count)}`);
    }
    await rig.startDaemon();
    const live = rig.record();

    const ids: number[] = [];
    const add = async (title: string, after: number[] = []): Promise<void> =>
      void ids.push((await rig.hub.call("task.add", { title, after, board: rig.cwd })).task.id);
    for (const number of upTo(count)) {
      const first = FIRST_KINDS[number - 1];
      await add(
        first ?? random.pick([...KINDS, "own", "own"]),
        !first && random.below(5) === 0 ? [random.pick(ids)] : [],
      );
    }

    let kills = 0;
    const { pool } = await work(rig, workers, "Merging", async () => {
      const reached = MOMENTS.map((moment) => `${moments}/${moment}.reached`).find(exists);
      const queued = new Set(taskEntries(live, "queue").map(({ task }) => task));
      if (!reached || !ids.slice(0, FIRST_KINDS.length).every((id) => queued.has(id))) return;
      await rig.killDaemon();
      kills++;
      // What the dead daemon started is still stopped at that moment when the new one takes over.
      await rig.startDaemon();
      rmSync(reached);
    });
    // The hooks that time the kills would otherwise count as roost's overhead.
    rmSync(`${rig.cwd}/.git/hooks`, { recursive: true });
    for (const _ of upTo(QUIET_TASKS)) await add("own", ids.slice(-1));
    await work(rig, 1, "Timing quiet merges", () => {});

    rig.show("Verifying every state of the base");
    const [feed, { tasks }] = [await rig.readFeed(), await rig.exportTasks()];
    const lines = async (...args: string[]): Promise<string[]> => (await git(rig, args)).split("\n").filter(Boolean);
    const states = await readBaseStates(rig, `${rig.folder}/clone`);
    const returned = taskEntries(feed, "retry").filter(({ who }) => who === MERGE_QUEUE);
    const conflicts = returned.filter(({ text }) => text?.startsWith("It conflicts")).length;
    const failedTogether = returned.length - conflicts;
    const overheadMs = spreadOf(ids.slice(count).flatMap((id) => claimToDoneMs(feed, id)));
    return {
      invariants: [
        invariant("every task is done, once", [...everyTaskDone(ids, tasks), ...doneOnceInFeed(ids, feed)]),
        invariant("no task starts before its prerequisites are merged", prerequisitesFirst(tasks, feed)),
        invariant("every state that the base passed through verifies", everyStateVerifies(states)),
        invariant(
          "every change is in the base once",
          everyChangeOnce(ids, {
            files: await lines("grep", "-h", "", "main"),
            messages: await lines("log", "--format=%B", "main"),
          }),
        ),
        invariant("git fsck is clean", await fsckComplaints(rig)),
        invariant(
          "no worktree, branch or uncommitted change is left",
          nothingLeftOver({
            worktrees: await lines("worktree", "list"),
            branches: await lines("branch", "--format=%(refname:short)"),
            changes: await lines("status", "--porcelain"),
          }),
        ),
        invariant(
          "tasks conflicted and failed together, and the daemon died at each moment of a merge",
          troubleWasMet({
            "conflict": conflicts,
            "task that passed alone and failed merged": failedTogether,
            ...Object.fromEntries(MOMENTS.map((name) => [`kill at "${name}"`, Number(!exists(`${moments}/${name}`))])),
          }),
        ),
      ],
      budgets: [budget("overhead a task, from claim to merged (p50)", overheadMs.p50, OVERHEAD_BUDGET_MS, "ms")],
      metrics: {
        tasks: count,
        workers,
        kills,
        conflicts,
        failedTogether,
        baseStates: states.length,
        overheadMs,
        stormMsPerTask: Math.round((pool.endedAt! - pool.startedAt) / count),
      },
    };
  },
};

/** Runs a merging pool to its end, calling `meanwhile` again and again. */
async function work(rig: Rig, workers: number, step: string, meanwhile: () => unknown): Promise<PoolStatus> {
  const verify = `[ -z "$ROOST_TASK_QUEUE" ] || { ${stopAt("verifying")}; }; ${VERIFY}`;
  const flags = ["--detach", "--json", "--merge", "-j", String(workers), "--verify", verify];
  const { pool: { id } }: PoolStatus = JSON.parse(await rig.roost("work", ...flags, "--", "/bin/sh", "-c", WORKER));
  return await rig.until(async () => {
    await meanwhile();
    const status = await rig.hub.call("pool", { id });
    const { done, claimed, ready, blocked } = status.counts;
    rig.show(step, done, done + claimed + ready + blocked);
    return status.pool.endedAt === null ? undefined : status;
  }, 50);
}

function claimToDoneMs(feed: FeedEntry[], id: number): number[] {
  const [claim, done] = ["claim", "done"].map((why) => taskEntries(feed, why).find(({ task }) => task === id));
  return claim && done ? [done.at - claim.at] : [];
}
