import { taskPages } from "../../../client/pages.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { PHASES } from "../../../protocol/shapes.ts";
import { counted, oneLine } from "../../../protocol/text.ts";
import { type GraphTask, withPrerequisites } from "../../plans/graph_layout.ts";
import { mermaidLines } from "../../plans/graph_mermaid.ts";
import { treeLines } from "../../plans/graph_text.ts";
import type { FileReport } from "../../plans/import_loaded.ts";
import { parseId, parseList, toggle, usageError, word, words } from "../../text/flags.ts";
import { dim, STATE_PAINT } from "../../text/style.ts";
import { renderTable } from "../../text/table.ts";
import { idList } from "../../text/text.ts";
import { type Command, command } from "../command.ts";

function summaryOf({ dryRun, added, proposed, updated, unchanged, kept, dropped, firstId }: FileReport): string {
  const ids = firstId === null ? "" : added === 1 ? ` (#${firstId})` : ` (#${firstId} to #${firstId + added - 1})`;
  return [
    `${dryRun ? "Would add" : "Added"} ${counted(added, "task")}${ids}`,
    proposed > 0 &&
    `${proposed} by people without write access ${dryRun ? "would await" : "awaiting"} \`roost task approve\``,
    updated > 0 && `${dryRun ? "update" : "updated"} ${updated}`,
    dropped > 0 && `${dryRun ? "drop" : "dropped"} ${dropped} that ${dropped === 1 ? "was a note" : "were notes"}`,
    unchanged > 0 && `${unchanged} already on the board`,
    kept > 0 && `${kept} left as the board has ${kept === 1 ? "it" : "them"}`,
  ].filter(Boolean).join("; ");
}

async function previewOf({ changes, added, updated }: FileReport): Promise<string> {
  if (changes.length === 0) return "";
  const table = await renderTable(changes, [
    { title: "LINE", text: ({ line }) => String(line), paint: () => dim },
    { title: "ID", text: ({ id }) => String(id) },
    { title: "CHANGE", text: ({ fields }) => fields?.join(",") ?? "add" },
    {
      title: "STATE",
      text: ({ state }) => state,
      paint: ({ state }) => STATE_PAINT[state === "open" ? "ready" : state],
    },
    { title: "TITLE", text: ({ title }) => title, flexible: true },
    { title: "AFTER", text: ({ after }) => idList(after, 5), flexible: true },
  ]);
  const more = added + updated - changes.length;
  return `${table}\n${more > 0 ? dim(`and ${more} more\n`) : ""}\n`;
}

export const commands: Command[] = [
  command({
    name: "task import",
    summary: "Add a plan: Markdown, GitHub issues, or the tasks of another tool",
    positionals: "[FILE|FOLDER]",
    flags: {
      github: toggle("Import this repository's open issues, through gh"),
      label: words("LABEL", "With --github, only issues with this label"),
      "dry-run": toggle("Show what would change, and change nothing"),
      parallel: toggle("Ignore the order that phases and numbers only imply"),
    },
    details: "It reads Markdown lists, spec-kit, Kiro, OpenSpec, Backlog.md, Taskmaster, Ralph's prd.json, " +
      "`gh issue list --json`, beads and roost's own export. In Markdown each box is a task, or each list item if " +
      "there are no boxes. [x] is done, the text under an item is its detail, an item waits on its sub-items, and " +
      'phases and numbered steps run in order. End a title with "(after: OTHER TITLE)" to name its prerequisites. ' +
      "Importing again adds only what is new. FILE may be - for stdin.",
    example: "roost task import plan.md",
    async run(context) {
      const { client, board, args: [path], flags } = context;
      const { github = false, label, "dry-run": dryRun, parallel: isParallel = false } = flags;
      if (github === (path !== undefined)) throw usageError("Give either a FILE or FOLDER, or --github");
      if (label && !github) throw usageError("--label chooses among GitHub's issues, so it needs --github");
      const { importLoaded } = await import("../../plans/import_loaded.ts");
      const { describe } = await import("../../plans/understanding.ts");
      const loaded = path === undefined
        ? await (await import("../../plans/load_issues.ts")).loadIssues(client, board, label ?? [])
        : await (await import("../../plans/load_plan.ts")).loadPlan(path, isParallel);
      const report = await importLoaded(client, loaded, { board, dryRun });
      for (const line of describe(report, isParallel)) context.remark(line);
      for (const { file, line, text } of report.notices) {
        context.remark(oneLine(line === 0 ? text : `${file ?? `Line ${line}`}: ${text}`));
      }
      if (report.moreNotices > 0) context.remark(`and ${report.moreNotices} more`);
      await context.print(report, async () => (dryRun ? await previewOf(report) : "") + summaryOf(report));
    },
  }),
  command({
    name: "task graph",
    summary: "Draw the plan, with each task above what it waits on",
    positionals: "[ID…]",
    flags: {
      mermaid: toggle("Print a Mermaid flowchart"),
      unfinished: toggle("Leave out the tasks that are done"),
      label: word("LABEL", "Only tasks with this label"),
    },
    details: "With ids, it draws only those tasks and all that they wait on.",
    example: "roost task graph --mermaid > plan.mmd",
    async run(context) {
      const { client, board, flags: { mermaid, unfinished, label } } = context;
      const ids = context.args.flatMap(parseList).map(parseId);
      const state = PHASES.filter((phase) => !unfinished || phase !== "done");
      let tasks: GraphTask[] = [];
      const query = { state, label, board, order: "id", brief: true } as const;
      const near = ids.length > 0 ? await client.call("task.list", { ...query, under: ids }) : undefined;
      // Each further page would walk the prerequisites again, which soon costs more than reading the board.
      for await (const page of near?.cursor === null ? [near] : taskPages(client, query)) {
        for (const { id, title, phase, holder, after, blockedBy } of page.tasks) {
          tasks.push({ id, title, phase, holder, after: unfinished ? blockedBy : after });
        }
      }
      const present = new Set(tasks.map(({ id }) => id));
      const missing = ids.find((id) => !present.has(id));
      if (missing) throw new RoostError("not_found", `Task ${missing} is not among this board's tasks to draw`);
      if (ids.length > 0) tasks = withPrerequisites(tasks, ids);
      await context.print(tasks, async () => {
        if (mermaid) return [...mermaidLines(tasks)].join("\n");
        return tasks.length > 0
          ? (await treeLines(tasks)).join("\n")
          : "No tasks to draw. Add some with `roost task import PLAN.md`";
      });
    },
  }),
];
