import { lineError, type PlanState } from "../../../protocol/plan.ts";
import { type Notices, quoted, tidyLine } from "../plan.ts";
import { type Attributes, readAttributes, takeAttributes } from "./attributes.ts";
import type { Choice } from "./choose_tasks.ts";
import { takeCriteria } from "./criteria.ts";
import type { Line } from "./lines.ts";
import { keyOf, type Numbering } from "./numbering.ts";
import { type Entry, isSection, nearest } from "./outline.ts";
import { isDoneSection, isPutOff, stateInStatusLine, stateInTitle } from "./progress.ts";
import { tickFromTables } from "./tables.ts";
import type { Survey } from "./survey.ts";

/** A task, or a section: a heading or an item that is no task but holds some. */
export interface Part extends Attributes {
  entry: Entry;
  title: string;
  isTask: boolean;
  numbering?: Numbering;
  parent?: Part;
  children: Part[];
  state?: PlanState;
  /** The text that is under it and under none of its children, without its attributes and criteria. */
  lines: Line[];
  /** The boxes in that text: the steps of a task that is a heading. */
  steps: Entry[];
}

const TICK = /^[x✓✔☑☒✅]$/iu;
const STRUCK_OUT = /^~~([^~]+)~~$/;
const FILE_LINE = /^\**(?:create|modify|test|delete|edit|update)\**:\** `([^`\s:]{1,200})(?::[^`]*)?`/i;
const SECTION_NEEDS = /^\*\*(?:dependencies|depends on)\W/i;
/** How far above an "After:" its "Before:" may be. */
const CONTRAST_LINES = 20;

/** The tasks and their sections, parents first, and the text that is in none of them. */
export function findParts(survey: Survey, choice: Choice, notices: Notices): { parts: Part[]; preamble: Line[] } {
  const { entries, lines, owners, numberings } = survey;
  const tasks = new Set(choice.tasks.filter((entry) => entry.text.trim() !== "" || discardEmpty(entry, notices)));
  const kept = new Set(tasks);
  for (const { parent } of kept) if (parent) kept.add(parent);
  const holders = nearest(entries, (entry) => kept.has(entry));
  const parts = new Map<Entry | undefined, Part>();
  let last: Part | undefined;
  for (const entry of entries) {
    let parent = parts.get(holders.get(entry.parent));
    if (!kept.has(entry)) {
      if (entry.box !== undefined) parent?.steps.push(entry);
      continue;
    }
    const [isTask, numbering] = [tasks.has(entry), numberings.get(entry)];
    if (isTask) parent = parentByNumber(entry, numbering, last) ?? parent;
    const part: Part = { entry, title: "", isTask, numbering, parent, children: [], lines: [], steps: [] };
    part.title = takeAttributes(tidyLine(entry.text), entry.line, part, choice.format === "markdown");
    parent?.children.push(part);
    parts.set(entry, last = part);
  }
  const preamble: Line[] = [];
  lines.forEach((line, at) => {
    const part = parts.get(holders.get(owners[at]));
    if (part?.entry.line !== line.number) (part?.lines ?? preamble).push(line);
    else if (line.cells) part.lines.push(...line.cells);
  });
  for (const part of parts.values()) {
    readLines(part, survey, choice);
    part.state = stateOf(part, survey, choice, notices);
  }
  if (choice.format === "headings") tickFromSummary([...parts.values()], survey);
  tickFromTables([...parts.values()], lines);
  return { parts: [...parts.values()], preamble };
}

/** Kiro often writes "2.1" under "2." without indenting it, and still means a sub-task. */
function parentByNumber(entry: Entry, numbering: Numbering | undefined, last: Part | undefined): Part | undefined {
  if (!numbering?.number.includes(".") || numbering.kind === "phase" || numbering.kind === "id") return undefined;
  const number = numbering.number.replace(/\.[^.]*$/, "");
  for (let part = last; part && part.entry !== entry.parent; part = part.parent) {
    const isSibling = part.isTask && part.entry.parent === entry.parent;
    if (isSibling && part.numbering?.word === numbering.word && part.numbering.number === number) return part;
  }
}

function discardEmpty(entry: Entry, notices: Notices): false {
  if (entry.children.length > 0 || entry.body.length > 0) {
    throw lineError(entry.line, "the item has no title. Write it on the line of the bullet");
  }
  notices.add(entry.line, "Left out an empty item");
  return false;
}

/** Takes the attributes, the criteria and the files out of a part's text. */
function readLines(part: Part, survey: Survey, { format }: Choice): void {
  if (part.lines.length === 0) return;
  const { entry } = part;
  const files = new Set<string>();
  const firstChild = part.children[0]?.entry.line ?? Infinity;
  part.lines = part.lines.filter((line, at, all) => {
    const owner = survey.owners[line.number - 1]!;
    const isBullet = line.kind === "item" && owner.parent === entry && owner.box === undefined;
    if (!isBullet && (line.kind !== "text" || owner !== entry)) return true;
    // Under a list, only prerequisites in bold are still of the whole section.
    if (!part.isTask && line.number > firstChild && !(part.numbering && !isBullet && SECTION_NEEDS.test(line.text))) {
      return true;
    }
    const text = (isBullet ? owner.text : line.text).replace(/^\((.*)\)$/, "$1");
    const file = format === "headings" && FILE_LINE.exec(text)?.[1];
    if (file) files.add(file);
    // "Before: slow" and "After: fast" describe a change.
    const isContrast = /^\W*after/i.test(text) &&
      all.slice(Math.max(0, at - CONTRAST_LINES), at).some(({ text }) => /^\W*before\W*:/i.test(text));
    if (isContrast) return true;
    // A list of prerequisites may stand under its label.
    const listed = /:\W{0,2}$/.test(text) ? listUnder(line, isBullet ? owner : entry, isBullet) : "";
    const mayBeOwn = !listed && (format === "markdown" || (!isBullet && /^[a-z]/.test(text)));
    return !readAttributes(`${text} ${listed}`.trim(), line.number, part, mayBeOwn);
  });
  if (!part.isTask) return;
  if (files.size > 0) part.touches ??= [...files];
  const { accept, rest } = takeCriteria(part.lines, survey);
  Object.assign(part, { lines: rest, accept: [...part.accept ?? [], ...accept] });
}

function listUnder(line: Line, { children }: Entry, isBullet: boolean): string {
  if (!/depend|prerequisite|blocked/i.test(line.text)) return "";
  return children.slice(0, 200).filter(({ lead }) => isBullet || lead === line).map(({ text }) => text).join(", ");
}

function stateOf(part: Part, { owners }: Survey, { format }: Choice, notices: Notices): PlanState | undefined {
  const { entry: { box, sign, isHeading, line }, steps, lines } = part;
  const struck = STRUCK_OUT.exec(part.title);
  if (struck) part.title = struck[1]!.trim();
  if (TICK.test(box ?? sign ?? "")) return "done";
  if (isHeading) {
    // A status in code, or in a section of notes further down, is about something else.
    const statuses = lines.map(({ kind, text, number }) => {
      const owner = owners[number - 1];
      const isOwn = (owner?.isHeading ? owner : owner?.parent) === part.entry;
      return isOwn && (kind !== "literal" || text.startsWith(">")) ? stateInStatusLine(text) : undefined;
    });
    const said = stateInTitle(part.title, true) ?? statuses.find(Boolean);
    // The status of a whole plan, in its title, tells of the document as often as of the work.
    if (said === "dropped" && part.isTask) return putOff(part, notices);
    if (said && (part.isTask || isSection(part.entry) || part.numbering)) return said;
    const ticks = steps.map((step) => TICK.test(step.box!));
    if (part.isTask ? ticks.length > 0 && !ticks.includes(false) : isDoneSection(part.title)) return "done";
  }
  // Kiro, and the tools that number tasks as it does, mark work in progress with a dash.
  if (struck || /[⏭🚫⛔]/u.test(box ?? "") || (box === "-" && format === "markdown")) return "dropped";
  if (!isHeading && (isPutOff(part.title) || isUnderDropped(part))) return putOff(part, notices);
  if (box === "-") notices.add(line, `"[-]" is work in progress. It is open, since nobody holds it here`);
  else if (box && !"☐◻□".includes(box)) notices.add(line, `The box ${quoted(`[${box}]`)} counts as not ticked`);
  if (box !== undefined || sign !== undefined) return "open";
  return isHeading ? undefined : stateInTitle(part.title, false);
}

function putOff({ entry, title }: Part, notices: Notices): PlanState {
  notices.add(entry.line, `${quoted(title)} is called put off or given up, so it is dropped`, "put off");
  return "dropped";
}

/** "Phase 2: Cancelled and refunded orders" is a subject, so a heading drops unticked boxes only with the word apart. */
function isUnderDropped({ parent }: Part): boolean {
  while (parent && parent.state !== "dropped") parent = parent.parent;
  return !!parent && (!parent.entry.isHeading || isPutOff(parent.entry.text) ||
    parent.lines.some(({ text }) => stateInStatusLine(text) === "dropped"));
}

/** A plan whose tasks are headings may keep its progress apart, as in "[x] Task 1: …" or "Phase 1 ✅". */
function tickFromSummary(parts: Part[], { entries, numberings }: Survey): void {
  const own = new Set(parts.map(({ entry }) => entry));
  const tasks = new Set(parts.filter(({ isTask }) => isTask).map(({ entry }) => entry));
  const inTasks = nearest(entries, (entry) => tasks.has(entry));
  const numbered = Map.groupBy(parts.filter(({ numbering }) => numbering?.word), (part) => keyOf(part.numbering));
  for (const entry of entries) {
    const [part, twin] = numbered.get(keyOf(numberings.get(entry))) ?? [];
    if (!part || twin || own.has(entry) || inTasks.has(entry)) continue;
    const isTicked = TICK.test(entry.box ?? entry.sign ?? "");
    // A tick before a phase in a list also decorates a goal, so only a heading speaks for a phase.
    if (part.isTask && isTicked || entry.isHeading && stateInTitle(entry.text, true) === "done") part.state = "done";
  }
}
