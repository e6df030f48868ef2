import { DETAILS_OF_OLDER_DAEMON } from "../../../client/older_daemon.ts";
import { taskPages } from "../../../client/pages.ts";
import { exists } from "../../../platform/home.ts";
import { writeAll } from "../../../platform/stdio.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { ArgsOf } from "../../../protocol/ops/mod.ts";
import type { TaskPage } from "../../../protocol/ops/tasks.ts";
import { PHASES, PRIORITIES, type Task } from "../../../protocol/shapes.ts";
import { excerpt, oneLine, printableJson } from "../../../protocol/text.ts";
import {
  duration,
  type Flag,
  integer,
  LOG_FLAGS,
  parseId,
  parseList,
  toggle,
  usageError,
  word,
} from "../../text/flags.ts";
import { dim } from "../../text/style.ts";
import { countsLine, taskDetails, taskTable } from "../../text/tasks.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

/** Rows in a table unless `--limit` says otherwise. */
const TABLE_ROWS = 50;
const STATES = ["open", ...PHASES];

const state: Flag<string[]> = {
  value: "S,S",
  help: `Only these states: ${STATES.join(", ")}, or all`,
  choices: [...STATES, "all"],
  parse: (typed, earlier = []) =>
    [...earlier, ...parseList(typed.toLowerCase())].flatMap((name) => {
      if (name === "all") return PHASES;
      if (STATES.includes(name)) return name;
      throw usageError(`"${excerpt(name, 40)}" is not a state. Choose from ${STATES.join(", ")}`);
    }),
};

/** A whole list is read by id, so that a task that moves meanwhile is neither missed nor repeated, and ranked here. */
async function printWholeList(context: Context<unknown>, query: ArgsOf<"task.list">): Promise<void> {
  const ranks: string[][] = Array.from({ length: PHASES.length * PRIORITIES.length }, () => []);
  for await (const { tasks } of taskPages(context.client, { ...query, order: "id" })) {
    const byRank = Map.groupBy(tasks, ({ phase, priority }) => PHASES.indexOf(phase) * PRIORITIES.length + priority);
    for (const [rank, some] of byRank) ranks[rank]!.push(printableJson(some).slice(1, -1));
  }
  writeAll(1, "[");
  ranks.flat().forEach((text, index) => writeAll(1, index > 0 ? `,${text}` : text));
  writeAll(1, "]\n");
}

function footer({ total, counts, cursor }: TaskPage, shown: number, query: ArgsOf<"task.list">): string {
  const board = countsLine(counts);
  if (!board && !query.label) {
    return 'No tasks yet. Add one with `roost task add "TITLE"`, or `roost task import PLAN.md`';
  }
  const more = query.search ? "More match" : `${total - shown} more not shown`;
  return [
    shown === 0 && (query.state || query.label || query.search ? "No task matches" : "Nothing is unfinished"),
    cursor !== null && `${more}: add --limit ${total}`,
    board && `${query.label ? "With this label" : "In all"}: ${board}`,
    !query.state && counts.failed > 0 && "See the failed with --state failed",
  ].filter(Boolean).join(". ");
}

export const commands: Command[] = [
  command({
    name: "task list",
    summary: "List the unfinished tasks, with what is under way first",
    flags: {
      state,
      label: word("LABEL", "Only tasks with this label"),
      search: word("TEXT", "Only titles that contain this"),
      limit: integer(`At most N tasks; a table has ${TABLE_ROWS} by default, JSON has all`, { min: 1 }),
      all: toggle("Every board, not only this repository's"),
    },
    example: "roost task list --state ready,blocked --label api",
    async run(context) {
      const { json, flags: { state, label, search, limit, all }, board } = context;
      const query = { state, label, search, all, board };
      if (json && limit === undefined) return printWholeList(context, query);
      const tasks: Task[] = [];
      let last!: TaskPage;
      for await (last of taskPages(context.client, { ...query, limit: limit ?? TABLE_ROWS, brief: !json })) {
        tasks.push(...last.tasks);
      }
      await context.print(tasks, async () => {
        const summary = footer(last, tasks.length, query);
        return tasks.length > 0 ? `${await taskTable(tasks, all ?? false)}\n\n${dim(summary)}` : summary;
      });
    },
  }),
  command({
    name: "task show",
    summary: "Show a task, what blocks it, and its history",
    positionals: "ID",
    flags: { skip: integer("Leave out the N newest entries of a long history") },
    example: "roost task show 7",
    async run(context) {
      const details = await context.client.call("task.show", {
        id: parseId(context.args[0]),
        skip: context.flags.skip,
      });
      const { task, ...rest } = details;
      await context.print({ ...task, ...rest }, () => taskDetails({ ...DETAILS_OF_OLDER_DAEMON, ...details }));
    },
  }),
  command({
    name: "task log",
    summary: "Print the full output of a pool's attempt at a task",
    positionals: "ID",
    flags: { attempt: integer("Which attempt; the default is the last", { min: 1 }), ...LOG_FLAGS },
    example: "roost task log 7 --attempt 1",
    async run(context) {
      const { client } = context;
      const { task: { id, attempts, state } } = await client.call("task.show", { id: parseId(context.args[0]) });
      // An attempt that was given back no longer counts, but still has its log.
      let last = attempts;
      while (exists(context.home.attemptLog(id, last + 1))) last++;
      const attempt = context.flags.attempt ?? (state === "claimed" ? attempts : last);
      if (attempt > last || (attempt === 0 && !exists(context.home.attemptLog(id, 0)))) {
        throw new RoostError(
          "not_found",
          `Task ${id} has had ${attempts === 0 ? "no attempt" : `only ${attempts}`} so far`,
        );
      }
      const ended = (): Promise<unknown> =>
        client.call("task.wait", { id, until: "released", attempt: attempt || undefined });
      const { printLog } = await import("../print_log.ts");
      await printLog(context, context.home.attemptLog(id, attempt), ended);
    },
  }),
  command({
    name: "task wait",
    summary: "Wait until tasks are done",
    positionals: "ID…",
    flags: { timeout: duration("Give up after this long") },
    details:
      "It exits 1 as soon as one of them, or a task that they wait on, has failed or been dropped,\nand 6 if the time runs out.",
    example: "roost task wait 7 8 --timeout 10m",
    async run(context) {
      const ids = context.args.flatMap(parseList).map(parseId);
      const { outcome, tasks, behind } = await context.client.call("task.wait", { ids, waitMs: context.flags.timeout });
      const first = tasks[0]!;
      if (outcome === "timeout") throw new RoostError("timeout", `Timed out: task ${first.id} is still ${first.phase}`);
      const lines = (): string =>
        tasks.map(({ id, phase, title }) =>
          `Task ${id} ${phase === "failed" ? "has" : "is"} ${phase}: ${oneLine(title)}`
        ).join("\n");
      await context.print(ids.length === 1 ? first : tasks, lines);
      if (behind) {
        const fate = `${behind.phase === "failed" ? "has failed" : "was dropped"}: ${behind.title}`;
        throw new RoostError("internal", `The wait cannot end: it depends on task ${behind.id}, which ${fate}`);
      }
      return outcome === "done" ? 0 : 1;
    },
  }),
  command({
    name: "task export",
    summary: "Print this board, in every state, as tasks.json",
    example: "roost task export > tasks.json",
    async run({ client, board: folder }) {
      let page = await client.call("task.export", { board: folder });
      writeAll(1, `{\n  "store": "${page.store}",\n  "board": ${printableJson(page.board)},\n  "tasks": [`);
      // One task a line: easy to edit by hand and to compare.
      for (let separator = "";; separator = ",") {
        const lines = page.tasks.map(({ phase: _phase, board: _board, ...task }) => `\n    ${printableJson(task)}`);
        if (lines.length > 0) writeAll(1, separator + lines.join(","));
        if (page.cursor === null) break;
        page = await client.call("task.export", { board: folder, cursor: page.cursor });
      }
      // Last, so that it is past any task that was added meanwhile.
      writeAll(1, `\n  ],\n  "next": ${page.next}\n}\n`);
    },
  }),
];
