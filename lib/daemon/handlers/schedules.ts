import { describeLaunch, type SessionRow } from "../../fleet/session_row.ts";
import type { Launch } from "../../protocol/launch.ts";
import type { Schedule, scheduleOps } from "../../protocol/ops/schedules.ts";
import { oneLine } from "../../protocol/text.ts";
import { Schedules } from "../../schedules/schedules.ts";
import type { ScheduleRow } from "../../schedules/schema.ts";
import type { Daemon } from "../daemon.ts";
import type { HandlersOf } from "../handler.ts";
import { sessionView } from "../views.ts";
import { launchIn } from "./launch.ts";

export function scheduleHandlers({ subjects, onStart }: Daemon): HandlersOf<typeof scheduleOps> {
  const { store, sessions, lifecycle, notices, deliveries } = subjects;
  const schedules = new Schedules({ sessions, lifecycle, notices, isResting });
  // After the supervisor has seen which runs ended while no daemon ran, or those would count as still working.
  onStart.push(() => store.onOutcome(() => schedules.alarm.setFor(store.now())));

  function isResting(row: SessionRow): boolean {
    return row.kind === "agent" && sessionView(subjects, row).state === "idle" && deliveries.isAtRest(row);
  }

  function view(row: ScheduleRow): Schedule {
    const launch: Launch = JSON.parse(row.launch);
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
    "schedule-resume": ({ name }, { actor }) => ({ schedule: view(schedules.resume(actor, schedules.find(name))) }),
    "schedule-run"({ name }, { actor }) {
      const row = schedules.find(name);
      const session = sessionView(subjects, schedules.run(actor, row));
      return { schedule: view(row), session };
    },
  };
}
