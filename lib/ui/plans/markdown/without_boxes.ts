/** Finding the tasks of a plan that has no boxes to tell them from its notes. */
import { isAttributeLine } from "./attributes.ts";
import { isCriteriaLabel } from "./criteria.ts";
import { openingOf } from "./numbering.ts";
import { type Entry, nearest } from "./outline.ts";
import { keyOf } from "./status_table.ts";
import type { Survey } from "./survey.ts";
import { isDocument, refuseDocument, refuseLonePhase, refuseTable } from "./unclear.ts";

const NOTES = new RegExp(
  "^(?:[\\d.]+ )?(?:(?:notes?|overview|summary|background|context|goals?|objectives?|non-goals?|references?|resources|links|" +
    "risks?|assumptions|constraints|(?:open )?questions|(?:key |design )?decisions|legend|key|glossary|dependencies|" +
    "prerequisites|(?:table of )?contents|tech(?:nology)? stack|current state|motivation|problem)" +
    "(?: (?:and|&) .*)?:?$|out of scope|not (?:in|doing)|what we'?re not)",
);
const WORK =
  /^(?:[\d.]+ )?(?:(?:implementation|execution|action|migration) (?:tasks|steps|plan|order|sequence|items)|work items|tasks|task (?:list|breakdown)|steps)\b[^a-z]*$/;
/** Where a design document that lists no steps says what is to be done. */
const CHANGES = /^(?:[\d.]+ )?(?:(?:required|proposed|planned) changes|changes (?:required|needed))\b[^a-z]*$/;
const NEXT_STEPS = /^(?:[\d.]+ )?(?:next steps|to-? ?do)\b[^a-z]*$/;
const REMARK =
  /^(?:goal|objective|purpose|notes?|why|rationale|status|owner|estimate|effort|duration|risks?|files?|outcome|checkpoint|deliverables?|verify|verification) ?:/;

/** The list items of the plan's phases or of its section of tasks. If it has neither, all that are not plainly notes. */
export function listedTasks(survey: Survey): Entry[] {
  const { entries, numberings, criteria } = survey;
  const under = (isSo: (entry: Entry) => boolean): Map<Entry | undefined, Entry> =>
    nearest(entries, (entry) => entry.isHeading && isSo(entry));
  const sections = under(() => true);
  const phases = under((entry) => numberings.get(entry)?.kind === "phase");
  const planned = under((entry) => phases.has(entry) || isWorkLabel(entry.text));
  const work = planned.size > 0 ? planned : under(({ text }) => CHANGES.test(openingOf(text)));
  const steps = under((entry) => work.has(entry.parent) && numberings.get(entry)?.kind === "outline" && isLeaf(entry));
  const isRemark = ({ text, parent }: Entry): boolean =>
    isCriteriaLabel(text) || (isAttributeLine(text) && parent !== undefined) ||
    (work.size > 0 && (REMARK.test(openingOf(text)) || parent?.number !== undefined));
  const remarks = nearest(entries, (entry) => !entry.isHeading && isRemark(entry));
  const isListed = (entry: Entry): boolean =>
    !entry.isHeading && !criteria.has(entry) && !remarks.has(entry) && !steps.has(entry) &&
    !NOTES.test(openingOf(sections.get(entry)?.text ?? ""));
  const listed = entries.filter((entry) => steps.get(entry) === entry || isListed(entry));
  refuseTable(survey, work.size > 0);
  const scheduled = scheduledHeadings(survey, phases);
  if (scheduled.length > 0) return scheduled;
  const inWork = listed.filter((entry) => work.has(entry));
  refuseLonePhase(phases, listed, inWork);
  const groups = Map.groupBy(inWork, (entry) => phases.get(entry));
  if (groups.size === 0 && phases.size > 0) return numberedHeadings(survey);
  if (groups.size === 0) {
    if (!isDocument(survey, listed)) return listed;
    const next = listed.filter(({ parent }) => NEXT_STEPS.test(openingOf(parent?.text ?? "")));
    return next.length > 0 ? next : refuseDocument(listed[0]!);
  }

  // Once a plan has phases, what else stands in its section of work describes them.
  if (new Set(phases.values()).size > 1) groups.delete(undefined);
  const tasks = new Set([...groups].flatMap(([phase, items]) => phase ? tasksOfPhase(phase, items) : items));
  const outer = new Set([...phases.values()].map(({ parent }) => phases.get(parent)));
  for (const phase of new Set(phases.values())) {
    if (outer.has(phase)) tasks.delete(phase);
    // A phase that is told in prose is itself the task.
    if (!groups.has(phase) && !outer.has(phase) && (phase.body.length > 0 || phase.children.length > 0)) {
      tasks.add(phase);
    }
  }
  return withoutIntroductions(entries.filter((entry) => tasks.has(entry)), numberings);
}

/** The phase's steps, or its one list. A phase with several lists and none of tasks is a document, and itself the task. */
function tasksOfPhase(phase: Entry, items: Entry[]): Entry[] {
  const steps = items.filter(({ isHeading }) => isHeading);
  if (steps.length > 0) return steps;
  const tops = nearest(items, ({ parent }) => parent!.isHeading);
  const lists = Map.groupBy(items, (item) => tops.get(item)?.lead ?? tops.get(item)?.parent);
  const named = [...lists].filter(([label]) => isWorkLabel(label?.text ?? ""));
  if (named.length > 0) return named.flatMap(([, list]) => list);
  return lists.size > 1 ? [phase] : items;
}

/** Whether a heading or a label announces the work, as "Tasks:" does. */
export function isWorkLabel(text: string): boolean {
  return WORK.test(openingOf(text));
}

function isLeaf({ children }: Entry): boolean {
  return !children.some(({ isHeading, text }) => isHeading && /^\d|^(?:phase|step)/.test(openingOf(text)));
}

export function numberedHeadings({ entries, numberings }: Survey): Entry[] {
  const numbered = entries.filter((entry) => entry.isHeading && numberings.get(entry) && isLeaf(entry));
  const phases = numbered.filter((entry) => numberings.get(entry)!.kind === "phase");
  if (phases.length > 0) return withoutIntroductions(phases, numberings);
  // One numbered heading is a chapter, and no series of steps.
  return numbered.filter((entry) => numbered.length > 1 || numberings.get(entry)!.kind !== "outline");
}

/** "Stage 3" before "Stage 3.1" and "Stage 3.2" only introduces them. A lone "Stage 3.5" was put in later. */
function withoutIntroductions(tasks: Entry[], numberings: Survey["numberings"]): Entry[] {
  const keys = new Set(tasks.map((task) => keyOf(numberings.get(task))));
  const isIntroduction = (task: Entry): boolean =>
    task.isHeading && task.children.length === 0 &&
    [1, 2].every((at) => keys.has(`${keyOf(numberings.get(task))}.${at}`));
  return tasks.filter((task) => !isIntroduction(task));
}

/** The numbered headings outside the phases, if the phases are only a schedule that names most of them again. */
function scheduledHeadings(
  { entries, numberings, lines, owners }: Survey,
  phases: Map<Entry | undefined, Entry>,
): Entry[] {
  const headings = entries.filter((entry) =>
    entry.isHeading && !phases.has(entry) && numberings.get(entry)?.kind === "outline" && isLeaf(entry)
  );
  if (headings.length < 2) return [];
  const nameOf = (text: string): string => openingOf(text).split(" ", 2).join(" ");
  const names = lines.filter(({ kind }, at) => phases.has(owners[at]) && (kind === "item" || kind === "literal"))
    .map(({ text }) => nameOf(text));
  const inSchedule = new Set(names);
  const scheduled = headings.filter(({ text }) => inSchedule.has(nameOf(text)));
  return scheduled.length * 2 > Math.max(headings.length, names.filter(Boolean).length) ? headings : [];
}
