import { RoostError } from "../../protocol/errors.ts";
import { fingerprint, type PlanItem } from "../../protocol/plan.ts";
import { DEFAULT_PRIORITY } from "../../protocol/shapes.ts";
import { plainText } from "../../protocol/text.ts";
import { classifyLines } from "./markdown_lines.ts";
import { linkEntries } from "./markdown_links.ts";
import { type Entry, outline } from "./markdown_outline.ts";
import { folded, Notices, type Plan, quoted, tidyLabels } from "./plan.ts";

/** Reads a Markdown plan, in which every list item is a task. */
export function readMarkdown(text: string): Plan {
  const notices = new Notices();
  const lines = text.normalize().replaceAll("\u00a0", " ").replace(/[\v\f\u0085\u2028\u2029]/g, " ");
  const entries = outline(classifyLines(plainText(lines)), notices);
  const links = linkEntries(entries);
  if (links.size === 0) {
    const advice = `Write each as a list item, such as "- [ ] Write docs", outside any code block or quote`;
    throw new RoostError("bad_request", `The file holds no tasks. ${advice}`);
  }
  const positions = new Map([...links.keys()].map((entry, position) => [entry, position]));
  const hasBoxes = entries.some(({ state }) => state === "open");
  const places = new Map<Entry | undefined, string>();
  const items: PlanItem[] = [];
  for (const entry of entries) {
    if (hasBoxes && !entry.isHeading && !entry.state) {
      const advice = `start it with ">" to keep it as text`;
      notices.add(entry.line, `${quoted(entry.title)} has no box but is a task too; ${advice}`, "no box");
    }
    inherit(entry);
    const name = entry.id ? `id:${folded(entry.id)}` : folded(entry.title);
    const place = places.get(entry.parent) ?? "";
    if (entry.children.length > 0) places.set(entry, fingerprint(`${place}\n${name}`));
    const after = links.get(entry);
    if (!after) continue;
    const afterTasks = after.filter((other) => typeof other === "number");
    items.push({
      line: entry.line,
      name,
      place,
      title: entry.title,
      detail: detailOf(entry),
      state: entry.state ?? "open",
      priority: entry.priority ?? DEFAULT_PRIORITY,
      labels: entry.labels ?? [],
      after: after.filter((other) => typeof other !== "number").map((other) => positions.get(other)!),
      afterTasks: afterTasks.length > 0 ? afterTasks : undefined,
    });
  }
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
