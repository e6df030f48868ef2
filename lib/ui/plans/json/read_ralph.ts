import { lineError } from "../../../protocol/plan.ts";
import { folded, itemName } from "../../../protocol/plan_names.ts";
import { contextWriter } from "../context.ts";
import { linkTracker, taskNode } from "../links/tracker.ts";
import type { PlanNode } from "../links/tree.ts";
import {
  checkItemCount,
  keyword,
  Notices,
  paragraphs,
  type Plan,
  priorityOf,
  quoted,
  type ReadOptions,
  tidyLine,
} from "../plan.ts";
import { isDone, isStatus, readStatus } from "../status.ts";
import { DEPENDENCY_KEYS } from "./read_taskmaster.ts";
import { asDetailLines, isObject, type JsonRecord, keySet } from "./record.ts";

export const STORY_KEYS = ["userStories", "stories", "tasks", "features"];
const CRITERIA_KEYS = ["acceptanceCriteria", "acceptance", "criteria"];
/** Lists whose members only group the stories. */
export const GROUP_KEYS = ["phases", "epics", "milestones", "sprints"];
const STEP_KEYS = ["subtasks", "microtasks"];
export const DONE_KEYS = ["passes", "completed", "done"];
const HANDLED = keySet(
  `id title name description priority status ${[...DONE_KEYS, ...CRITERIA_KEYS, ...DEPENDENCY_KEYS].join(" ")}`,
);
const HANDLED_AROUND = keySet(`project name description ${[...STORY_KEYS, ...GROUP_KEYS].join(" ")}`);

interface Story extends PlanNode {
  record: JsonRecord;
  id: string;
}

/** The key of the record's list of objects that have names, among `keys`. */
export function listKeyOf(record: JsonRecord, keys: string[]): string | undefined {
  const isNamed = (value: unknown): boolean =>
    isObject(value) && ["title", "name", "description"].some((key) => key in value);
  return keys.find((key) => {
    const list = record.get(key);
    return Array.isArray(list) && list.length > 0 && list.every(isNamed);
  });
}

/**
 * Reads Ralph's `prd.json`. Ralph works one story at a time, lowest `priority` first, so that is their order.
 *
 * @param areGroups Whether the records are phases, which hold the stories.
 */
export function readRalph(
  records: JsonRecord[],
  envelope: JsonRecord | undefined,
  options: ReadOptions,
  areGroups: boolean = false,
): Plan {
  const notices = new Notices();
  const about = envelope?.get(envelope.among("project", "name"));
  const project = typeof about === "string" ? tidyLine(about) : "";
  const around = [
    envelope?.prose("description") ?? "",
    isObject(about) ? asDetailLines(Object.entries(about)).join("\n") : "",
    asDetailLines(envelope?.others(HANDLED_AROUND) ?? []).join("\n"),
  ];
  // The same path holds the next feature's stories later, with the same ids and another branch.
  const place = folded(envelope?.prose("branchName") ?? "").slice(0, 200);
  const stories: Story[] = [];
  const add = (list: JsonRecord[], parent: Story | undefined, isGroup: boolean): void => {
    for (const record of isGroup ? list : list.toSorted(byPriority)) {
      const story = { line: record.line, needs: [], parent, record, id: tidyLine(record.text("id") ?? "") };
      const key = listKeyOf(record, isGroup ? STORY_KEYS : STEP_KEYS);
      if (isGroup && key) groups.add(story);
      checkItemCount(stories.push(story));
      if (key) add(record.records(key), story, false);
    }
  };
  const groups = new Set<Story>();
  add(records, undefined, areGroups);
  const writeContext = contextWriter(options, stories.length);
  const contexts = new Map<PlanNode | undefined, string | undefined>([[undefined, writeContext([project], around)]]);
  for (const story of stories) {
    const { record, id, parent } = story;
    const { line } = record;
    const titleKey = record.among("title", "name", "description");
    const title = tidyLine(record.text(titleKey) ?? "");
    const inner = listKeyOf(record, groups.has(story) ? STORY_KEYS : STEP_KEYS);
    if (inner) contexts.set(story, writeContext([project, title], [...around, record.prose("description")]));
    if (groups.has(story)) continue;
    // What says nothing of its own state has that of its story or its phase.
    const status = statusOf(record) ?? (parent && statusOf((parent as Story).record));
    const { state, reason } = readStatus(status, { line, id: id || title, tool: "the plan" }, notices);
    const beside = record.get("status");
    if (state === "done" && typeof beside === "string" && beside && !isDone(beside)) {
      notices.add(
        line,
        `${quoted(id || title)} passes, so it is done, though its status is ${quoted(beside)}`,
        "passes",
      );
    }
    const others = asDetailLines(record.others(HANDLED).filter(([key]) => key !== inner)).join("\n");
    story.item = taskNode({
      line,
      name: itemName(title, id || undefined),
      place,
      title,
      detail: paragraphs(titleKey !== "description" && record.prose("description"), id && `Story: ${id}`, others),
      context: contexts.get(parent),
      state,
      reason,
      accept: record.lines(record.among(...CRITERIA_KEYS)),
    }).item;
  }
  const byId = new Map(stories.map((story) => [folded(story.id), story]));
  for (const story of stories) {
    const named = story.record.list(story.record.among(...DEPENDENCY_KEYS));
    story.order = { kind: groups.has(story) ? "phases" : "stories by priority", isSelfPlaced: named !== undefined };
    for (const value of named ?? []) {
      const other = byId.get(folded(String(value)));
      if (other) story.needs.push(other);
      else notices.add(story.line, `A story depends on ${quoted(value)}, which is not in the file`, "unknown");
    }
  }
  return { format: "ralph", ...linkTracker(stories, notices, options.isParallel), notices: notices.list() };
}

function byPriority(...pair: [JsonRecord, JsonRecord]): number {
  const [a, b] = pair.map((record) => record.get("priority")).map((written) =>
    Number(written ?? NaN) || (priorityOf(written) ?? Infinity)
  );
  return a === b ? 0 : a! - b!;
}

function statusOf(record: JsonRecord): string | undefined {
  const key = record.among(...DONE_KEYS);
  const value = record.get(key) ?? "";
  const word = keyword(String(value));
  if (["true", "yes", "1"].includes(word)) return "done";
  if (["false", "no", "0", ""].includes(word)) return record.text("status") || (word ? "open" : undefined);
  // Agents also write "skipped" or "cancelled" there.
  if (isStatus(word)) return word;
  if (key !== "passes" && Date.parse(String(value))) return "done";
  throw lineError(record.line, `"${key}" holds ${quoted(value)}. Write true or false`);
}
