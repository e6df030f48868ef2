/** Finding the tasks of a plan that has no boxes to tell them from its notes. */
import { isAttributeLine, splitAttributes } from "./attributes.ts";
import { isCriteriaLabel } from "./criteria.ts";
import { keyOf, type Numbering, openingOf } from "./numbering.ts";
import { type Entry, isSection, nearest } from "./outline.ts";
import { hasStatusSign, isStatusLine } from "./progress.ts";
import { isChangesLabel, isDoingLabel, isNextStepsLabel, isNotesLabel, isWorkLabel } from "./sections.ts";
import { phasesOf, type Survey } from "./survey.ts";
import { isDocument, refuseDocument, refuseLonePhase } from "./unclear.ts";

const REMARK =
  /^(?:goal|objective|purpose|notes?|why|rationale|status|owner|estimate|effort|duration|risks?|files?|outcome|checkpoint|deliverables?|verify|verification) ?:/;
/** A field of the item above it, such as "**Tests to write:** …". */
const FIELD = /^\*\*[^*]{1,60}(?::\*\*|\*\*:)/;
/** Words that count pieces of work, as in "Fix 2" and "F2". */
const PIECE = /^(?:[fw]|ws|wp|feature|fix|pr|change|commit|item|improvement|work (?:item|package)|user story|us)$/;

/** The list items of the plan's phases or of its section of tasks. If it has neither, all that are not plainly notes. */
export function listedTasks(survey: Survey, isChanges: (text: string) => boolean = isChangesLabel): Entry[] {
  const { entries, numberings, criteria } = survey;
  const under = (isSo: (entry: Entry) => boolean): Map<Entry | undefined, Entry> =>
    nearest(entries, (entry) => entry.isHeading && isSo(entry));
  const sections = under(() => true);
  const phases = phasesOf(survey);
  const titles = entries.filter(({ isHeading, parent }) => isHeading && !parent).filter((entry) => !isSection(entry));
  // "Implementation plan" is also the title of many a design, so it is no section of work.
  const title = titles.length === 1 && titles[0]!.children.some(({ isHeading }) => isHeading) ? titles[0] : undefined;
  const planned = under((entry) => phases.has(entry) || (entry !== title && isWorkLabel(entry.text)));
  const work = planned.size > 0
    ? planned
    : under((entry) =>
      entry !== title && (isChanges(entry.text) || entry.children.some(namesFile) && entry.parent === title)
    );
  // The headings within a section of changes name what changes, and their lists only say how.
  const isWrapper = (entry?: Entry): boolean => /^component(?:s| details)$/.test(openingOf(entry?.text ?? ""));
  const isChange = (entry: Entry): boolean =>
    planned.size === 0 && !isWrapper(entry) && (work.get(entry.parent) === entry.parent || isWrapper(entry.parent)) &&
    !isNotesLabel(entry.text) &&
    !isCriteriaLabel(entry.text);
  const changes = under((entry) => work.has(entry.parent) && isChange(entry) && isLeaf(entry));
  const steps = under((entry) =>
    changes.has(entry)
      ? changes.get(entry) === entry
      : work.has(entry.parent) && isCounted(numberings.get(entry)) && isLeaf(entry)
  );
  const hasWork = work.size > 0 || isWorkLabel(title?.text ?? "");
  const isRemark = ({ text, parent, lead, number }: Entry): boolean =>
    (/^\*\*[^*]{1,60}\*\*:?$/.test(lead?.text ?? "") && isNotesLabel(lead!.text) && !phases.has(parent)) ||
    isCriteriaLabel(text) || (isAttributeLine(text) && parent !== undefined && number === undefined) ||
    (parent?.isHeading === false && FIELD.test(text) && numberings.get(parent) !== undefined) ||
    (hasWork && (REMARK.test(openingOf(text)) || parent?.number !== undefined));
  const sentences = new Set<Entry | undefined>(entries.filter(isFinishedByItsList));
  const remarks = nearest(entries, (entry) => !entry.isHeading && (isRemark(entry) || sentences.has(entry.parent)));
  const isListed = (entry: Entry): boolean =>
    !entry.isHeading && !criteria.has(entry) && !remarks.has(entry) && !steps.has(entry) &&
    !isNotesLabel(sections.get(entry)?.text ?? "");
  const listed = entries.filter((entry) => steps.get(entry) === entry || isListed(entry));
  const next = listed.filter(({ parent }) => isNextStepsLabel(parent?.text ?? ""));
  const pieces = new Set(phases.values()).size < 2 && (planned.size === 0 || phases.size > 0)
    ? piecesOfWork(survey)
    : [];
  if (pieces.length > 0) {
    const chosen = new Set([...pieces, ...phases.values(), ...next]);
    const holders = under((entry) => chosen.has(entry));
    return entries.filter((entry) => chosen.has(entry) && !holders.has(entry.parent));
  }
  const scheduled = scheduledHeadings(survey, phases);
  if (scheduled.length > 0) return scheduled;
  const inWork = listed.filter((entry) => work.has(entry));
  refuseLonePhase(phases, listed, inWork);
  const groups = Map.groupBy(inWork, (entry) => phases.get(entry));
  if (groups.size === 0 && phases.size > 0) return numberedHeadings(survey);
  if (groups.size === 0) {
    const labelled = labelledWork(listed);
    if (labelled.length > 0) return labelled;
    if (!isDocument(survey, listed)) return listed;
    if (isChanges !== isDoingLabel) return listedTasks(survey, isDoingLabel);
    return next.length > 0 ? next : refuseDocument(listed[0]!);
  }

  // Once a plan has phases, what else stands in its section of work describes them.
  if (new Set(phases.values()).size > 1) groups.delete(undefined);
  const tasks = new Set(
    [...groups].flatMap(([phase, items]) => phase ? tasksOfPhase(phase, items) : tasksOfSection(items, work)),
  );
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

/** Whether the item is a sentence such as "Add tests for:", and the items under it only its end. */
function isFinishedByItsList({ isHeading, text, children }: Entry): boolean {
  return !isHeading && /^\p{Lu}\S* \S+(?: .*)?:$/u.test(text.slice(0, 300)) &&
    children.every((child) => /^[\p{Ll}`]/u.test(child.text) && splitAttributes(child.text).brackets.length === 0);
}

/** The lists under a label such as "Steps:", if several sections have one. Their other lists describe that work. */
function labelledWork(listed: Entry[]): Entry[] {
  const labelOf = ({ lead, parent }: Entry): Entry["lead"] | Entry => parent?.isHeading ? lead : parent;
  const items = listed.filter((entry) => {
    const text = labelOf(entry)?.text ?? "";
    return /[:：]\W{0,2}$/.test(text) && isWorkLabel(text);
  });
  return new Set(items.map(labelOf)).size > 1 ? items : [];
}

/** The phase's steps, or its one list. A phase with several lists and none of tasks is a document, and itself the task. */
function tasksOfPhase(phase: Entry, items: Entry[]): Entry[] {
  const steps = items.filter(({ isHeading }) => isHeading);
  if (steps.length > 0) return steps;
  const tops = nearest(items, ({ parent }) => parent!.isHeading);
  const lists = Map.groupBy(items, (item) => tops.get(item)?.lead ?? tops.get(item)?.parent);
  const named = [...lists].filter(([label]) => isWorkLabel(label?.text ?? ""));
  if (named.length > 0) return named.flatMap(([, list]) => list);
  // Under one heading among several, a list is only a part of the phase.
  const parts = phase.children.filter(({ isHeading, text }) =>
    isHeading && !isCriteriaLabel(text) && !isNotesLabel(text)
  );
  const areChecks = [...lists.keys()].every((label) => label !== phase && /^\W*(?:verif|validat)/i.test(label!.text));
  return lists.size > 1 || parts.length > 1 || areChecks ? [phase] : items;
}

/** Beside numbered headings, a heading with no number is one more task, and its list is its detail. */
function tasksOfSection(items: Entry[], work: Map<Entry | undefined, Entry>): Entry[] {
  const stepped = new Set(items.filter(({ isHeading }) => isHeading).map(({ parent }) => parent));
  const tops = nearest(items, ({ parent }) => parent!.isHeading);
  return items.map((item) => {
    const section = tops.get(item)?.parent;
    return !item.isHeading && work.has(section?.parent) && stepped.has(section!.parent) ? section! : item;
  });
}

/** The headings that are a series such as "Fix 1" and "Fix 2", or most of which carry a sign of their status. */
function piecesOfWork({ entries, numberings }: Survey): Entry[] {
  const headings = entries.filter(isSection);
  // Numbers may run on through sections such as "Urgent" and "Later". Chapters have no status.
  const numbered = headings.filter((entry) => numberings.get(entry)?.kind === "outline" && isLeaf(entry));
  const isOneCount = numbered.every((entry, at) => numberings.get(entry)!.number === String(at + 1));
  if (isOneCount && numbered.filter(hasStatus).length * 3 > Math.max(3, numbered.length)) {
    return numbered;
  }
  return [...Map.groupBy(headings, ({ parent }) => parent).values()].flatMap((siblings) => {
    const signed = siblings.filter(({ text }) =>
      hasStatusSign(text) && !/^\W*(?:done|completed?|in progress|to-? ?do)\b/i.test(text)
    );
    const isTracked = signed.length > 2 && signed.length * 2 > siblings.length;
    const isPiece = (entry: Entry): boolean =>
      numberings.get(entry)?.kind === "series" && PIECE.test(numberings.get(entry)!.word);
    return siblings.filter((entry) => isPiece(entry) || (isTracked && hasStatusSign(entry.text)));
  });
}

function hasStatus({ text, body, children }: Entry): boolean {
  return hasStatusSign(text) || [...body, ...children].some(({ text }) => isStatusLine(text));
}

/** A heading such as "[NEW] kiln.ts" shows a section of changes, in whichever language that is named. */
function namesFile({ isHeading, text }: Entry): boolean {
  return isHeading && /^\[(?:NEW|MODIFY|DELETE)\] /.test(text);
}

function isCounted(numbering: Numbering | undefined): boolean {
  return numbering?.kind === "outline" || numbering?.kind === "series";
}

function isLeaf({ children }: Entry): boolean {
  return !children.some(({ isHeading, text }) => isHeading && /^\d|^(?:phase|step)/.test(openingOf(text)));
}

export function numberedHeadings(survey: Survey): Entry[] {
  const { entries, numberings } = survey;
  const main = phasesOf(survey);
  const numbered = entries.filter((entry) => entry.isHeading && numberings.get(entry) && isLeaf(entry));
  const phases = numbered.filter((entry) => main.get(entry) === entry);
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
