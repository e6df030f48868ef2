import * as z from "zod";
import type { Submission } from "../gate.ts";
import { ATTEMPT_OUTCOMES, type Job } from "../launch.ts";
import { HUB, KEEPER } from "../roles.ts";
import type { Overlap, PhaseCounts, Pool, Session } from "../shapes.ts";
import type { Stall } from "../stalls.ts";
import * as field from "./fields.ts";
import { changedFiles, collectedSchema } from "./gate_fields.ts";
import { farTerms } from "./hosts.ts";
import { op, returns } from "./op.ts";

/** An agent that no pool uses for now, since its provider is down or at its limit. */
export interface AgentLimit {
  agent: string;
  until: number;
  /** The provider's words. */
  reason: string;
}

/** Ready tasks that name an agent which no running pool has for them. */
export interface Unserved {
  agent: string;
  /** Counted up to 100. */
  count: number;
  /** One of them. */
  task: number;
}

export interface PoolStatus {
  pool: Pool;
  /** The tasks that the pool may take: its board's, with its label. */
  counts: PhaseCounts;
  /** Whether it finished with nothing left but tasks in review and those that wait on them. */
  onlyReviewsRemain: boolean;
  /** Tasks that are being checked or merged, on the whole board. */
  merging: number;
  /** Those of its agents that are at a limit. While all are, `pool.paused` says so. */
  limits: AgentLimit[];
  unserved: Unserved[];
  workers: (Pick<Session, "id" | "name" | "state" | "question" | "host"> & {
    job:
      | {
        task: number;
        title: string;
        attempt: number;
        since: number;
        agent: string | null;
        model: string | null;
        isChecking: boolean;
        /** The first few. */
        overlaps: Overlap[];
      }
      | null;
  })[];
}

export interface PoolReport extends PoolStatus {
  /** Why its work is not moving, the most pressing reason first. */
  stalls: Stall[];
}

const report = returns<PoolReport>("{pool, counts, onlyReviewsRemain, merging, limits, unserved, workers, stalls}");
const status = returns<PoolStatus>("{pool, counts, onlyReviewsRemain, merging, limits, unserved, workers}");

const gate = z.strictObject({
  worktree: z.strictObject({
    base: field.branch,
    upstream: z.strictObject({ remote: field.branch, branch: field.branch, local: field.branch }).optional()
      .describe("Push each change there. `base` is then its remote-tracking branch, as `remotes/origin/main`"),
    forge: z.strictObject({ host: field.name, owner: field.name, name: field.name }).optional()
      .describe("With `upstream`: open a pull request in this GitHub repository instead"),
    subfolder: z.string().max(4096).refine(
      (path) => !/^\/|(^|\/)\.\.(\/|$)|\0/.test(path),
      "must lie in the repository",
    )
      .default(""),
  }).optional().describe("Give each task a checkout, on a branch from `base`"),
  setup: field.someText.optional(),
  verify: field.someText.optional(),
  verifyTimeoutMs: field.durationMs.positive().optional(),
  reviewers: z.array(z.union([
    z.strictObject({ command: field.someText }),
    z.strictObject({ agent: field.agentLaunch, isConfined: z.boolean() }),
  ])).max(4).optional().describe("They judge each change in a checkout after `verify`, in this order"),
  merge: field.flag.describe("Merge without review"),
  checks: field.id.max(1000).optional().describe("How many checks run at once; the default is `workers`"),
  cache: field.list(field.name, 64).optional().describe("Untracked paths that survive when a checkout is reused"),
  reviewsMax: field.id.optional(),
  umask: field.count.max(0o777).optional().describe("For the files that a merge writes"),
});

/** A pool's part of each task's `Gate`. */
export type GateTerms = z.output<typeof gate>;

const poolChanges = {
  id: field.id,
  workers: field.id.optional(),
  budgetUsd: z.number().positive().nullable().optional().describe("Counts what is spent already; null lifts it"),
};

export const poolOps = {
  "pool-start": op({
    summary: "Start workers that run a command or an agent on each ready task",
    args: z.strictObject({
      ...field.launch,
      workers: field.id.default(1),
      label: field.name.optional(),
      attempts: field.id.default(3),
      timeoutMs: field.durationMs.positive().optional(),
      watch: field.flag.describe("Wait for new tasks instead of ending"),
      budgetUsd: z.number().positive().optional(),
      gate: gate.optional(),
      far: farTerms.optional().describe("The hosts to run on. `workers` then counts for each"),
      ownerPid: field.id.optional().describe("The pool stops when this process is gone"),
    }),
    result: report,
    callers: HUB,
    changes: true,
  }),
  pool: op({
    summary: "Show a pool, at once or when it has ended",
    args: z.strictObject({ id: field.id, waitMs: field.waitMs }),
    result: report,
    callers: HUB,
    changes: false,
  }),
  pools: op({
    summary: "List the pools that still have workers",
    args: z.strictObject({ ended: field.flag.describe("Also the latest ended ones that no later pool has replaced") }),
    result: returns<{ pools: PoolStatus[] }>("{pools}"),
    callers: HUB,
    changes: false,
  }),
  "pool-stop": op({
    summary: "Stop a pool's workers and reopen their tasks",
    args: z.strictObject({ id: field.id }),
    result: status,
    callers: HUB,
    changes: true,
  }),
  "pool-pause": op({
    summary: "Have a pool take no more tasks until it is resumed. Attempts under way go on",
    args: z.strictObject({ id: field.id }),
    result: status,
    callers: HUB,
    changes: true,
  }),
  "pool-set": op({
    summary: "Change a pool's workers or its budget. Attempts under way go on",
    args: z.strictObject(poolChanges),
    result: status,
    callers: HUB,
    changes: true,
  }),
  "pool-resume": op({
    summary: "Have a paused pool take tasks again, or start an ended one's workers anew with `env`",
    args: z.strictObject({ ...poolChanges, env: field.launch.env }),
    result: status,
    callers: HUB,
    changes: true,
  }),
  "work-next": op({
    summary: "Wait for a worker's next attempt",
    args: z.strictObject({ needsShare: field.flag.describe("Set part of the pool's budget aside for it") }),
    result: returns<{ job: Job | null }>("{job}, null when the pool has no more"),
    callers: KEEPER,
    changes: true,
  }),
  "work-watch": op({
    summary: "Wait until an attempt is over, is taken away, or starts or stops waiting for the user",
    args: z.strictObject({
      task: field.id,
      attempt: field.id,
      asking: z.boolean(),
      raisedUsd: z.number().optional().describe("Also return once the budget has been raised by another sum"),
    }),
    result: returns<{ over: boolean; revoked: boolean; asking: boolean; raisedUsd: number }>(
      "{over, revoked, asking, raisedUsd}",
    ),
    callers: KEEPER,
    changes: false,
  }),
  "work-submitted": op({
    summary: "Ask whether a `done` in this attempt has submitted the task to its gate",
    args: z.strictObject({ task: field.id }),
    result: returns<{ submitted: boolean }>("{submitted}"),
    callers: KEEPER,
    changes: false,
  }),
  "work-briefed": op({
    summary: "Tell that an attempt's agent has its first prompt, and where its conversation can be found again",
    args: z.strictObject({
      task: field.id,
      bookmark: z.strictObject({
        agent: field.name,
        id: z.string().max(1024),
        cwd: field.path,
        model: z.string().max(1024).optional(),
        isConfined: z.boolean(),
        terms: z.array(z.string().max(64)).max(64),
      }),
      heard: field.count.describe("The job's `lastEntry`"),
      isResumed: z.boolean(),
    }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
  "work-model": op({
    summary: "Tell which model an attempt's agent uses",
    args: z.strictObject({ task: field.id, model: field.name }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
  "work-files": op({
    summary: "Tell which files an attempt has changed so far",
    args: z.strictObject({ task: field.id, files: changedFiles }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
  "work-check": op({
    summary: "Ask whether to hand the work in, now that the worker's command or agent has finished",
    args: z.strictObject({ task: field.id, succeeded: z.boolean() }),
    result: returns<{ submission: (Submission & { result: string | null }) | null }>("{submission}, null if not"),
    callers: KEEPER,
    changes: true,
  }),
  "work-settle": op({
    summary: "Tell how an attempt ended, once its processes are gone",
    args: z.strictObject({
      task: field.id,
      outcome: z.enum(ATTEMPT_OUTCOMES),
      text: field.text,
      retryAfterMs: field.durationMs.optional(),
      advice: field.text.optional(),
      isFinal: z.boolean().optional(),
      mayChangeBase: z.boolean().optional(),
      collected: collectedSchema.optional(),
    }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
};
