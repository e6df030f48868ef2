import * as z from "zod";
import { HUB } from "../roles.ts";
import type { Session } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

const oneSession = returns<{ session: Session }>("{session}");
const { session } = field;
const justSession = z.strictObject({ session });

export const sessionOps = {
  dispatch: op({
    summary: "Start a session that runs a command or an agent",
    args: z.strictObject({
      ...field.launch,
      name: field.name.optional(),
      restart: field.count.optional().describe("Restart it after a failure, this many times"),
    }),
    result: oneSession,
    callers: HUB,
    changes: true,
  }),
  ps: op({
    summary: "List the sessions, ended ones included",
    args: z.strictObject({ cursor: field.count.optional() }),
    result: returns<{ sessions: Session[]; cursor: number | null }>("{sessions, cursor}"),
    callers: HUB,
    changes: false,
  }),
  session: op({
    summary: "Show a session, at once or when it has started, is idle or has ended",
    args: z.strictObject({
      session,
      until: z.enum(["started", "idle", "ended"]).optional().describe(
        "`idle`: it has no work and no unread message, or waits for the user",
      ),
      waitMs: field.waitMs,
    }),
    result: returns<{ session: Session; log: string; timedOut: boolean }>(
      "{session, log, timedOut}, where `log` is a file's path",
    ),
    callers: HUB,
    changes: false,
  }),
  stop: op({
    summary: "Stop a session and every process that it started. The session ends once they are gone",
    args: justSession,
    result: oneSession,
    callers: HUB,
    changes: true,
  }),
  rm: op({
    summary: "Forget an ended session and delete its log",
    args: justSession,
    result: oneSession,
    callers: HUB,
    changes: true,
  }),
  respawn: op({
    summary: "Start a session again, stopping it first if it is running",
    args: justSession.extend({ env: field.spareEnvironment }),
    result: oneSession,
    callers: HUB,
    changes: true,
  }),
  pin: op({
    summary: "Keep a session at the top of the list and from ageing out",
    args: z.strictObject({ session, pinned: z.boolean().default(true) }),
    result: oneSession,
    callers: HUB,
    changes: true,
  }),
  rename: op({
    summary: "Give a session another name",
    args: z.strictObject({ session, name: field.name }),
    result: oneSession,
    callers: HUB,
    changes: true,
  }),
  reorder: op({
    summary: "Put these sessions first, in this order",
    args: z.strictObject({ sessions: field.list(session, 2000) }),
    result: returns<{ sessions: string[] }>("{sessions}, their ids"),
    callers: HUB,
    changes: true,
  }),
};
