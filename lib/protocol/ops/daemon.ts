import * as z from "zod";
import { EVERYONE, HUB, LEADERS } from "../roles.ts";
import type { FeedEntry, PhaseCounts, SessionState } from "../shapes.ts";
import type { Stall } from "../stalls.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

export interface Overview {
  board: string;
  tasks: PhaseCounts;
  sessions: Record<SessionState, number>;
  inbox: number;
  /** Why the board's work is not moving, the most pressing reason first. */
  stalls: Stall[];
  spendTodayUsd: number;
  /** The feed's newest entry: subscribe from here to miss nothing. */
  cursor: number;
  startedAt: number;
  connections: number;
  waiters: number;
  /** How often each bound has fired since the daemon started. */
  bounds: Record<Bound, number>;
}

export type Bound = "line" | "connections" | "inflight" | "backlog" | "buffers" | "waiters";

export const daemonOps = {
  ping: op({
    summary: "Tell who is answering",
    args: z.object({}),
    result: returns<{ pid: number; version: string; protocol: number }>("{pid, version, protocol}"),
    callers: EVERYONE,
    changes: false,
  }),
  overview: op({
    summary: "Count a board's tasks, the fleet, the inbox and the daemon's load, and tell what holds the work up",
    args: z.strictObject({ board: field.board }),
    result: returns<Overview>(
      "{board, tasks, sessions, inbox, stalls, spendTodayUsd, cursor, startedAt, connections, waiters, bounds}",
    ),
    callers: HUB,
    changes: false,
  }),
  shutdown: op({
    summary: "Stop the daemon and, unless they are kept, the sessions",
    args: z.strictObject({ keepSessions: field.flag }),
    result: returns<{ pid: number; sessions: number; unreached?: string[] }>(
      "{pid, sessions, unreached?}, the hosts that are out of reach",
    ),
    callers: HUB,
    changes: false,
  }),
  backup: op({
    summary: "Write a consistent copy of the store to a new file",
    args: z.strictObject({ file: field.path }),
    result: returns<{ file: string; bytes: number }>("{file, bytes}"),
    callers: HUB,
    changes: false,
  }),
  events: op({
    summary: "Read the feed, oldest first. `gap` says that entries after the given cursor are no longer kept",
    args: z.strictObject({
      after: field.count.optional(),
      last: field.count.optional().describe("Without `after`: start this many entries before the end"),
      limit: field.pageLimit,
    }),
    result: returns<{ events: FeedEntry[]; cursor: number; more: boolean; gap: boolean }>(
      "{events, cursor, more, gap}",
    ),
    callers: LEADERS,
    changes: false,
  }),
  subscribe: op({
    summary: "Have the feed pushed, from a cursor or from now",
    args: z.strictObject({ after: field.count.optional() }),
    result: returns<{ cursor: number; gap: boolean }>("{cursor, gap}"),
    callers: HUB,
    changes: false,
  }),
};
