import { parseDocument } from "yaml";
import { lineError } from "../../protocol/plan.ts";
import { folded } from "../../protocol/plan_names.ts";
import { DEFAULT_PRIORITY } from "../../protocol/shapes.ts";
import { contextWriter } from "./context.ts";
import { asDetailLines, isObject, JsonRecord, keySet } from "./json/record.ts";
import { linkTracker, type TaskNode, taskNode } from "./links/tracker.ts";
import { FormerNames } from "./markdown/former.ts";
import { splitCriteria, surveyMarkdown } from "./markdown/survey.ts";
import { Notices, paragraphs, type Plan, priorityOf, quoted, tidyLine } from "./plan.ts";
import { readStatus } from "./status.ts";

const FRONT_MATTER = /^\s{0,100}---[ \t]*\n([^]{0,65536}?)\n[ \t]*---[ \t]*(?:\n|$|(?=#))/;
/** The comments with which Backlog.md marks the parts that it rewrites. */
const MARKERS = /^<!-- [A-Z_:]+:(?:BEGIN|END) --> *\n?/gm;
const HANDLED = keySet(`
  id title status priority labels dependencies parent_task_id parent subtasks
  assignee reporter created_date updated_date completed_date ordinal`);

export interface TaskFile {
  text: string;
  /** As a worker can find it. */
  path?: string;
}

/** Whether the file is one task of Backlog.md, and not a plan or a document that has front matter too. */
export function isBacklogTask(text: string): boolean {
  const matter = FRONT_MATTER.exec(text)?.[1] ?? "";
  const has = (key: string): boolean => new RegExp(`^\\s*${key} *:`, "im").test(matter);
  return has("id") && has("title") && has("status") && (has("dependencies") || has("assignee") || has("created_date"));
}

/** Reads Backlog.md's files, of one task each. An item's line is the position of its file, from 1. */
export function readBacklog(files: TaskFile[]): Plan {
  const notices = new Notices();
  const tasks = files.map((file, at) => readTask(file, at + 1, notices));
  const byId = Map.groupBy(tasks, ({ id }) => folded(id));
  const byName = Map.groupBy(tasks, ({ item }) => item.name);
  const byNumber = Map.groupBy(tasks, ({ item }) => numberIn(item.name));
  for (const task of tasks) {
    const { id, item, line } = task;
    if (byId.get(folded(id))![0] !== task) {
      notices.add(line, `Another task has the id ${quoted(item.name)} too, and is the one that others wait on`, "twin");
    }
    if (byName.get(item.name)![0] !== task) item.name += ` ${folded(item.title)}`;
  }
  // "task-007" may stand beside "task-7", and old files go on naming "task-7" after a project has changed its prefix.
  const find = (id: string): TaskNode | undefined =>
    (byId.get(folded(id)) ?? byName.get(nameOf(id)) ?? byNumber.get(numberIn(nameOf(id))))?.[0];
  for (const task of tasks) {
    const { record, item } = task;
    const parent = find(record.text(record.among("parent_task_id", "parent")) || "?");
    if (parent !== task) task.parent = parent;
    for (const id of (record.list("dependencies") ?? []).map(String)) {
      const other = find(id);
      if (other) task.needs.push(other);
      else (item.afterNames ??= []).push(nameOf(id));
    }
  }
  const asides = files.length === 1 ? formerTasksIn(files[0]!.text) : undefined;
  return { format: "backlog", ...linkTracker(tasks, notices), notices: notices.list(), asides };
}

function nameOf(id: string): string {
  return folded(id).replace(/(?<!\d)0+(?=\d)/g, "");
}

function numberIn(name: string): string {
  return /\d[\d.]*$/.exec(name)?.[0] ?? name;
}

function readTask(
  { text, path }: TaskFile,
  line: number,
  notices: Notices,
): TaskNode & { id: string; record: JsonRecord } {
  const [whole, matter] = FRONT_MATTER.exec(text)!;
  const record = new JsonRecord(parseFrontMatter(matter!, line), line);
  const id = tidyLine(record.text("id") ?? "");
  if (id === "") throw lineError(line, `the task has no "id"`);
  const { state, reason } = readStatus(record.text("status"), { line, id, tool: "Backlog.md" }, notices);
  const { detail, accept } = splitCriteria(text.slice(whole.length).replace(MARKERS, ""));
  const created = record.text("created_date") ?? "";
  const node = taskNode({
    line,
    name: nameOf(id),
    // Two backlogs on one board both count from 1.
    place: created.slice(0, 10),
    title: tidyLine(record.text("title") ?? ""),
    detail: paragraphs(detail, `Backlog.md id: ${id}`, asDetailLines(record.others(HANDLED)).join("\n")),
    context: contextWriter({ path }, 1)([], []),
    state,
    reason,
    priority: priorityOf(record.get("priority")) ?? DEFAULT_PRIORITY,
    labels: record.labels() ?? [],
    accept,
    version: Date.parse(`${(record.text("updated_date") || created).slice(0, 10)}T00:00Z`) || 0,
  });
  return { ...node, id, record };
}

/** Every value is read as text, so that the id 1.10 stays what it is. */
function parseFrontMatter(matter: string, line: number): unknown {
  // Backlog.md itself accepts a bare @name, which YAML does not.
  const quotedNames = matter.replace(
    /(?<=^ {0,8}(?:(?:assignee|reporter): {0,8}(?:\[(?:[^\]\n]{0,200},)? ?)?|- ))@[\w./-]+/gm,
    '"$&"',
  );
  const document = parseDocument(quotedNames, { schema: "failsafe", uniqueKeys: false });
  const [error] = document.errors;
  if (error) throw lineError(line, `the front matter is not valid YAML: ${error.message.split(/ at line |\n/)[0]}`);
  try {
    const fields = document.toJS();
    if (isObject(fields)) return fields;
  } catch { /* An alias that leads nowhere is refused below. */ }
  throw lineError(line, "the front matter is not a list of fields");
}

/** 0.1.0 made a task of each criterion and each step in the file. */
function formerTasksIn(text: string): string[] {
  const { entries } = surveyMarkdown(text, true);
  const former = new FormerNames(entries, () => undefined);
  return entries.filter(({ isHeading }) => !isHeading).map((entry) => former.keyOf(entry));
}
