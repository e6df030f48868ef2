import { formatDuration } from "../../protocol/duration.ts";
import type { TaskDetails } from "../../protocol/ops/tasks.ts";
import {
  DEFAULT_PRIORITY,
  type HistoryEntry,
  type PhaseCounts,
  PHASES,
  type Task,
  type TaskLink,
} from "../../protocol/shapes.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import { runLines, spentLine } from "./costs.ts";
import { overlapsLine, standingOf } from "./facts.ts";
import { bold, dim, paintState, plain, STATE_PAINT, yellow } from "./style.ts";
import { renderTable } from "./table.ts";
import { clock, idList, indented } from "./text.ts";

export function taskTable(tasks: Task[], showBoards: boolean): Promise<string> {
  return renderTable(tasks, [
    { title: "ID", text: ({ id }) => String(id) },
    { title: "STATE", text: ({ phase }) => phase, paint: ({ phase }) => STATE_PAINT[phase] },
    {
      title: "PRI",
      text: ({ priority }) => `P${priority}`,
      paint: ({ priority }) => priority < DEFAULT_PRIORITY ? yellow : dim,
    },
    { title: "TITLE", text: ({ title }) => title, flexible: true },
    { title: "LABELS", text: ({ labels }) => labels.join(","), paint: () => dim, flexible: true },
    { title: "STATUS", text: standingOf, flexible: true },
    { title: "BOARD", text: ({ board }) => showBoards ? board || "default" : "", paint: () => dim, flexible: true },
  ]);
}

/** Such as `2 claimed, 5 ready, 12 done`. */
export function countsLine(counts: PhaseCounts): string {
  return PHASES.filter((phase) => counts[phase] > 0).map((phase) => `${counts[phase]} ${phase}`).join(", ");
}

export function taskDetails(details: TaskDetails): string {
  const { task, history, earlier, blockers, dependents, checkout, host, commit, overlaps } = details;
  const lease = task.leaseUntil === null ? "" : `, for ${formatDuration(task.leaseUntil - Date.now())} more`;
  const facts = [
    [
      "State",
      [paintState(task.phase), task.phase !== "failed" && oneLine(standingOf(task)) + lease].filter(Boolean).join(", "),
    ],
    ["Priority", String(task.priority)],
    ["Labels", oneLine(task.labels.join(", "))],
    ["After", idList(task.after, 20)],
    ["Touches", oneLine(task.touches?.join(", ") ?? "")],
    ["Agent", oneLine([task.agent, task.model].filter(Boolean).join(", "))],
    ["Overlaps", overlapsLine(overlaps)],
    ["Attempts", task.attempts > 0 ? String(task.attempts) : ""],
    ["Cost", spentLine(details.spent)],
    ["Issue", oneLine(task.issue ?? "")],
    ["PR", oneLine(details.pr ?? "")],
    ["Host", oneLine(host ?? "")],
    ["Checkout", oneLine(checkout ?? "")],
    ["Commit", commit?.slice(0, 10) ?? ""],
    ["Board", oneLine(task.board)],
  ].filter(([, value]) => value).map(([name, value]) => `${dim(name!.padEnd(9))} ${value}`);
  const section = (title: string, body: string | null): string => body?.trim() ? `${bold(title)}\n${body}` : "";
  const links = (list: TaskLink[], advise: boolean): string =>
    list.map((link) => linkLine(link, advise && task.id)).join("\n");
  const older = earlier > 0 ? [dim(`  ${earlier} earlier entries; --skip N goes further back`)] : [];
  return [
    `${bold(`#${task.id} ${oneLine(task.title)}`)}\n${facts.join("\n")}`,
    section("Detail", indented(task.detail)),
    section("Acceptance criteria", (task.accept ?? []).map((line) => `  - ${oneLine(line)}`).join("\n")),
    section("Result", indented(task.result ?? "")),
    section(task.state === "open" || task.state === "claimed" ? "Last attempt" : "Reason", indented(task.reason ?? "")),
    section("Blocked by", task.state === "open" ? links(blockers, true) : ""),
    section("Needed by", links(dependents, false)),
    section("Runs", runLines(details.runs)),
    section("History", [...older, ...history.map(historyLine)].join("\n")),
  ].filter(Boolean).join("\n\n");
}

/** @param waiter The task that this one blocks, if the line should say how to get past it. */
function linkLine({ id, title, phase }: TaskLink, waiter: number | false): string {
  const line = `  #${id} ${paintState(phase)}  ${oneLine(title)}`;
  if (!waiter || (phase !== "failed" && phase !== "dropped")) return line;
  return `${line}\n${dim(`    To go on: roost task reopen ${id}, or roost task edit ${waiter} --remove-after ${id}`)}`;
}

function historyLine({ at, why, who, text }: HistoryEntry): string {
  const head = `  ${dim(clock(at))}  ${(why === "note" ? yellow : plain)(oneLine(why).padEnd(8))}  ${oneLine(who)}`;
  if (!text) return head;
  return why === "note" && text.trim().includes("\n")
    ? `${head}\n${indented(text, "      ")}`
    : `${head}: ${why === "note" ? indented(text, "") : excerpt(text, 200)}`;
}
