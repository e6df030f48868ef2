import { plainText } from "../../../protocol/text.ts";
import { findCriteria, isCriteriaLabel, takeCriteria } from "./criteria.ts";
import { checkMarkdownSize, classifyLines, textOf } from "./lines.ts";
import { type Numbering, numberingOf } from "./numbering.ts";
import { type Entry, isSection, nearest, type Outline, outline } from "./outline.ts";
import { isRetellingLabel } from "./sections.ts";
import { findChapters, findOverview, findSeries } from "./series.ts";

/** Past this many lines, the text of one task is a pasted log, and is not searched for criteria. */
const TASK_LINES_MAX = 2000;

/** An outline, with what is known of its entries before any is taken for a task. */
export interface Survey extends Outline {
  numberings: Map<Entry | undefined, Numbering | undefined>;
  criteria: Map<Entry | undefined, Entry>;
}

/** @param isLenient Lets a code fence or a comment that is never closed run to the end. */
export function surveyMarkdown(text: string, isLenient: boolean = false): Survey {
  checkMarkdownSize(text);
  const tidied = text.normalize().replaceAll("\u00a0", " ").replace(/[\v\f\u0085\u2028\u2029]/g, " ");
  return surveyOutline(outline(classifyLines(plainText(tidied), isLenient)));
}

export function surveyOutline(found: Outline): Survey {
  // "Phase 1" under "Success criteria" lists what a phase must achieve, and is not that phase.
  const checks = nearest(found.entries, ({ isHeading, text }) => isHeading && isCriteriaLabel(text));
  const numberings = new Map(
    found.entries.map((entry) => [entry, entry.isHeading && checks.has(entry) ? undefined : numberingOf(entry)]),
  );
  findSeries(found.entries.filter((entry) => !checks.has(entry)), numberings);
  findChapters(found.entries, numberings);
  findOverview(found.entries, numberings);
  return { ...found, numberings, criteria: findCriteria(found.entries) };
}

/** The phase that each entry is in, if that is a heading. A timeline or a summary does not count beside other phases. */
export function phasesOf({ entries, numberings }: Survey): Map<Entry | undefined, Entry> {
  const isPhase = (entry: Entry): boolean => entry.isHeading && numberings.get(entry)?.kind === "phase";
  const all = nearest(entries, isPhase);
  const retellings = nearest(
    entries,
    (entry) => isSection(entry) && !all.has(entry) && isRetellingLabel(entry.text),
  );
  const main = nearest(entries, (entry) => isPhase(entry) && !retellings.has(entry));
  return new Set(main.values()).size > 1 ? main : all;
}

/** Splits the Markdown that describes one task, such as an issue's body, into its detail and its criteria. */
export function splitCriteria(text: string): { detail: string; accept: string[] } {
  const isHuge = text.split("\n", TASK_LINES_MAX).length === TASK_LINES_MAX;
  if (isHuge || !/accept|criteri|done/i.test(text)) return { detail: text.trim(), accept: [] };
  const survey = surveyMarkdown(text, true);
  const { accept, rest } = takeCriteria(survey.lines, survey);
  return { detail: accept.length > 0 ? textOf(rest) : text.trim(), accept };
}
