import { resolve } from "node:path";
import { followFeed } from "../../../client/feed.ts";
import { delay, within } from "../../../platform/delay.ts";
import { identify, isAlive } from "../../../platform/processes.ts";
import { writeAll } from "../../../platform/stdio.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { Overview } from "../../../protocol/ops/daemon.ts";
import { type FeedEntry, SESSION_STATES } from "../../../protocol/shapes.ts";
import { counted, oneLine, printableJson } from "../../../protocol/text.ts";
import { mismatchMessage, PROTOCOL } from "../../../protocol/envelope.ts";
import { VERSION } from "../../../protocol/version.ts";
import { integer, toggle } from "../../text/flags.ts";
import { feedLine } from "../../text/fleet.ts";
import { stallLines } from "../../text/stalls.ts";
import { dim } from "../../text/style.ts";
import { countsLine } from "../../text/tasks.ts";
import { age, dollars } from "../../text/text.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";
import { hasLiveKeepers } from "../live_keepers.ts";

const STATUS_PATIENCE_MS = 5000;
/** Entries that a person is shown unless they ask for others. */
const RECENT_ENTRIES = 50;
const GAP_WARNING = "roost: some entries after that cursor are no longer kept\n";

function statusLines({ tasks, sessions, inbox, spendTodayUsd, startedAt, board, stalls }: Overview): string[][] {
  const fleet = SESSION_STATES.filter((state) => sessions[state] > 0).map((state) => `${sessions[state]} ${state}`);
  return [
    ["Up for", age(startedAt)],
    ["Board", oneLine(board) || "the default one, outside any repository"],
    ["Tasks", countsLine(tasks) || "none"],
    ["Sessions", fleet.join(", ") || "none"],
    ["Inbox", inbox > 0 ? `${counted(inbox, "item")}; see \`roost inbox\`` : "empty"],
    ...spendTodayUsd > 0 ? [["Spent", `${dollars(spendTodayUsd)} today`]] : [],
    // A daemon of an earlier release tells of none.
    ...(stalls ?? []).flatMap(stallLines).map((line, index) => [index === 0 ? "Waiting" : "", line]),
  ];
}

function followEvents({ client, json }: Context<unknown>, after: number, limit: number): Promise<void> {
  let left = limit;
  return new Promise((resolve, reject) => {
    client.on("failure", reject);
    followFeed(client, {
      after,
      onGap: () => writeAll(2, GAP_WARNING),
      onEntry(entry) {
        if (left-- > 0) writeAll(1, `${json ? printableJson(entry) : feedLine(entry)}\n`);
        if (left <= 0) resolve();
      },
    });
  });
}

export const commands: Command[] = [
  command({
    name: "serve",
    summary: "Run the daemon in the foreground",
    flags: { background: toggle("Leave quietly if a daemon runs already, as a start on demand does") },
    details: "Other commands start the daemon on demand, so this is for service managers and for watching it start.\n" +
      "SIGTERM and Ctrl-C shut it down and leave the sessions running.",
    example: "roost serve",
    async run({ home, identity, programs, flags: { background } }) {
      if (identity && !background) throw new RoostError("unsupported", "A session cannot run its own daemon");
      await programs.serve(home, () => writeAll(1, `roost ${VERSION} is listening on ${home.socket}\n`)).catch(
        (error) => {
          if (!background || error.code !== "conflict") throw error;
        },
      );
    },
  }),
  command({
    name: "status",
    summary: "Tell whether the daemon runs, how the board and the fleet stand, and what holds the work up",
    details: "It starts nothing, and exits 1 when the daemon is down.",
    example: "roost status --json",
    async run(context) {
      const { client, home, identity, board } = context;
      Object.assign(client.options, { autostart: false, identity: undefined, hello: identity && {} });
      const daemon = await within(STATUS_PATIENCE_MS, client.call("ping", {})).catch(async (error) => {
        await context.print({ running: false, pid: null, socket: home.socket, home: home.folder }, () => "");
        throw error;
      });
      if (!daemon) {
        throw new RoostError("unreachable", `The daemon on ${home.socket} does not answer. Is it suspended?`);
      }
      if (daemon.protocol !== PROTOCOL) throw new RoostError("unreachable", mismatchMessage(PROTOCOL, daemon.protocol));
      const overview = identity ? undefined : await client.call("overview", { board });
      const stale = daemon.version === VERSION ? "" : `; \`roost shutdown --keep-sessions\` makes way for ${VERSION}`;
      await context.print({ running: true, ...daemon, socket: home.socket, home: home.folder, ...overview }, () =>
        [
          ["Daemon", `running as pid ${daemon.pid}, version ${daemon.version}${stale}`],
          ["Socket", home.socket],
          ...overview ? statusLines(overview) : [],
        ].map(([name, value]) => `${dim(name!.padEnd(9))} ${value}`).join("\n"));
    },
  }),
  command({
    name: "shutdown",
    summary: "Stop the daemon and the sessions",
    flags: { "keep-sessions": toggle("Leave the sessions running, for the next daemon to adopt") },
    example: "roost shutdown --keep-sessions",
    async run(context) {
      const { client, home, identity, flags: { "keep-sessions": keepSessions } } = context;
      // Sessions can outlive their daemon, and only a daemon can stop them.
      if (keepSessions || !hasLiveKeepers(home)) client.options.autostart = false;
      const answer = await client.call("shutdown", { keepSessions }).catch((error) => {
        if (error.code !== "unreachable" || identity || client.options.autostart !== false) throw error;
      });
      client.close();
      if (!answer) return context.print({ pid: null, sessions: 0 }, () => "The daemon is not running");
      const daemon = identify(answer.pid);
      while (daemon && isAlive(daemon)) await delay(5);
      const fate = answer.sessions > 0
        ? `; ${counted(answer.sessions, "session")} ${keepSessions ? "kept" : "stopped"}`
        : "";
      const unreached = !keepSessions && answer.unreached?.join(", ");
      const rest = unreached
        ? `. Out of reach, and so running until their lease is out: the workers on ${unreached}`
        : "";
      await context.print(answer, () => oneLine(`The daemon is shut down${fate}${rest}`));
    },
  }),
  command({
    name: "events",
    summary: "Print the feed of what happened",
    flags: {
      after: { ...integer("Start after this entry"), value: "SEQ" },
      limit: integer("At most N entries", { min: 1 }),
      follow: toggle("Keep printing as things happen", "f"),
    },
    details: `Without --after or --limit, a person is shown the last ${RECENT_ENTRIES} entries and --json all.`,
    example: "roost events -f",
    async run(context) {
      const { client, json, flags: { after, limit = Infinity, follow } } = context;
      const last = !json && after === undefined && limit === Infinity ? RECENT_ENTRIES : undefined;
      let page = await client.call("events", { after, last, limit: follow ? 1 : Math.min(limit, 1e9) });
      if (page.gap) {
        writeAll(2, after! > page.cursor ? `roost: the feed has only ${page.cursor} entries so far\n` : GAP_WARNING);
      }
      const start = (page.events[0]?.seq ?? page.cursor + 1) - 1;
      if (last && start > 0) context.remark(dim("Earlier entries are not shown: add --after 0"));
      if (follow) return followEvents(context, start, limit);
      const render = (entries: FeedEntry[], isFirst: boolean): string =>
        json
          ? (isFirst ? "[" : ",") + printableJson(entries).slice(1, -1)
          : entries.map((entry) => `${feedLine(entry)}\n`).join("");
      writeAll(1, render(page.events, true));
      for (let left = limit - page.events.length; page.more && left > 0; left -= page.events.length) {
        page = await client.call("events", { after: page.cursor, limit: Math.min(left, 1e9) });
        writeAll(1, render(page.events, false));
      }
      if (json) writeAll(1, "]\n");
    },
  }),
  command({
    name: "backup",
    summary: "Write a consistent copy of the store, while the daemon runs",
    positionals: "FILE",
    details: "To restore: run `roost shutdown`, move roost.db* out of the home, and copy FILE there as roost.db.",
    example: "roost backup ~/roost-backup.db",
    async run(context) {
      const backup = await context.client.call("backup", { file: resolve(context.args[0]) });
      await context.print(backup, () => `Wrote ${oneLine(backup.file)} (${Math.ceil(backup.bytes / 1024)} KiB)`);
    },
  }),
];
