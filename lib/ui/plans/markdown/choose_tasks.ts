import { RoostError } from "../../../protocol/errors.ts";
import type { PlanFormat } from "../../../protocol/plan.ts";
import { idInName, itemName } from "../../../protocol/plan_names.ts";
import { boxesAboutPhases } from "./about_phases.ts";
import { isTaskId, keyOf, type Numbering, openingOf } from "./numbering.ts";
import { type Entry, isSection, listOf, nearest } from "./outline.ts";
import { stateInTitle } from "./progress.ts";
import { phasesOf, type Survey } from "./survey.ts";
import { isChangesLabel, isChecksLabel, isWorkLabel } from "./sections.ts";
import { withRowsAsItems } from "./tables.ts";
import { listedTasks, numberedHeadings } from "./without_boxes.ts";

export interface Choice {
  format: PlanFormat;
  tasks: Entry[];
  /** The outline that they are of, if rows of tables had to become items first. */
  survey?: Survey;
}

/** Ids of things that a plan refers to, and does not do. */
const NO_TASK_IDS = new Set(["fr", "nfr", "req", "adr", "ac", "sc", "rfc", "risk", "utf", "sha", "iso", "cve"]);
const LEGEND = /^(?:(?:status|task) )?(?:legenda?|leyenda|légende|key)(?: de \w+)?:?$/;
const CALLED_WORK = /\b(?:tasks|to-?dos?|remaining|follow-?ups?|next steps)\b/i;
const ABOUT_WORK = /check|progress|status|summary|overview|track|\b(?:list|index|completion)\b/i;
const NOT_NOW = /\b(?:future|deferred|out of scope)\b/i;

/** Decides which entries are tasks: headings such as "Task 1", or else the boxes, or else the list items. */
export function chooseTasks(survey: Survey, fileName: string): Choice {
  const { entries, criteria, numberings } = survey;
  const allBoxes = entries.filter(({ isHeading, box }) => !isHeading && box !== undefined);
  const aside = boxesAboutPhases(survey, allBoxes);
  const boxes = allBoxes.filter((entry) =>
    isTaskId(numberings.get(entry)) || !(criteria.has(entry) || isLegend(entry) || aside.has(entry))
  );
  const headings = taskHeadings(survey, boxes);
  if (headings.length > 0) {
    return { format: "headings", tasks: withBarePhases(survey, withOtherWork(survey, headings, boxes)) };
  }
  // Ids such as T001 tell the tasks as well as boxes do. Where one is named again, that is a note.
  const named = Map.groupBy(
    entries.filter((entry) => !entry.isHeading && isTaskId(numberings.get(entry))),
    (entry) => keyOf(numberings.get(entry)),
  );
  const isUnboxed = named.size > 2 && !allBoxes.some((box) => isTaskId(numberings.get(box)));
  if (isUnboxed && (boxes.length < named.size || isMereChecklist(survey, boxes))) {
    return { format: "spec-kit", tasks: [...named.values()].map(([first]) => first!) };
  }
  const areTasks = !boxes.every(isQuestion) && !isMereChecklist(survey, boxes);
  const tabled = withRowsAsItems(survey, areTasks ? boxes : []);
  if (tabled) {
    const rows = tabled.entries.filter(({ line }) => tabled.lines[line - 1]!.cells);
    return { format: "markdown", tasks: withBarePhases(tabled, rows), survey: tabled };
  }
  if (areTasks) return chooseBoxes(survey, boxes, fileName);
  const tasks = [listedTasks(survey), allBoxes, numberedHeadings(survey)].find(({ length }) => length > 0);
  if (tasks) return { format: tasks.every(({ isHeading }) => isHeading) ? "headings" : "markdown", tasks };
  const advice = `Write each as a list item, such as "- [ ] Write docs", outside any code block or quote`;
  throw new RoostError("bad_request", `The file holds no tasks. ${advice}`);
}

/** The innermost headings that are called tasks, unless the boxes in or beside them are the real ones. */
function taskHeadings(survey: Survey, boxes: Entry[]): Entry[] {
  const { entries, numberings } = survey;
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
    if (isOfKind !== kinds[0] && areBesidePhases(survey, found)) continue;
    // The steps of trying a change are not the change.
    const areChecks = [...found].every(({ parent }) => isSection(parent) && isChecksLabel(parent!.text));
    if (areChecks && headings.some(({ text }) => isChangesLabel(text))) continue;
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

/** Whether the plan has phases that neither hold these headings nor name most of them, so that they are of its design. */
function areBesidePhases(survey: Survey, headings: Set<Entry>): boolean {
  const { lines, owners, numberings } = survey;
  const phases = phasesOf(survey);
  const holders = nearest(survey.entries, (entry) => headings.has(entry));
  const outer = new Set([...phases.values()].filter((phase) => !holders.has(phase)));
  if (
    outer.size < 2 || [...headings].some((heading) => phases.has(heading) || isWorkLabel(heading.parent?.text ?? ""))
  ) return false;
  const text = lines.filter((_, at) => phases.has(owners[at])).map(({ text }) => text.slice(0, 60).toLowerCase()).join(
    "\n",
  );
  const named = new Set(
    [...text.matchAll(/\b([a-z]{1,10})[ -]0*(\d+)/g)].map(([, word, number]) => `${word} ${number}`),
  );
  return [...headings].filter((heading) => named.has(keyOf(numberings.get(heading)))).length * 2 < headings.size;
}

/** Boxes beside the headings are work too, unless they check the headings' work or track it. */
function withOtherWork({ entries, numberings }: Survey, headings: Entry[], boxes: Entry[]): Entry[] {
  const chosen = new Set(headings);
  const holders = nearest(entries, (entry) => chosen.has(entry));
  const called = nearest(entries, (entry) => isSection(entry) && CALLED_WORK.test(entry.text));
  const tracking = nearest(entries, (entry) => isSection(entry) && ABOUT_WORK.test(entry.text));
  const above = new Set(headings);
  for (const { parent } of above) if (parent) above.add(parent);
  const isWork = (box: Entry): boolean =>
    !holders.has(box) && !numberings.get(box) && called.has(box) && !above.has(called.get(box)!) && !tracking.has(box);
  for (const box of boxes) if (isWork(box)) chosen.add(box);
  return entries.filter((entry) => chosen.has(entry));
}

/** A plan may spell out the tasks of its first phases only. Each other phase is then one task, or its work would be lost. */
function withBarePhases({ entries, numberings }: Survey, tasks: Entry[]): Entry[] {
  const chosen = new Set(tasks);
  const holders = new Set(tasks);
  for (const { parent } of holders) if (parent) holders.add(parent);
  const isPhase = (entry: Entry): boolean => entry.isHeading && numberings.get(entry)?.kind === "phase";
  const placeOf = (phase: Entry): string => `${phase.parent?.line} ${numberings.get(phase)!.word}`;
  const filled = [...holders].filter(isPhase);
  const places = new Set(filled.map(placeOf));
  const numbers = new Set(filled.map((phase) => numberings.get(phase)!.number));
  const isBare = (entry: Entry): boolean =>
    isPhase(entry) && places.has(placeOf(entry)) && !numbers.has(numberings.get(entry)!.number) &&
    !NOT_NOW.test(entry.text) && (entry.children.length > 0 || entry.body.length > 0);
  return entries.filter((entry) => chosen.has(entry) || isBare(entry));
}

/** Whether the box only shows what a mark means. */
function isLegend({ lead, parent }: Entry): boolean {
  return [lead, parent?.isHeading ? parent : undefined].some((above) => above && LEGEND.test(openingOf(above.text)));
}

function isQuestion({ parent }: Entry): boolean {
  return /^(?:[\d.]+ )?open questions$/.test(openingOf(parent?.text ?? ""));
}

function isStep(numbering: Numbering | undefined): boolean {
  return numbering?.kind === "step" && /^(?:step|paso|passo|schritt|шаг|步骤)$/.test(numbering.word);
}

/** Where most phases have a list called "Tasks" that has no boxes, a few boxes elsewhere do not make notes of them. */
function withListsOfTasks(survey: Survey, boxes: Entry[]): Entry[] {
  const phases = phasesOf(survey);
  const keyAbove = (entry: Entry): string | undefined =>
    phases.has(entry) ? keyOf(survey.numberings.get(phases.get(entry))) : undefined;
  const isCheck = (box: Entry): boolean => isChecksLabel(listOf(box)?.text ?? "");
  const boxed = new Set([undefined, ...boxes.filter((box) => !isCheck(box)).map(keyAbove)]);
  const listed = survey.entries.filter((entry) =>
    !entry.isHeading && !boxed.has(keyAbove(entry)) && entry.parent!.isHeading && isWorkLabel(listOf(entry)!.text)
  );
  const listing = new Set(listed.map(keyAbove));
  if (listing.size * 2 <= new Set([...phases.values()].map(keyAbove)).size) return boxes;
  return listed.concat(boxes.filter((box) => !listing.has(keyAbove(box))));
}

function chooseBoxes(survey: Survey, boxes: Entry[], fileName: string): Choice {
  const { entries, numberings } = survey;
  const share = (isSo: (box: Entry) => boolean): number => boxes.filter(isSo).length / boxes.length;
  // "✅ Sand the legs" is a ticked box only in a list of boxes.
  const lists = new Set(boxes.map(listOf));
  // Where [x] is how a task is ticked, ✅ marks a remark.
  const ticked = new Set(boxes.filter(({ box }) => /x/i.test(box!)).map(listOf));
  const isSigned = (entry: Entry): boolean =>
    !entry.isHeading && entry.sign !== undefined && lists.has(listOf(entry)) &&
    (numberings.get(entry) !== undefined ||
      (entry.parent?.box === undefined && (entry.sign === "⬜" || !ticked.has(listOf(entry)))));
  const chosen = new Set(withListsOfTasks(survey, boxes));
  const tasks = entries.filter((entry) => chosen.has(entry) || isSigned(entry));
  if (share((box) => isTaskId(numberings.get(box))) > 1 / 3) {
    // A section with no id in it is a checklist about the plan, such as "All contracts have tests".
    const sections = nearest(entries, ({ isHeading }) => isHeading);
    const phases = nearest(entries, (entry) => entry.isHeading && numberings.get(entry)?.kind === "phase");
    const candidates = tasks.filter((task) => !NO_TASK_IDS.has(numberings.get(task)?.word ?? ""));
    const used = new Set(candidates.filter((task) => numberings.get(task)).map((task) => sections.get(task)));
    const isWork = (task: Entry): boolean =>
      used.has(sections.get(task)) || (phases.has(task) && !/check|valid|gate/i.test(sections.get(task)!.text));
    return { format: "spec-kit", tasks: withoutRepeats(candidates.filter(isWork), phases) };
  }
  const isNumbered = (box: Entry): boolean => numberings.get(box)?.kind === "outline" && box.number === undefined;
  const isKiro = /(?:^|\/)\.kiro\//.test(fileName) ||
    entries.some(({ text, isOptional }) => isOptional || /^[_*]+Requirements?:/i.test(text)) ||
    (share(isNumbered) > 1 / 2 && boxes.some((box) => isNumbered(box) && !numberings.get(box)!.number.includes(".")));
  if (isKiro) return { format: "kiro", tasks };
  return { format: share(isNumbered) > 1 / 2 || /(?:^|\/)openspec\//.test(fileName) ? "openspec" : "markdown", tasks };
}

/** A list outside the phases, such as "Still to do", may repeat their tasks, with their ids and titles. */
function withoutRepeats(tasks: Entry[], phases: Map<Entry | undefined, Entry>): Entry[] {
  const inPhases = new Set(tasks.filter((task) => phases.has(task)).map(({ text }) => itemName(text)).filter(idInName));
  return tasks.filter((task) => phases.has(task) || !inPhases.has(itemName(task.text)));
}

/** Whether the plan's work has no boxes, which are only on lists of things to check afterwards. */
function isMereChecklist({ entries, numberings }: Survey, boxes: Entry[]): boolean {
  const phases = nearest(entries, (entry) => entry.isHeading && numberings.get(entry)?.kind === "phase");
  const sections = nearest(entries, ({ isHeading }) => isHeading);
  const listsTasks = (entry: Entry): boolean =>
    !entry.isHeading && entry.box === undefined && isWorkLabel(listOf(entry)?.text ?? "");
  const withOwnTasks = new Set(entries.filter(listsTasks).map((entry) => phases.get(entry)));
  const phaseCount = new Set(phases.values()).size;
  // Once every phase is over, an unticked list is what is left to do.
  const isOver = ({ sign, text }: Entry): boolean => stateInTitle(`${sign ?? ""} ${text}`, true) === "done";
  const isLeft = (entry: Entry): boolean => entry.box === "" && !phases.has(entry);
  if (phaseCount > 1 && new Set(phases.values()).values().every(isOver) && boxes.some(isLeft)) return false;
  const areFewBoxed = new Set(boxes.flatMap((box) => phases.get(box) ?? [])).size * 3 <= phaseCount;
  const isCheck = (box: Entry): boolean =>
    (!phases.has(box) || areFewBoxed || withOwnTasks.has(phases.get(box))) && !numberings.get(box) &&
    [box.lead, sections.get(box), sections.get(box)?.parent].some((above) => isChecksLabel(above?.text ?? ""));
  const boxed = new Set(boxes.flatMap((box) => [sections.get(box), sections.get(box)?.parent]));
  const isStepOfWork = (entry: Entry): boolean =>
    (!entry.isHeading || !!numberings.get(entry)) && isSection(entry.parent) && isWorkLabel(entry.parent!.text) &&
    !boxed.has(entry.parent);
  return (phaseCount > 1 || entries.filter(isStepOfWork).length > 1) && boxes.every(isCheck);
}
