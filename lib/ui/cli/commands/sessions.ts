import { allSessions } from "../../../client/pages.ts";
import { currentEnvironment } from "../../../platform/environment.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { hasEnded, type Session } from "../../../protocol/shapes.ts";
import { oneLine } from "../../../protocol/text.ts";
import { LAUNCH_FLAGS, launchFrom } from "../../app/launch.ts";
import { duration, integer, LOG_FLAGS, parseText, toggle, word } from "../../text/flags.ts";
import { doingOf, sessionTable, stillBusy } from "../../text/fleet.ts";
import { dim } from "../../text/style.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";
import { explainWaitFor } from "../explain_wait.ts";
import { printLog } from "../print_log.ts";

/** Ended sessions in the table of `ps`, besides the pinned. */
const ENDED_ROWS = 20;

function tell(context: Context<unknown>, session: Session, what: string): Promise<void> {
  return context.print(session, () => oneLine(`${session.name} (${session.id}) ${what}`));
}

async function until(context: Context<unknown>, { id }: Session, moment: "started" | "ended"): Promise<Session> {
  explainWaitFor(context, (session) => session.id === id);
  return (await context.client.call("session", { session: id, until: moment })).session;
}

/** Waits for the child to start, so that a program that cannot is reported here and not found out later. */
async function started(context: Context<unknown>, asked: Session, render: (session: Session) => string): Promise<void> {
  const session = await until(context, asked, "started");
  await context.print(session, () => render(session));
  if (session.pid === null && session.state === "failed") {
    throw new RoostError("internal", `${session.reason}. \`roost rm ${session.id}\` removes the session`);
  }
}

function pinning(name: "pin" | "unpin", summary: string): Command {
  return command({
    name,
    summary,
    positionals: "SESSION",
    example: `roost ${name} api-fix`,
    async run(context) {
      const { session } = await context.client.call("pin", { session: context.args[0], pinned: name === "pin" });
      await tell(context, session, `is ${name}ned`);
    },
  });
}

export const commands: Command[] = [
  command({
    name: "run",
    summary: "Start a command or an agent as a session, and print its id",
    positionals: "[PROMPT]",
    takesCommand: true,
    flags: {
      name: word("NAME", "What to call the session"),
      restart: integer("Restart it after a failure, up to N times, with back-off"),
      ...LAUNCH_FLAGS,
    },
    example: 'roost run --name tests -- npm test\nroost run --agent claude "Fix the flaky login test"',
    async run(context) {
      const { args: [prompt], flags: { name, restart, agent } } = context;
      const launch = await launchFrom(context, agent && prompt ? parseText(prompt) : prompt);
      const { session } = await context.client.call("dispatch", { ...launch, name, restart });
      await started(context, session, ({ id }) => id);
    },
  }),
  command({
    name: "ps",
    summary: "List the sessions, ended ones included",
    flags: {
      limit: integer(`At most N sessions; a table has the live ones and ${ENDED_ROWS} ended ones by default`, {
        min: 1,
      }),
    },
    example: "roost ps",
    async run(context) {
      const { limit } = context.flags;
      const all = await allSessions(context.client);
      await context.print(all.slice(0, limit), async () => {
        if (all.length === 0) return "No sessions. Start one with `roost run -- CMD`, or a pool with `roost work`";
        const [past, current] = [true, false].map((isPast) =>
          all.filter((session) => (hasEnded(session) && !session.pinned) === isPast)
        );
        const shown = limit ? [...current!, ...past!].slice(0, limit) : [...current!, ...past!.slice(-ENDED_ROWS)];
        const hidden = all.length - shown.length;
        return await sessionTable(shown) +
          (hidden > 0 ? dim(`\n\n${hidden} more not shown: add --limit ${all.length}`) : "");
      });
    },
  }),
  command({
    name: "logs",
    summary: "Print a session's output or transcript",
    positionals: "SESSION",
    flags: LOG_FLAGS,
    example: "roost logs api-fix -f",
    async run(context) {
      const { session, log } = await context.client.call("session", { session: context.args[0] });
      await printLog(context, log, () => until(context, session, "ended"));
    },
  }),
  command({
    name: "wait",
    summary: "Wait until a session has ended or, with --idle, has finished its turn",
    positionals: "SESSION",
    flags: {
      idle: toggle("Also return when it is idle, or waits for your answer"),
      timeout: duration("Give up after this long"),
    },
    details: "An agent stays on after its turn, so use --idle to wait for one to finish what it was told.\n" +
      "It exits 1 if the session failed or was stopped, and 6 if the time runs out.",
    example: "roost wait tests --timeout 10m\nroost wait api-fix --idle",
    async run(context) {
      const { args: [name], flags: { idle, timeout: waitMs }, client } = context;
      // By id, since the wait is sent again after a daemon's crash, when the name may be another session's.
      const { id, kind } = (await client.call("session", { session: name })).session;
      const { session, timedOut } = await client.call("session", {
        session: id,
        until: idle ? "idle" : "ended",
        waitMs,
      });
      if (timedOut && !idle && kind === "agent") {
        const advice = "An agent stays on after its turn: add --idle to wait for that";
        throw new RoostError("timeout", `Timed out: ${session.name} is ${session.state}. ${advice}`);
      }
      if (timedOut) throw new RoostError("timeout", `Timed out: ${stillBusy(session)}`);
      const { state, question, reason } = session;
      await tell(
        context,
        session,
        hasEnded(session) ? `${state}: ${reason}` : question ? doingOf(session) : `is ${state}`,
      );
      return state === "failed" || state === "stopped" ? 1 : 0;
    },
  }),
  command({
    name: "stop",
    summary: "Stop a session and every process that it started",
    positionals: "SESSION",
    details: "Its processes get SIGTERM, and SIGKILL three seconds later. Its unfinished tasks reopen.",
    example: "roost stop api-fix",
    async run(context) {
      const { session: asked } = await context.client.call("stop", { session: context.args[0] });
      const session = await until(context, asked, "ended");
      await tell(context, session, session.state === "stopped" ? "is stopped" : `had ended already: ${session.state}`);
    },
  }),
  command({
    name: "rm",
    summary: "Forget an ended session and delete its log",
    positionals: "SESSION",
    example: "roost rm api-fix",
    async run(context) {
      await tell(context, (await context.client.call("rm", { session: context.args[0] })).session, "is removed");
    },
  }),
  command({
    name: "respawn",
    summary: "Start a session again; an agent resumes its conversation",
    positionals: "SESSION",
    example: "roost respawn api-fix",
    async run(context) {
      const { session } = await context.client.call("respawn", { session: context.args[0], env: currentEnvironment() });
      await started(context, session, ({ name, id }) => oneLine(`${name} (${id}) is started again`));
    },
  }),
  pinning("pin", "Keep a session at the top of the list, and from ageing out"),
  pinning("unpin", "Undo `pin`"),
  command({
    name: "rename",
    summary: "Give a session another name",
    positionals: "SESSION NAME",
    example: "roost rename s3 api-fix",
    async run(context) {
      const [session, name] = context.args;
      await tell(context, (await context.client.call("rename", { session, name })).session, "is renamed");
    },
  }),
  command({
    name: "reorder",
    summary: "Put sessions first in the list, in the order given",
    positionals: "SESSION…",
    example: "roost reorder api-fix tests",
    async run(context) {
      await context.client.call("reorder", { sessions: context.args });
      const sessions = await allSessions(context.client);
      await context.print(sessions, () => sessionTable(sessions.filter((session) => !hasEnded(session))));
    },
  }),
];
