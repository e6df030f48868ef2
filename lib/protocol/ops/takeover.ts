import * as z from "zod";
import type { Checkout } from "../gate.ts";
import type { Bookmark } from "../launch.ts";
import { HUB } from "../roles.ts";
import type { Task } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

/** Where the user goes on with a task. */
export interface Workplace {
  task: Task;
  /** Its checkout or, for a task that is worked in place, that folder. */
  path: string;
  /** What the user should know of the state that they will find, a paragraph each. */
  news: string[];
}

/** What it takes to open an agent's own terminal on a task's conversation. */
export interface Attachment {
  conversation: Bookmark;
  checkout: Checkout | null;
}

const { id, board } = field;

/** What follows `task take`. */
export const takeoverOps = {
  "task.open": op({
    summary: "Make the checkout of a task that you have taken, or that is in review, ready and safe to work in",
    args: z.strictObject({
      id,
      board,
      base: field.branch.optional().describe("What a task that has met no gate is to start from, and to land on"),
      cwd: field.path,
      env: field.launch.env.describe("For setup and the checks, unless a pool's is still kept"),
      umask: field.count.max(0o777).optional(),
    }),
    result: returns<Workplace>("{task, path, news}, once the last attempt's processes are gone"),
    callers: HUB,
    changes: true,
  }),
  "task.attach": op({
    summary: "Find the conversation that an agent has had about a task",
    args: z.strictObject({
      id,
      board,
      pids: z.array(field.id).min(1).max(2).optional()
        .describe("Keep it for these processes: while one lives, the taken task cannot be submitted or released"),
    }),
    result: returns<Attachment>("{conversation, checkout}"),
    callers: HUB,
    changes: true,
  }),
};
