import { itemName } from "../../../protocol/plan_names.ts";
import { DEFAULT_PRIORITY } from "../../../protocol/shapes.ts";
import { contextWriter } from "../context.ts";
import { linkTracker, type TaskNode, taskNode } from "../links/tracker.ts";
import {
  checkItemCount,
  Notices,
  paragraphs,
  type Plan,
  priorityOf,
  quoted,
  type ReadOptions,
  tidyLabels,
  tidyLine,
} from "../plan.ts";
import { readStatus } from "../status.ts";
import { asDetailLines, isObject, type JsonRecord, keySet } from "./record.ts";

export const DEPENDENCY_KEYS = ["dependencies", "dependsOn", "blockedBy"];
const HANDLED = keySet(`
  id title description details testStrategy acceptanceCriteria status priority subtasks ${DEPENDENCY_KEYS.join(" ")}
  parentId parentTaskId createdAt updatedAt completedAt complexity recommendedSubtasks expansionPrompt`);
const DEFAULT_TAG = "master";

/** One of Taskmaster's lists of tasks, which it calls tags. Each has its own ids. */
export interface Tag {
  name?: string;
  records: JsonRecord[];
}

/** Reads Taskmaster's `tasks.json`. A task waits on its subtasks, and they on what it depends on. */
export function readTaskmaster(tags: Tag[], options: ReadOptions): Plan {
  const notices = new Notices();
  const used = tags.filter(({ records }) => records.length > 0);
  const all = used.flatMap(({ records }) => records);
  const count = all.reduce((sum, record) => sum + 1 + (record.list("subtasks")?.length ?? 0), 0);
  checkItemCount(count);
  const writeContext = contextWriter(options, count);
  const nodes: TaskNode[] = [];
  if (used.length > 1) {
    notices.add(used[1]!.records[0]!.line, `The file has ${used.length} tags. Each task has its tag as a label`);
  }
  for (const { name = DEFAULT_TAG, records } of used) {
    const labels = used.length > 1 ? tidyLabels([name]) : [];
    const byId = new Map<string, TaskNode>();
    const added: { node: TaskNode; record: JsonRecord; id: string; family?: string }[] = [];
    const add = (record: JsonRecord, at: number, family?: string, parent?: TaskNode): void => {
      const own = tidyLine(record.text("id") || String(at + 1));
      const id = family === undefined || own.startsWith(`${family}.`) ? own : `${family}.${own}`;
      const node = { ...readTask(record, id, parent, notices), parent };
      const context = writeContext([...labels, parent?.item.title ?? ""], [parent?.item.detail ?? ""]);
      Object.assign(node.item, { place: name, labels, context });
      if (!byId.has(id)) byId.set(id, node);
      added.push({ node, record, id, family });
      record.records("subtasks").forEach((subtask, index) => add(subtask, index, id, node));
    };
    records.forEach((record, at) => add(record, at));
    for (const { node, record, id, family } of added) {
      for (const value of record.list(record.among(...DEPENDENCY_KEYS)) ?? []) {
        const named = tidyLine(String(isObject(value) ? value.id : value));
        // A subtask's plain number means its sibling, if it has one of that number.
        const sibling = family === undefined ? undefined : byId.get(`${family}.${named}`);
        const task = byId.get(named);
        // The number of a later sibling is more likely a repeat of what the parent depends on.
        const isRepeat = sibling && sibling.line > node.line && task && node.parent!.needs.includes(task);
        const other = isRepeat ? task : sibling ?? task;
        if (other) node.needs.push(other);
        else {notices.add(
            node.line,
            `Task ${quoted(id)} depends on ${quoted(named)}, which is not in the file`,
            "unknown",
          );}
      }
      nodes.push(node);
    }
  }
  return { format: "taskmaster", ...linkTracker(nodes, notices), notices: notices.list() };
}

function readTask(record: JsonRecord, id: string, parent: TaskNode | undefined, notices: Notices): TaskNode {
  const { line } = record;
  const title = tidyLine(record.text("title") || record.text("description") || "");
  const status = record.text("status");
  // A subtask with no status of its own is as far along as its task.
  const { state, reason } = parent && !status
    ? parent.item
    : readStatus(status, { line, id, tool: "Taskmaster" }, notices);
  const [description, details, tests] = ["description", "details", "testStrategy"].map((key) => record.prose(key));
  const others = asDetailLines(record.others(HANDLED)).join("\n");
  return taskNode({
    line,
    name: itemName(title, id),
    place: "",
    title,
    detail: paragraphs(description, details, tests && `How to test it: ${tests}`, others),
    state,
    reason,
    priority: priorityOf(record.get("priority")) ?? parent?.item.priority ?? DEFAULT_PRIORITY,
    accept: record.lines("acceptanceCriteria"),
  });
}
