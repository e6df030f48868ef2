import { currentEnvironment } from "../../../platform/environment.ts";
import { formatDuration } from "../../../protocol/duration.ts";
import type { Schedule } from "../../../protocol/ops/schedules.ts";
import { excerpt } from "../../../protocol/text.ts";
import { LAUNCH_FLAGS, launchFrom } from "../../app/launch.ts";
import { usageError, word } from "../../text/flags.ts";
import { dim, plain, STATE_PAINT, yellow } from "../../text/style.ts";
import { renderTable } from "../../text/table.ts";
import { age, clock } from "../../text/text.ts";
import { type Command, command } from "../command.ts";

function localTimeZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** The zone that `--tz` names, else this shell's. */
function chosenTimeZone(typed: string | undefined): string {
  // The runtime takes a POSIX rule such as CET-1CEST for UTC, which would run everything at the wrong hour.
  const timeZone = typed ??
    (localTimeZone() === "UTC" && /[1-9]/.test(process.env.TZ ?? "") ? process.env.TZ : undefined);
  try {
    return new Intl.DateTimeFormat(undefined, { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw usageError(
      `"${excerpt(timeZone!, 60)}" is not the name of a time zone. Give one, such as --tz Europe/Berlin`,
    );
  }
}

function nextRun({ nextAt, needsEnvironment }: Schedule): string {
  if (needsEnvironment) return "paused: resume it to give it an environment";
  return nextAt === null ? "paused" : `${clock(nextAt)} (in ${formatDuration(nextAt - Date.now())})`;
}

function scheduleTable(schedules: Schedule[]): Promise<string> {
  const here = localTimeZone();
  return renderTable(schedules, [
    { title: "NAME", text: ({ name }) => name, flexible: true },
    { title: "WHEN", text: ({ when, timeZone }) => timeZone === here ? when : `${when} (${timeZone})` },
    { title: "NEXT", text: nextRun, paint: ({ paused }) => paused ? yellow : plain },
    {
      title: "LAST",
      text: ({ lastAt, session, state }) =>
        lastAt === null ? "" : `${session ? `${session} ${state}, ` : ""}${age(lastAt)} ago`,
      paint: ({ state }) => state ? STATE_PAINT[state] : plain,
    },
    { title: "RUNS", text: ({ runs, skipped }) => skipped > 0 ? `${runs}, ${skipped} skipped` : String(runs) },
    {
      title: "COMMAND",
      text: ({ agent, command }) => agent ? `${agent}: ${command}` : command,
      paint: () => dim,
      flexible: true,
    },
  ]);
}

function byName(verb: "rm" | "pause" | "resume", summary: string, render: (schedule: Schedule) => string): Command {
  return command({
    name: `schedule ${verb}`,
    summary,
    positionals: "NAME",
    example: `roost schedule ${verb} nightly`,
    async run(context) {
      const { schedule } = await context.client.call(`schedule-${verb}`, {
        name: context.args[0],
        ...verb === "resume" && { env: currentEnvironment() },
      });
      await context.print(schedule, () => render(schedule));
    },
  });
}

export const commands: Command[] = [
  command({
    name: "schedule add",
    summary: "Run a command or an agent at set times",
    positionals: "NAME WHEN [PROMPT]",
    takesCommand: true,
    flags: { ...LAUNCH_FLAGS, tz: word("ZONE", "The time zone, such as Europe/Berlin; the default is this shell's") },
    details: 'WHEN is "every 30m", "daily 09:00", "weekdays 09:00", "mon,thu 17:30" or five cron fields, in quotes. ' +
      "Each run starts in this folder with this environment. A slot is skipped while the last run still works.",
    example: 'roost schedule add nightly "daily 02:00" -- make test',
    async run(context) {
      const [name, when, prompt] = context.args;
      if (prompt !== undefined && context.flags.agent === undefined) {
        throw usageError(
          'Put WHEN in quotes and the command after --, as in: roost schedule add NAME "every 30m" -- CMD',
        );
      }
      if (context.flags.agent !== undefined && !prompt?.trim()) throw usageError("Give the agent a PROMPT after WHEN");
      const launch = await launchFrom(context, prompt);
      const timeZone = chosenTimeZone(context.flags.tz);
      const { schedule } = await context.client.call("schedule-add", { name, when, timeZone, ...launch });
      await context.print(schedule, () => `Scheduled ${schedule.name}. First run: ${nextRun(schedule)}`);
    },
  }),
  command({
    name: "schedule list",
    summary: "List the schedules, with their next and last runs",
    example: "roost schedule list",
    async run(context) {
      const { schedules } = await context.client.call("schedule-list", {});
      const none = 'No schedules. Add one with `roost schedule add NAME "daily 09:00" -- CMD`';
      await context.print(schedules, () => schedules.length > 0 ? scheduleTable(schedules) : none);
    },
  }),
  command({
    name: "schedule run",
    summary: "Run a schedule now, and print the session's id",
    positionals: "NAME",
    example: "roost schedule run nightly",
    async run(context) {
      const { session } = await context.client.call("schedule-run", { name: context.args[0] });
      await context.print(session, () => session.id);
    },
  }),
  byName("pause", "Let a schedule's slots pass until it is resumed", ({ name }) => `Paused ${name}`),
  byName(
    "resume",
    "Resume a paused schedule",
    (schedule) => `Resumed ${schedule.name}. Next run: ${nextRun(schedule)}`,
  ),
  byName("rm", "Remove a schedule; a run in progress goes on", ({ name }) => `Removed ${name}`),
];
