import { RoostError } from "../../../protocol/errors.ts";
import { lineError, type PlanFormat } from "../../../protocol/plan.ts";
import { isAttributeLine } from "./attributes.ts";
import { isCriteriaLabel } from "./criteria.ts";
import { isTaskId, type Numbering, openingOf } from "./numbering.ts";
import { type Entry, nearest } from "./outline.ts";
import type { Survey } from "./survey.ts";

export interface Choice {
  format: PlanFormat;
  tasks: Entry[];
}

const NOTES = new RegExp(
  "^(?:[\\d.]+ )?(?:(?:notes?|overview|summary|background|context|goals?|objectives?|non-goals?|references?|resources|links|" +
    "risks?|assumptions|constraints|(?:open )?questions|(?:key |design )?decisions|legend|key|glossary|dependencies|" +
    "prerequisites|(?:table of )?contents|tech(?:nology)? stack|current state|motivation|problem)" +
    "(?: (?:and|&) .*)?:?$|out of scope|not (?:in|doing)|what we'?re not)",
);
const WORK =
  /^(?:[\d.]+ )?(?:(?:implementation|execution|action|migration) (?:tasks|steps|plan|order|items)|tasks|task (?:list|breakdown)|steps)\b[^a-z]*$/;
const REMARK =
  /^(?:goal|objective|purpose|notes?|why|rationale|status|owner|estimate|effort|duration|risks?|files?|outcome|checkpoint|deliverables?|verify|verification) ?:/;
/** Ids of things that a plan refers to, and does not do. */
const NO_TASK_IDS = new Set(["fr", "nfr", "req", "adr", "ac", "sc", "rfc", "risk", "utf", "sha", "iso", "cve"]);
const TASK_TABLE =
  /^\|(?=.*\| *\**(?:status|done|completed?|depends on)\** *\|)(?=(?:.*\|)? *\**(?:task|id|task id)\** *\|)/i;

/** Decides which entries are tasks: headings such as "Task 1", or else the boxes, or else the list items. */
export function chooseTasks(survey: Survey, fileName: string): Choice {
  const { entries, criteria, numberings } = survey;
  const allBoxes = entries.filter(({ isHeading, box }) => !isHeading && box !== undefined);
  const boxes = allBoxes.filter((entry) => !criteria.has(entry) || isTaskId(numberings.get(entry)));
  const headings = taskHeadings(survey, boxes);
  if (headings.length > 0) return { format: "headings", tasks: headings };
  if (boxes.length > 0) return chooseBoxes(survey, boxes, fileName);
  if (allBoxes.length === 0) refuseTable(survey);
  const tasks = [listedTasks(survey), allBoxes, numberedHeadings(survey)].find(({ length }) => length > 0);
  if (tasks) return { format: tasks.every(({ isHeading }) => isHeading) ? "headings" : "markdown", tasks };
  const advice = `Write each as a list item, such as "- [ ] Write docs", outside any code block or quote`;
  throw new RoostError("bad_request", `The file holds no tasks. ${advice}`);
}

/** The innermost headings that are called tasks, unless the boxes in or beside them are the real ones. */
function taskHeadings({ entries, numberings }: Survey, boxes: Entry[]): Entry[] {
  const headings = entries.filter(({ isHeading }) => isHeading);
  const kinds: ((numbering: Numbering | undefined, entry: Entry) => boolean)[] = [
    (numbering, { box }) =>
      box !== undefined || isTaskId(numbering) || (numbering?.kind === "step" && !isStep(numbering)),
    (numbering) => numbering?.kind === "id" && !NO_TASK_IDS.has(numbering.word),
    (numbering) => isStep(numbering),
  ];
  for (const isOfKind of kinds) {
    const found = new Set(headings.filter((entry) => isOfKind(numberings.get(entry), entry)));
    if (found.size === 0 || (found.size === 1 && isOfKind !== kinds[0])) continue;
    const holders = nearest(entries, (entry) => found.has(entry));
    const inside = boxes.filter((box) => holders.has(box));
    const isNumbered = (box: Entry): boolean =>
      isTaskId(numberings.get(box)) || !!numberings.get(box)?.number.includes(".");
    const outside = boxes.filter((box) => !holders.has(box) && numberings.get(box)?.kind !== "step");
    if (inside.filter((box) => isTaskId(numberings.get(box))).length * 2 > inside.length) continue;
    if (isOfKind === kinds[2] && (inside.length > 0 || outside.some(isNumbered))) continue;
    if (outside.length > Math.max(inside.length, 3 * found.size) && outside.some(isNumbered)) continue;
    if (outside.length > Math.max(inside.length, 10 * found.size)) continue;
    const groups = new Set([...found].map(({ parent }) => holders.get(parent)));
    return [...found].filter((entry) => !groups.has(entry));
  }
  return [];
}

function isStep(numbering: Numbering | undefined): boolean {
  return numbering?.kind === "step" && /^(?:step|paso|passo|schritt|шаг|步骤)$/.test(numbering.word);
}

function chooseBoxes({ entries, numberings }: Survey, boxes: Entry[], fileName: string): Choice {
  const share = (isSo: (box: Entry) => boolean): number => boxes.filter(isSo).length / boxes.length;
  const lists = new Set(boxes.map(({ parent }) => parent));
  const isSigned = ({ isHeading, sign, parent }: Entry): boolean =>
    !isHeading && sign !== undefined && lists.has(parent) && parent?.box === undefined;
  const chosen = new Set(boxes);
  const tasks = entries.filter((entry) => chosen.has(entry) || isSigned(entry));
  if (share((box) => isTaskId(numberings.get(box))) > 1 / 3) {
    // A section with no id in it is a checklist about the plan, such as "All contracts have tests".
    const sections = nearest(entries, ({ isHeading }) => isHeading);
    const phases = nearest(entries, (entry) => entry.isHeading && numberings.get(entry)?.kind === "phase");
    const used = new Set(tasks.filter((task) => numberings.get(task)).map((task) => sections.get(task)));
    const isWork = (task: Entry): boolean =>
      used.has(sections.get(task)) || (phases.has(task) && !/check|valid|gate/i.test(sections.get(task)!.text));
    return { format: "spec-kit", tasks: tasks.filter(isWork) };
  }
  const isNumbered = (box: Entry): boolean => numberings.get(box)?.kind === "outline" && box.number === undefined;
  const isKiro = /(?:^|\/)\.kiro\//.test(fileName) ||
    entries.some(({ text, isOptional }) => isOptional || /^[_*]+Requirements?:/i.test(text)) ||
    (share(isNumbered) > 1 / 2 && boxes.some((box) => isNumbered(box) && !numberings.get(box)!.number.includes(".")));
  if (isKiro) return { format: "kiro", tasks };
  return { format: share(isNumbered) > 1 / 2 || /(?:^|\/)openspec\//.test(fileName) ? "openspec" : "markdown", tasks };
}

/** In a plan without boxes: the list items of its phases, or of its section of tasks, or all that are no notes. */
function listedTasks(survey: Survey): Entry[] {
  const { entries, numberings, criteria } = survey;
  const under = (isSo: (entry: Entry) => boolean): Map<Entry | undefined, Entry> =>
    nearest(entries, (entry) => entry.isHeading && isSo(entry));
  const phases = under((entry) => numberings.get(entry)?.kind === "phase");
  const work = under((entry) => phases.has(entry) || WORK.test(openingOf(entry.text)));
  const sections = nearest(entries, ({ isHeading }) => isHeading);
  const steps = under((entry) => work.has(entry.parent) && numberings.get(entry)?.kind === "outline" && isLeaf(entry));
  const remarks = nearest(
    entries,
    ({ isHeading, text, parent }) =>
      !isHeading && (isCriteriaLabel(text) || (isAttributeLine(text) && parent !== undefined) ||
        (REMARK.test(openingOf(text)) && work.size > 0)),
  );
  const isListed = (entry: Entry): boolean =>
    !entry.isHeading && !criteria.has(entry) && !remarks.has(entry) && !steps.has(entry) &&
    !NOTES.test(openingOf(sections.get(entry)?.text ?? ""));
  const listed = entries.filter((entry) => steps.get(entry) === entry || isListed(entry));
  const inWork = new Set(listed.filter((entry) => work.has(entry)));
  if (inWork.size === 0) return phases.size > 0 ? numberedHeadings(survey) : listed;
  // A phase that is told in prose is itself the task.
  const filled = new Set([...inWork].map((entry) => phases.get(entry)));
  const isBare = (entry: Entry): boolean =>
    phases.get(entry) === entry && !filled.has(entry) && isLeaf(entry) && entry.body.length > 0;
  return entries.filter((entry) => inWork.has(entry) || isBare(entry));
}

function isLeaf({ children }: Entry): boolean {
  return !children.some(({ isHeading, text }) => isHeading && /^\d|^(?:phase|step)/.test(openingOf(text)));
}

function numberedHeadings({ entries, numberings }: Survey): Entry[] {
  const numbered = entries.filter((entry) => entry.isHeading && numberings.get(entry) && isLeaf(entry));
  const phases = numbered.filter((entry) => numberings.get(entry)!.kind === "phase");
  return phases.length > 0 ? phases : numbered;
}

/** The bullets around such a table are only notes, so reading them would give half a plan. */
function refuseTable({ lines }: Survey): void {
  const table = lines.find(({ kind, text }) => kind === "text" && text.length < 500 && TASK_TABLE.test(text));
  if (!table) return;
  const advice = `Write each as a list item, such as "- [ ] Write docs"`;
  throw lineError(table.number, `roost cannot read tasks from a Markdown table. ${advice}`);
}
