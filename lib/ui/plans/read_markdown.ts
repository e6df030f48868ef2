import { RoostError } from "../../protocol/errors.ts";
import { fingerprint, lineError } from "../../protocol/plan.ts";
import { DEFAULT_PRIORITY } from "../../protocol/shapes.ts";
import { plainText } from "../../protocol/text.ts";
import { linkTree } from "./links/link_tree.ts";
import type { PlanNode } from "./links/tree.ts";
import { checkMarkdownSize, classifyLines } from "./markdown_lines.ts";
import { Names } from "./markdown_links.ts";
import { type Entry, outline } from "./markdown_outline.ts";
import { checkItemCount, folded, Notices, type Plan, quoted, tidyLabels } from "./plan.ts";

/** A label costs the daemon about as much as a task, so those that pass down may only grow with the plan's size. */
const [FREE_LABELS, CHARS_FOR_A_LABEL] = [5000, 4];

/** Reads a Markdown plan, in which every list item is a task. */
export function readMarkdown(text: string): Plan {
  checkMarkdownSize(text);
  const notices = new Notices();
  const lines = text.normalize().replaceAll("\u00a0", " ").replace(/[\v\f\u0085\u2028\u2029]/g, " ");
  checkMarkdownSize(lines);
  const entries = outline(classifyLines(plainText(lines)), notices);
  if (entries.every(({ isHeading }) => isHeading)) {
    const advice = `Write each as a list item, such as "- [ ] Write docs", outside any code block or quote`;
    throw new RoostError("bad_request", `The file holds no tasks. ${advice}`);
  }
  checkItemCount(entries.length);
  const names = new Names(entries);
  const nodes = new Map<Entry | undefined, PlanNode>(entries.map((entry) => [entry, { line: entry.line, needs: [] }]));
  const hasBoxes = entries.some(({ state }) => state === "open");
  let labelsLeft = FREE_LABELS + text.length / CHARS_FOR_A_LABEL;
  const places = new Map<Entry | undefined, string>();
  for (const entry of entries) {
    if (hasBoxes && !entry.isHeading && !entry.state) {
      const advice = `start it with ">" to keep it as text`;
      notices.add(entry.line, `${quoted(entry.title)} has no box but is a task too; ${advice}`, "no box");
    }
    inherit(entry);
    if (!entry.isHeading && (labelsLeft -= entry.parent?.labels?.length ?? 0) < 0) {
      throw lineError(entry.line, "too many labels pass down to too many tasks. Give their heading fewer", "limit");
    }
    const name = entry.id ? `id:${folded(entry.id)}` : folded(entry.title);
    const place = places.get(entry.parent) ?? "";
    if (entry.children.length > 0) places.set(entry, fingerprint(`${place}\n${name}`));
    const node = nodes.get(entry)!;
    node.parent = nodes.get(entry.parent);
    node.needs = (entry.after ?? []).flatMap(({ line, text }) => names.resolve(text, line, entry))
      .map((other) => typeof other === "number" ? other : nodes.get(other)!);
    if (entry.isHeading) continue;
    node.item = {
      line: entry.line,
      name,
      place,
      title: entry.title,
      detail: detailOf(entry),
      state: entry.state ?? "open",
      priority: entry.priority ?? DEFAULT_PRIORITY,
      labels: entry.labels ?? [],
    };
  }
  const { items } = linkTree([...nodes.values()], notices);
  return { format: "markdown", items, notices: notices.list() };
}

function inherit(entry: Entry): void {
  const { parent } = entry;
  if (!parent) return;
  entry.state ??= parent.state;
  entry.priority ??= parent.priority;
  if (parent.labels) entry.labels = tidyLabels([...parent.labels, ...entry.labels ?? []]);
}

/** The text under an item, moved to the left margin. */
function detailOf({ body }: Entry): string {
  const margin = body.reduce((least, { text, indent }) => text ? Math.min(least, indent) : least, Infinity);
  const lines = body.map(({ text, indent }) => text && " ".repeat(indent - margin) + text);
  return lines.slice(lines.findIndex(Boolean), lines.findLastIndex(Boolean) + 1).join("\n");
}
