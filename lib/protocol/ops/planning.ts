import * as z from "zod";
import { CRITERIA_MAX, TOUCHES_MAX } from "../limits.ts";
import {
  type Draft,
  PLANNED_TASKS_MAX,
  PLANNER_QUESTIONS_MAX,
  type PlanOutline,
  type ProposedPlan,
} from "../planning.ts";
import { HUB, PLANNER } from "../roles.ts";
import type { Task } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

const DETAIL_MAX = 20_000;
const SUMMARY_MAX = 4000;

const onePlan = returns<{ plan: ProposedPlan }>("{plan}");
const plan = field.id.describe("The plan's id");
const version = field.name.optional().describe("Refuse unless the plan is still at this version");

const budgetUsd = z.number().positive().optional().describe("Stop the planner when the plan has cost this much in all");

const prose = (max: number): z.ZodString => field.text.trim().max(max, `is longer than ${max} characters`);
const key = z.string().trim().toLowerCase().regex(/^[\w.-]{1,60}$/, "must be up to 60 letters, digits and dashes");
const glob = field.name.refine(
  (path) => !/^[/~]|(^|\/)\.\.(\/|$)/.test(path),
  "must be relative to the repository's root",
);
const accept = field.list(field.title, CRITERIA_MAX);

const editedTask = z.strictObject({
  key: key.describe("A short name such as parse-dates, which stays when the plan is changed"),
  title: field.title,
  detail: prose(DETAIL_MAX),
  accept,
  after: field.list(field.name.toLowerCase(), PLANNED_TASKS_MAX).nullish().transform((keys) => keys ?? [])
    .describe("Keys of the tasks that must land first, or #ID for a task on the board"),
  touches: field.list(glob, TOUCHES_MAX).describe("Paths or globs of the files that it will change"),
});

/** The user may leave a task at its title. The planner may not. */
const proposedTask = editedTask.extend({
  detail: prose(DETAIL_MAX).min(1, "is empty").describe("What to do and where, for a worker that sees only this task"),
  accept: accept.refine((lines) => lines.length > 0, "needs a criterion").describe("Checkable criteria, one line each"),
});

function someOf<Item extends z.ZodType>(item: Item, max: number): ReturnType<typeof field.list<Item>> {
  return field.list(item, max).refine((items) => items.length > 0, "is empty");
}

/** From a goal to approved tasks. */
export const planningOps = {
  "plan-start": op({
    summary: "Start a planner on a goal, in the repository at `cwd`",
    args: z.strictObject({
      goal: field.someText,
      file: field.line(4096).optional().describe("The file that the goal was read from"),
      agent: field.agentLaunch.pick({ name: true, model: true }),
      sandbox: field.launch.sandbox.describe("Unless it is `on`, the planner reads a copy of the repository"),
      cwd: field.path,
      env: field.launch.env,
      budgetUsd,
    }),
    result: onePlan,
    callers: HUB,
    changes: true,
  }),
  plans: op({
    summary: "List a board's plans that are neither approved nor dropped",
    args: z.strictObject({ board: field.board }),
    result: returns<{ plans: PlanOutline[] }>("{plans}"),
    callers: HUB,
    changes: false,
  }),
  plan: op({
    summary: "Show a plan, at once or when its planner needs the user",
    args: z.strictObject({ plan, waitMs: field.waitMs }),
    result: returns<{ plan: ProposedPlan }>(
      "{plan: {id, board, title, state, session, question, remark, budgetUsd, costUsd, updatedAt, summary, tasks, version}}",
    ),
    callers: HUB,
    changes: false,
  }),
  "plan-edit": op({
    summary: "Replace a plan's proposed tasks. Those that are left out are dropped",
    args: z.strictObject({ plan, version, summary: prose(SUMMARY_MAX), tasks: someOf(editedTask, PLANNED_TASKS_MAX) }),
    result: onePlan,
    callers: HUB,
    changes: true,
  }),
  "plan-change": op({
    summary: "Ask the planner for changes, or answer its questions. One that has ended is started again",
    args: z.strictObject({ plan, text: field.someText, env: field.spareEnvironment, budgetUsd }),
    result: onePlan,
    callers: HUB,
    changes: true,
  }),
  "plan-approve": op({
    summary: "Approve all of a plan's proposed tasks at once",
    args: z.strictObject({ plan, version }),
    result: onePlan,
    callers: HUB,
    changes: true,
  }),
  "plan-drop": op({
    summary: "Drop a plan's proposed tasks, and stop its planner",
    args: z.strictObject({ plan }),
    result: onePlan,
    callers: HUB,
    changes: true,
  }),
  "approve-all": op({
    summary: "Approve a board's proposed tasks, a page at a time. Send it again for as long as `more` is true",
    args: z.strictObject({ board: field.board }),
    result: returns<{ tasks: Task[]; more: boolean }>("{tasks, more}, without their details"),
    callers: HUB,
    changes: true,
  }),
  "planner-ask": op({
    summary: "Ask the user all your questions at once. There is only one round",
    args: z.strictObject({ questions: someOf(field.line(1000), PLANNER_QUESTIONS_MAX) }),
    result: returns<Record<never, never>>("{}"),
    callers: PLANNER,
    changes: true,
  }),
  "planner-read": op({
    summary: "Read the plan as it stands, with the user's edits",
    args: z.strictObject({}),
    result: returns<Draft>("{summary, tasks}"),
    callers: PLANNER,
    changes: true,
  }),
  "planner-propose": op({
    summary: "Propose the whole plan to the user, in the place of any earlier proposal",
    args: z.strictObject({
      summary: prose(SUMMARY_MAX).min(1, "is empty").describe("The approach and your assumptions, in a few sentences"),
      tasks: someOf(proposedTask, PLANNED_TASKS_MAX),
    }),
    result: returns<{ proposed: number }>("{proposed}"),
    callers: PLANNER,
    changes: true,
  }),
};
