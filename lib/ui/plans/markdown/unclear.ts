/** Refusing a file without boxes whose lists are not its work, since reading them would give half a plan, or none. */
import { lineError } from "../../../protocol/plan.ts";
import { quoted } from "../plan.ts";
import { isAttributeLine, splitAttributes } from "./attributes.ts";
import { type Entry, listOf } from "./outline.ts";
import { isArgumentLabel, isNotesLabel } from "./sections.ts";
import type { Survey } from "./survey.ts";

const ADD_BOXES = "Put [ ] before the items that are tasks";
/** Lines of prose, code and tables that any list of tasks may have between its sections. */
const FREE_LINES = 20;

/** Whether the lists of a file that does not say where its work is are parts of an argument, or lie among much prose. */
export function isDocument({ entries }: Survey, listed: Entry[]): boolean {
  const lists = new Set(listed.filter(({ parent }) => parent?.isHeading).map(listOf));
  const hasAttributes = ({ text, body }: Entry): boolean =>
    splitAttributes(text).brackets.length > 0 ||
    body.some((line) => /^[a-z]/.test(line.text) && isAttributeLine(line.text));
  if (lists.size < 2 || listed.some(hasAttributes)) return false;
  const sections = entries.filter(({ isHeading }) => isHeading).slice(1);
  const prose = sections.reduce((sum, { body }) => sum + body.length, 0);
  const count = (isSo: (text: string) => boolean): number => sections.filter(({ text }) => isSo(text)).length;
  const isArgued = count(isArgumentLabel) > 1 || count((text) => isArgumentLabel(text) || isNotesLabel(text)) > 2;
  // A list that follows on from a sentence, such as "The server then sends:", is a part of the prose.
  const introduced = [...lists].filter((above) => above && "kind" in above && /^[^*].{20}.*[:：.。]$/.test(above.text));
  // In any language, a design has many lists, deep headings, and items that define a term.
  const terms = listed.filter(({ text }) => /^\*\*[^*]{1,60}(?::\*\*|\*\*(?::| [-–—]))/.test(text));
  const isDeep = new Set(sections.map(({ depth }) => depth)).size > 1;
  const isReference = lists.size > 5 && isDeep && (terms.length * 4 > listed.length || prose > lists.size);
  return isArgued || isReference || prose > Math.max(FREE_LINES, listed.length / 2) ||
    introduced.length > Math.max(2, lists.size / 4);
}

export function refuseDocument({ line, text }: Entry): never {
  const cause = "this reads as a document, with no phases or section called Tasks";
  throw lineError(line, `${cause}, so ${quoted(text)} may be only a note. ${ADD_BOXES}`);
}

/** One phase among many sections that are none, such as "Phase 0" before the features, is not the whole plan. */
export function refuseLonePhase(phases: Map<Entry | undefined, Entry>, listed: Entry[], work: Entry[]): void {
  const [phase, another] = new Set(phases.values());
  if (!phase || another || work.some((entry) => !phases.has(entry))) return;
  const beside = listed.filter((entry) => !phases.has(entry) && entry.line > phase.line);
  if (beside.length <= 2 * work.length) return;
  const [{ line, text }] = beside as [Entry];
  throw lineError(
    line,
    `most items are outside the only phase, so ${quoted(text)} may be a task or a note. ${ADD_BOXES}`,
  );
}
