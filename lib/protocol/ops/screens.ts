import * as z from "zod";
import { HUB } from "../roles.ts";
import type { PhaseCounts } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

export const LOG_TAIL_MAX = 256 * 1024;
export const LOG_WAIT_MAX_MS = 30_000;

/** The end of a log, as plain text. */
export interface LogPiece {
  /** Whole lines. */
  text: string;
  /** The last line, which has no end yet. The next piece begins with it again. */
  partial: string;
  /** Whether `text` follows the piece that gave the cursor. Otherwise it replaces all before it. */
  continues: boolean;
  cursor: string;
}

export interface QueuedTask {
  id: number;
  title: string;
  /** Its stage in the life cycle. */
  stage: string;
}

/** An attempt at a task, or a review of one. */
export interface TimelineRun {
  kind: "work" | "review";
  /** The worker's name, or its id once the session is forgotten. */
  who: string;
  task: number;
  title: string;
  attempt: number;
  agent: string | null;
  costUsd: number | null;
  /** Whether the task landed with this as its last attempt. */
  isMerged: boolean;
  startedAt: number;
  endedAt: number | null;
}

/** What the hub and the web page read, beyond the board and the fleet. */
export const screenOps = {
  boards: op({
    summary: "List the boards that have tasks",
    args: z.strictObject({}),
    result: returns<{ boards: { board: string; counts: PhaseCounts }[] }>("{boards: [{board, counts}]}"),
    callers: HUB,
    changes: false,
  }),
  log: op({
    summary: "Read the end of a session's log or of an attempt's, or what it has gained since a cursor",
    args: z.strictObject({
      session: field.session.optional(),
      task: field.id.optional(),
      attempt: field.count.optional().describe("With `task`; the default is the last"),
      bytes: field.id.max(LOG_TAIL_MAX).default(LOG_TAIL_MAX),
      cursor: z.string().regex(/^\d{1,20}(:\d{1,16}){2}$/, "is not a cursor from an earlier piece").optional(),
      waitMs: field.count.max(LOG_WAIT_MAX_MS).optional().describe("With `cursor`: wait this long for more"),
    }),
    result: returns<LogPiece>("{text, partial, continues, cursor}"),
    callers: HUB,
    changes: false,
  }),
  "merge-queue": op({
    summary: "List the first tasks that are being checked, reviewed or merged, in the order of their turns",
    args: z.strictObject({ board: field.board }),
    result: returns<{ tasks: QueuedTask[]; total: number }>("{tasks: [{id, title, stage}], total}"),
    callers: HUB,
    changes: false,
  }),
  timeline: op({
    summary: "List the latest attempts and reviews on every board, the newest first",
    args: z.strictObject({ limit: field.id.max(1000).default(200) }),
    result: returns<{ runs: TimelineRun[] }>(
      "{runs: [{kind, who, task, title, attempt, agent, costUsd, isMerged, startedAt, endedAt}]}",
    ),
    callers: HUB,
    changes: false,
  }),
};
