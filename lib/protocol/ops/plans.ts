import * as z from "zod";
import { IDS_MAX } from "../limits.ts";
import { type ImportReport, PLAN_ASIDES_MAX, PLAN_FORMATS, PLAN_STATES } from "../plan.ts";
import { HUB } from "../roles.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

const key = z.string().max(10_000).regex(/^[^\0]*$/, "holds a NUL character");

const item = z.strictObject({
  line: field.count,
  name: key,
  place: key,
  title: field.title,
  detail: field.text.optional(),
  context: field.text.optional(),
  state: z.enum(PLAN_STATES).optional(),
  priority: field.priority.optional(),
  labels: field.labels.optional(),
  ...field.taskTerms,
  result: field.text.nullable().optional(),
  reason: field.text.nullable().optional(),
  after: field.list(field.count, IDS_MAX).optional(),
  afterTasks: field.list(field.count, IDS_MAX).optional(),
  afterNames: field.list(key, IDS_MAX).optional(),
  version: z.int().optional(),
  origin: z.strictObject({ id: field.count, createdAt: field.count }).optional(),
  needsApproval: field.flag,
  closedBy: field.list(key, IDS_MAX).optional(),
  reopenedAt: z.int().optional(),
  formerPlace: key.optional(),
  formerSteps: field.list(key, IDS_MAX).optional(),
});

/** Compiled, an item is checked in less than half the time. That is put off, so that a daemon's start does not pay for it. */
const items = field.list(z.lazy(() => z.compile(item)), IDS_MAX);

/** The actions of the op `task` that bring a plan to a board. */
export const planOps = {
  "task.stage": op({
    summary: "Send ahead some items of a plan that is too large for one request",
    args: z.strictObject({
      offset: field.count.describe("How many items came before on this connection; 0 begins a plan"),
      items,
    }),
    result: returns<{ staged: number }>("{staged}"),
    callers: HUB,
    changes: false,
  }),
  "task.issues": op({
    summary: "List the issues of a GitHub repository whose tasks are neither done nor dropped",
    args: z.strictObject({ repository: key.describe("OWNER/NAME, in lower case"), board: field.board }),
    result: returns<{ numbers: number[] }>("{numbers}"),
    callers: HUB,
    changes: false,
  }),
  "task.import": op({
    summary: "Apply a plan, all or nothing",
    args: z.strictObject({
      format: z.enum(PLAN_FORMATS),
      file: field.path.optional(),
      store: key.optional().describe("The id of the store that exported the plan"),
      staged: field.count.optional().describe("How many items were sent ahead of `items`"),
      items,
      asides: field.list(key, PLAN_ASIDES_MAX).optional().describe("The notes that 0.1.0 would have made tasks of"),
      dryRun: field.flag,
      board: field.board,
    }),
    result: returns<{ report: ImportReport | null }>("{report}, null if the staged items must be sent again"),
    callers: HUB,
    changes: true,
  }),
};
