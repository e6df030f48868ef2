import * as z from "zod";
import { HUB } from "../roles.ts";
import type { Session, SessionState } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

export interface Schedule {
  name: string;
  when: string;
  timeZone: string;
  /** The command line or the prompt, for display. */
  command: string;
  agent: string | null;
  cwd: string;
  paused: boolean;
  /** It is paused until `schedule-resume` gives it an environment, since a backup holds none. */
  needsEnvironment: boolean;
  /** Null while it is paused. */
  nextAt: number | null;
  runs: number;
  /** Slots that came while the last run still worked, or when no session could start. */
  skipped: number;
  lastAt: number | null;
  /** The last run's session and its state. Null before the first run, and once that session is removed. */
  session: string | null;
  state: SessionState | null;
}

const named = z.strictObject({ name: field.name });
const oneSchedule = returns<{ schedule: Schedule }>("{schedule}");

export const scheduleOps = {
  "schedule-add": op({
    summary: "Run a command or an agent at set times",
    args: z.strictObject({
      name: field.name,
      when: field.name.describe("`every 30m`, `daily 09:00`, `weekdays 09:00` or five cron fields"),
      timeZone: field.name.optional().describe("Such as Europe/Berlin; the default is the daemon's"),
      ...field.launch,
    }),
    result: oneSchedule,
    callers: HUB,
    changes: true,
  }),
  "schedule-list": op({
    summary: "List the schedules",
    args: z.strictObject({}),
    result: returns<{ schedules: Schedule[] }>("{schedules}"),
    callers: HUB,
    changes: false,
  }),
  "schedule-rm": op({
    summary: "Remove a schedule; a run in progress goes on",
    args: named,
    result: oneSchedule,
    callers: HUB,
    changes: true,
  }),
  "schedule-pause": op({
    summary: "Let a schedule's slots pass until it is resumed",
    args: named,
    result: oneSchedule,
    callers: HUB,
    changes: true,
  }),
  "schedule-resume": op({
    summary: "Resume a schedule at its next slot",
    args: named.extend({ env: field.spareEnvironment }),
    result: oneSchedule,
    callers: HUB,
    changes: true,
  }),
  "schedule-run": op({
    summary: "Run a schedule now, whatever its slots",
    args: named,
    result: returns<{ schedule: Schedule; session: Session }>("{schedule, session}"),
    callers: HUB,
    changes: true,
  }),
};
