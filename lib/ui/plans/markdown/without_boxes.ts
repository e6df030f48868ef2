/** Finding the tasks of a plan that has no boxes to tell them from its notes. */
import { lineError } from "../../../protocol/plan.ts";
import { isAttributeLine } from "./attributes.ts";
import { isCriteriaLabel } from "./criteria.ts";
import { openingOf } from "./numbering.ts";
import { type Entry, nearest } from "./outline.ts";
import type { Survey } from "./survey.ts";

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
const REMARK =
  /^(?:goal|objective|purpose|notes?|why|rationale|status|owner|estimate|effort|duration|risks?|files?|outcome|checkpoint|deliverables?|verify|verification) ?:/;
const STATUS_COLUMN = /\| *\**(?:status|done|completed?|depends on)\** *\|/i;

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
  refuseTable(survey, work.size > 0 ? /\| *\**(?:task|task id)\** *\|/i : /\| *\**(?:task|id|task id|phase)\** *\|/i);
  const groups = Map.groupBy(listed.filter((entry) => work.has(entry)), (entry) => phases.get(entry));
  if (groups.size === 0) return phases.size > 0 ? numberedHeadings(survey) : listed;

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
  return entries.filter((entry) => tasks.has(entry));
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
  return phases.length > 0 ? phases : numbered;
}

/** The bullets around a table of tasks are only notes, so reading them would give half a plan. */
function refuseTable({ lines }: Survey, taskColumn: RegExp): void {
  const table = lines.find(({ kind, text }) =>
    kind === "text" && text.length < 500 && STATUS_COLUMN.test(text) && taskColumn.test(text)
  );
  if (!table) return;
  const advice = `Write each as a list item, such as "- [ ] Write docs"`;
  throw lineError(table.number, `roost cannot read tasks from a Markdown table. ${advice}`);
}
