import type { Launch } from "../../../protocol/launch.ts";
import type { Schedule, scheduleOps } from "../../../protocol/ops/schedules.ts";
import { oneLine } from "../../../protocol/text.ts";
import { describeLaunch } from "../../fleet/session_row.ts";
import type { ScheduleRow } from "../../schedules/schema.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { sessionView } from "../views.ts";
import { launchIn } from "./launch.ts";

export function scheduleHandlers(subjects: Subjects): HandlersOf<typeof scheduleOps> {
  const { schedules } = subjects;

  function view(row: ScheduleRow): Schedule {
    const launch: Omit<Launch, "env"> = JSON.parse(row.launch);
    const { agent, cwd } = launch;
    const { nextAt, runs, skipped, lastAt } = row;
    const last = schedules.lastRun(row);
    return {
      name: oneLine(row.name),
      when: oneLine(row.rule),
      timeZone: oneLine(row.timeZone),
      command: describeLaunch(launch),
      agent: agent?.name ?? null,
      cwd,
      paused: nextAt === null,
      needsEnvironment: nextAt === null && schedules.needsEnvironment(row),
      nextAt,
      runs,
      skipped,
      lastAt,
      session: last?.id ?? null,
      state: last ? sessionView(subjects, last).state : null,
    };
  }

  return {
    "schedule-add"(
      { name, when, timeZone = new Intl.DateTimeFormat().resolvedOptions().timeZone, ...launch },
      { actor },
    ) {
      return { schedule: view(schedules.add(actor, name, when, timeZone, launchIn(launch))) };
    },
    "schedule-list": () => ({ schedules: schedules.all().map(view) }),
    "schedule-rm"({ name }, { actor }) {
      const row = schedules.find(name);
      const schedule = view(row);
      schedules.remove(actor, row);
      return { schedule };
    },
    "schedule-pause": ({ name }, { actor }) => ({ schedule: view(schedules.pause(actor, schedules.find(name))) }),
    "schedule-resume": ({ name, env }, { actor }) => ({
      schedule: view(schedules.resume(actor, schedules.find(name), env)),
    }),
    "schedule-run"({ name }, { actor }) {
      const row = schedules.find(name);
      const session = sessionView(subjects, schedules.run(actor, row));
      return { schedule: view(row), session };
    },
  };
}
