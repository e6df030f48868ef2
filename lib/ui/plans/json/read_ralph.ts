import { lineError } from "../../../protocol/plan.ts";
import { folded, itemName } from "../../../protocol/plan_names.ts";
import { contextWriter } from "../context.ts";
import { linkTracker, taskNode } from "../links/tracker.ts";
import { keyword, Notices, paragraphs, type Plan, priorityOf, quoted, type ReadOptions, tidyLine } from "../plan.ts";
import { isDone, isStatus, readStatus } from "../status.ts";
import { DEPENDENCY_KEYS } from "./read_taskmaster.ts";
import { asDetailLines, type JsonRecord, keySet } from "./record.ts";

export const STORY_KEYS = ["userStories", "stories", "tasks", "features"];
const CRITERIA_KEYS = ["acceptanceCriteria", "acceptance", "criteria"];
const HANDLED = keySet(
  `id title name description priority passes status ${[...CRITERIA_KEYS, ...DEPENDENCY_KEYS].join(" ")}`,
);
const HANDLED_AROUND = keySet(`project name description ${STORY_KEYS.join(" ")}`);

/** Reads Ralph's `prd.json`. Ralph works one story at a time, lowest `priority` first, so that is their order. */
export function readRalph(records: JsonRecord[], envelope: JsonRecord | undefined, options: ReadOptions): Plan {
  const notices = new Notices();
  const project = tidyLine(envelope?.prose(envelope.among("project", "name")) ?? "");
  const around = [
    envelope?.prose("description") ?? "",
    asDetailLines(envelope?.others(HANDLED_AROUND) ?? []).join("\n"),
  ];
  const context = contextWriter(options, records.length)([project], around);
  // The same path holds the next feature's stories later, with the same ids and another branch.
  const place = folded(envelope?.prose("branchName") ?? "").slice(0, 200);
  const stories = records.map((record) => {
    const { line } = record;
    const id = tidyLine(record.text("id") ?? "");
    const titleKey = record.among("title", "name", "description");
    const title = tidyLine(record.text(titleKey) ?? "");
    const status = statusOf(record);
    const { state, reason } = readStatus(status, { line, id: id || title, tool: "the plan" }, notices);
    const beside = record.get("status");
    if (state === "done" && typeof beside === "string" && beside && !isDone(beside)) {
      notices.add(
        line,
        `${quoted(id || title)} passes, so it is done, though its status is ${quoted(beside)}`,
        "passes",
      );
    }
    const others = asDetailLines(record.others(HANDLED)).join("\n");
    const node = taskNode({
      line,
      name: itemName(title, id || undefined),
      place,
      title,
      detail: paragraphs(titleKey !== "description" && record.prose("description"), id && `Story: ${id}`, others),
      context,
      state,
      reason,
      accept: record.lines(record.among(...CRITERIA_KEYS)),
    });
    const written = record.get("priority");
    return { ...node, record, id, rank: Number(written ?? NaN) || (priorityOf(written) ?? Infinity) };
  }).sort((a, b) => a.rank === b.rank ? 0 : a.rank - b.rank);
  const byId = new Map(stories.map((story) => [folded(story.id), story]));
  for (const story of stories) {
    const named = story.record.list(story.record.among(...DEPENDENCY_KEYS));
    story.order = { kind: "stories by priority", isSelfPlaced: named !== undefined };
    for (const value of named ?? []) {
      const other = byId.get(folded(String(value)));
      if (other) story.needs.push(other);
      else notices.add(story.line, `A story depends on ${quoted(value)}, which is not in the file`, "unknown");
    }
  }
  return { format: "ralph", ...linkTracker(stories, notices, options.isParallel), notices: notices.list() };
}

function statusOf(record: JsonRecord): string | undefined {
  const value = record.get("passes") ?? false;
  const word = keyword(String(value));
  if (["true", "yes", "1"].includes(word)) return "done";
  if (["false", "no", "0", ""].includes(word)) return record.text("status");
  // Agents also write "skipped" or "cancelled" there.
  if (isStatus(word)) return word;
  throw lineError(record.line, `"passes" holds ${quoted(value)}. Write true or false`);
}
