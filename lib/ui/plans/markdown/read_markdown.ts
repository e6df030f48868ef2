import { fingerprint, lineError, type PlanItem } from "../../../protocol/plan.ts";
import { folded, itemName, unnumbered } from "../../../protocol/plan_names.ts";
import { DEFAULT_PRIORITY } from "../../../protocol/shapes.ts";
import { counted, excerpt } from "../../../protocol/text.ts";
import { contextWriter } from "../context.ts";
import { fitItem } from "../fit_item.ts";
import { linkTree } from "../links/link_tree.ts";
import type { PlanNode } from "../links/tree.ts";
import { Notices, type Plan, quoted, type ReadOptions, tidyLabels } from "../plan.ts";
import { chooseTasks } from "./choose_tasks.ts";
import { FormerNames } from "./former.ts";
import { textOf } from "./lines.ts";
import { keyOf } from "./numbering.ts";
import { stateInTitle } from "./progress.ts";
import { readNotes } from "./notes/read_notes.ts";
import { findAlike, findOrder, withPhasesInOrder } from "./order.ts";
import { applyOwnStatus } from "./own_status.ts";
import { findParts, type Part } from "./parts.ts";
import { findPrerequisites } from "./prerequisites.ts";
import { type Survey, surveyMarkdown } from "./survey.ts";
import { findUnreadRow } from "./tables.ts";

/** A label costs the daemon about as much as a task, so those that pass down may only grow with the plan's size. */
const [FREE_LABELS, CHARS_FOR_A_LABEL] = [5000, 4];
/** Headings above a task that its brief names. */
const HEADINGS_MAX = 6;

/** Reads a Markdown plan: roost's own, or that of spec-kit, Kiro or OpenSpec, or one whose tasks are headings. */
export function readMarkdown(text: string, options: ReadOptions): Plan {
  const notices = new Notices();
  const surveyed = surveyMarkdown(text);
  const choice = chooseTasks(surveyed, options.path ?? "");
  const { format, survey = surveyed } = choice;
  const { parts, preamble } = findParts(survey, choice, notices);
  const remarks = [preamble, ...parts.map(({ isTask, lines }) => isTask ? [] : lines)].flat().sort((a, b) =>
    a.number - b.number
  );
  const noted = readNotes(parts, remarks, findAlike(parts), notices);
  const stated = findPrerequisites(parts, remarks, noted, format === "markdown", notices);
  const orders = findOrder(parts, noted.sequential, stated);
  const byEntry = new Map(parts.map((part) => [part.entry, part]));
  const former = new FormerNames(survey.entries, (entry) => byEntry.get(entry)?.id);
  const writeContext = contextWriter(options, choice.tasks.length);
  const places = new Map<Part | undefined, string>();
  const contexts = new Map<Part | undefined, string | undefined>();
  const notes = new Map(parts.filter(({ children }) => children.length > 0).map((part) => [part, textOf(part.lines)]));
  const opening = textOf(preamble);
  const nodes = new Map<Part | undefined, PlanNode>(parts.map((part) => [part, { line: part.entry.line, needs: [] }]));
  let labelsLeft = FREE_LABELS + text.length / CHARS_FOR_A_LABEL;

  function contextUnder(parent: Part | undefined): string | undefined {
    const above: Part[] = [];
    for (let part = parent; part && above.length < HEADINGS_MAX; part = part.parent) above.unshift(part);
    const headings = above.map(({ title }) => excerpt(title, 200));
    return writeContext(headings, [opening, ...above.map((part) => notes.get(part)!)]);
  }

  for (const part of parts) {
    const { entry, parent } = part;
    const node = nodes.get(part)!;
    const { needs = [], isComplete, isUnclear, isDetached } = stated.get(part) ?? {};
    const order = orders.get(part);
    node.parent = nodes.get(parent);
    node.needs = needs.map((other) => typeof other === "number" ? other : nodes.get(other)!);
    node.order = order && {
      ...order,
      isSelfPlaced: (order.isSelfPlaced || isComplete) && !isUnclear,
      isDetached: isDetached && !isUnclear,
    };
    inherit(part);
    const name = part.id ? `id:${folded(part.id)}` : itemName(part.title);
    const place = places.get(parent) ?? "";
    if (part.children.length > 0) places.set(part, fingerprint(`${place}\n${unnumbered(name)}`));
    if (!part.isTask) continue;
    if ((labelsLeft -= (parent?.labels?.length ?? 0) + (parent?.touches?.length ?? 0)) < 0) {
      throw lineError(entry.line, "too many labels or globs pass down to too many tasks. Give fewer", "limit");
    }
    if (!contexts.has(parent)) contexts.set(parent, contextUnder(parent));
    const item: PlanItem = {
      line: entry.line,
      name,
      place,
      title: part.title,
      detail: textOf(part.lines),
      context: contexts.get(parent),
      state: part.state ?? "open",
      priority: part.priority ?? DEFAULT_PRIORITY,
      labels: tidyLabels([...part.labels ?? [], ...entry.isOptional ? ["optional"] : []]),
      touches: part.touches ?? [],
      accept: part.accept ?? [],
      agent: part.agent ?? "",
      model: part.model ?? "",
      formerPlace: former.placeOf(entry),
      formerSteps: entry.isHeading ? stepsOf(part).map((step) => former.keyOf(step)) : undefined,
    };
    // A title that has no space to break at is no sentence, and more likely a mistake.
    node.item = format === "markdown" && !/[ ，。]/.test(item.title) ? item : fitItem(item);
  }
  tellLeftOut(survey, parts, notices);
  applyOwnStatus(survey.lines, parts, nodes.values().flatMap(({ item }) => item ? [item] : []).toArray(), notices);
  // A bullet in one list with boxes may be a task whose box was forgotten, so it is not surely a note.
  const lists = new Set(
    parts.filter(({ isTask, entry, parent }) => isTask && !entry.isHeading && !parent?.isTask).map(({ entry }) =>
      entry.parent
    ),
  );
  const asides = survey.entries.filter((entry) =>
    !entry.isHeading && !byEntry.get(entry)?.isTask &&
    (!lists.has(entry.parent) || entry.lead || survey.criteria.has(entry))
  );
  const nodesOf = (some: Part[] = []): PlanNode[] => some.map((part) => nodes.get(part)!);
  const granted = noted.freedoms.map(({ of, from, keeps, startsWith }) => ({
    of: nodesOf(of),
    from: nodesOf(from),
    keeps: nodesOf(keeps),
    startsWith,
  }));
  const linked = linkTree(nodesOf(withPhasesInOrder(parts)), notices, options.isParallel, granted);
  return { format, ...linked, notices: notices.list(), asides: asides.map((entry) => former.keyOf(entry)) };
}

function inherit(part: Part): void {
  const { parent } = part;
  if (!parent) return;
  part.state ??= parent.state;
  part.priority ??= parent.priority;
  part.agent ??= parent.agent;
  part.model ??= parent.model;
  part.touches ??= parent.touches;
  if (parent.labels) part.labels = tidyLabels([...parent.labels, ...part.labels ?? []]);
}

/** What 0.1.0 made tasks of in place of this heading. */
function stepsOf({ steps, entry }: Part): Part["steps"] {
  return steps.length > 0 ? steps : entry.children.filter(({ isHeading }) => !isHeading);
}

/** Text inside a task is plainly its detail. A list outside every task might have been meant as tasks. */
function tellLeftOut({ entries, criteria, numberings, lines }: Survey, parts: Part[], notices: Notices): void {
  const kept = new Set(parts.map(({ entry }) => entry));
  const inTask = new Set(parts.filter(({ isTask }) => isTask).map(({ entry }) => entry));
  for (const entry of entries) if (inTask.has(entry.parent!)) inTask.add(entry);
  const phases = entries.filter((entry) => entry.isHeading && numberings.get(entry)?.kind === "phase");
  const read = new Set(parts.map(({ numbering }) => keyOf(numbering)));
  for (const phase of phases.some((entry) => kept.has(entry)) ? phases : []) {
    if (read.has(keyOf(numberings.get(phase))) || inTask.has(phase) || stateInTitle(phase.text, true)) continue;
    notices.add(phase.line, `Found no task in ${quoted(phase.text)}. Put [ ] before its work`, "empty phase");
  }
  const row = findUnreadRow(lines, read);
  if (row) notices.add(row.line, `Read a table as notes and not as tasks, such as its row ${quoted(row.text)}`);
  const outside = entries.filter((entry) => !entry.isHeading && !inTask.has(entry) && !kept.has(entry) && entry.text);
  for (const [noun, list] of Map.groupBy(outside, (entry) => entry.box === undefined ? "bullet" : "checkbox item")) {
    const { line, text } = list.find((entry) => !criteria.has(entry)) ?? list[0]!;
    notices.add(line, `Read ${counted(list.length, noun)} as notes and not as tasks, such as ${quoted(text)}`);
  }
}
