import * as z from "zod";
import { COST_GROUPS, type CostPage, type Meter } from "../costs.ts";
import { NAME_MAX } from "../limits.ts";
import { HUB } from "../roles.ts";
import { excerpt } from "../text.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

export const tokens = field.count.max(1e12);
export const dollars = z.number().min(0).max(1e6);
/** An agent's own word, which must not get a report refused. */
const told = z.string().overwrite((value) => excerpt(value, NAME_MAX));

export const meterSchema: z.ZodType<Meter, Meter> = z.strictObject({
  id: field.name,
  agent: field.name,
  model: told.nullable(),
  conversation: z.string().max(4096),
  isLive: z.boolean(),
  tokens,
  costUsd: dollars,
  totalUsd: dollars.nullable(),
});

export const costOps = {
  costs: op({
    summary: "Sum what agents have spent. Tasks come a page at a time, the newest first",
    args: z.strictObject({
      by: z.enum(COST_GROUPS).default("task"),
      limit: field.pageLimit,
      before: field.id.optional().describe("Only tasks with a lower id"),
      all: field.flag.describe("Every board"),
      board: field.board,
    }),
    result: returns<CostPage>("{rows, before, total, planning, other}"),
    callers: HUB,
    changes: false,
  }),
};
