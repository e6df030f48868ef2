import * as z from "zod";
import type { CostSum, RunCost } from "../costs.ts";
import { IDS_MAX } from "../limits.ts";
import { CLAIMERS, HUB, IDENTIFIED, READERS } from "../roles.ts";
import { type HistoryEntry, type Overlap, type PhaseCounts, type Task, TASK_STATES, type TaskLink } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

export interface TaskDetails {
  task: Task;
  /** Oldest first. */
  history: HistoryEntry[];
  /** Older entries that did not fit; `skip` reaches them. */
  earlier: number;
  /** The first unmet prerequisites. */
  blockers: TaskLink[];
  /** The first tasks that wait on this one. */
  dependents: TaskLink[];
  /** The folder of the task's own repository, while it has one. */
  checkout: string | null;
  /** The other machine that it is being worked on, or that its change came from. */
  host: string | null;
  /** The base's commit that a done task landed as, or else the tip of the change that it handed in last. */
  commit: string | null;
  overlaps: Overlap[];
  /** Its latest runs, oldest first, and the sum of all that an agent made. */
  runs: RunCost[];
  spent: CostSum;
  /** That sum's. Null if no price is known. */
  costUsd: number | null;
  /** The agent that the task names, else the last that worked on it. */
  agent: string | null;
  /** The URL of its pull request. */
  pr: string | null;
}

export interface TaskPage {
  tasks: Task[];
  /** Pass it back for the next page. Null on the last. */
  cursor: string | null;
  /** Tasks that match the filters, on all pages. */
  total: number;
  counts: PhaseCounts;
}

const oneTask = returns<{ task: Task }>("{task}");
const { board, id, flag } = field;
const as = field.name.optional().describe("Act as this named holder");
const leaseMs = field.durationMs.positive("must be longer than 0").optional().describe(
  "The claim lapses after this long unless renewed",
);
const label = field.name.optional();
const cursor = z.string().regex(/^\d{1,16}(:\d{1,16}){0,2}$/, "is not a cursor from an earlier page").optional();
const state = z.enum([...TASK_STATES, "ready", "blocked"]);
const states = z.preprocess(
  (value: string | readonly string[]) => typeof value === "string" ? value.split(",") : value,
  field.list(state, 16),
);

const content = {
  detail: field.text.optional(),
  after: field.ids.optional().describe("Ids of the tasks that must be done first"),
  priority: field.priority.optional().describe("0 is the most urgent; the default is 2"),
  labels: field.labels.optional(),
  label: z.union([field.name, field.labels]).optional().describe("The same as `labels`"),
  ...field.taskTerms,
};

/** The actions of the op `task`. Each takes `board`, which only matters where no id is given. */
export const taskOps = {
  "task.add": op({
    summary: "Add a task",
    args: z.strictObject({ title: field.title, ...content, board }),
    result: oneTask,
    callers: IDENTIFIED,
    changes: true,
  }),
  "task.list": op({
    summary: "List tasks, unfinished ones by default",
    args: z.strictObject({
      state: states.optional(),
      label,
      search: field.title.optional().describe("Only titles that contain this"),
      under: field.list(id, IDS_MAX).optional().describe("Only these tasks and all that they wait on, by id"),
      limit: field.pageLimit,
      cursor,
      order: z.enum(["rank", "id"]).optional().describe("By id, no task is missed or repeated while the board changes"),
      brief: flag.describe("Leave out each task's detail and result"),
      all: flag.describe("Every board"),
      board,
    }),
    result: returns<TaskPage>("{tasks, cursor, total, counts}"),
    callers: READERS,
    changes: false,
  }),
  "task.show": op({
    summary: "Show a task with its notes and history",
    args: z.strictObject({ id, skip: field.count.optional().describe("Leave out the newest history entries"), board }),
    result: returns<TaskDetails>(
      "{task, history, earlier, blockers, dependents, checkout, host, commit, overlaps, runs, spent, costUsd, agent, pr}",
    ),
    callers: READERS,
    changes: false,
  }),
  "task.next": op({
    summary: "Claim the best ready task",
    args: z.strictObject({ label, waitMs: field.waitMs, as, leaseMs, board }),
    result: returns<{ task: Task | null }>("{task}, null when there is none"),
    callers: CLAIMERS,
    changes: true,
  }),
  "task.edit": op({
    summary: "Change the given fields of a task",
    args: z.strictObject({
      id,
      title: field.title.optional(),
      ...content,
      addAfter: field.ids.optional(),
      removeAfter: field.ids.optional(),
      addLabels: field.labels.optional(),
      removeLabels: field.labels.optional(),
      board,
    }),
    result: returns<{ task: Task; caveat?: string }>("{task, caveat?}; the caveat says why the edit may go unread"),
    callers: HUB,
    changes: true,
  }),
  "task.wait": op({
    summary: "Wait until all the tasks are done, or one of them or of their prerequisites has failed or been dropped",
    args: z.strictObject({
      id: id.optional(),
      ids: field.ids.optional(),
      until: z.enum(["finished", "released"]).optional().describe("`released`: until none is claimed"),
      attempt: id.optional().describe("With `released`: only until this attempt is over, even if another has begun"),
      waitMs: field.waitMs.describe("How long to wait; without it, for as long as it takes"),
      timeoutMs: field.waitMs.describe("The same as `waitMs`"),
      board,
    }),
    result: returns<{ outcome: "done" | "failed" | "timeout"; tasks: Task[]; behind: TaskLink | null }>(
      "{outcome, tasks, behind}, with one page of the tasks, those not done first; `behind` is a failed or dropped prerequisite",
    ),
    callers: CLAIMERS,
    changes: false,
  }),
  "task.export": op({
    summary: "Read a board whole, a page at a time",
    args: z.strictObject({ cursor, board }),
    result: returns<{ store: string; board: string; next: number; tasks: Task[]; cursor: string | null }>(
      "{store, board, next, tasks, cursor}",
    ),
    callers: HUB,
    changes: false,
  }),
};
