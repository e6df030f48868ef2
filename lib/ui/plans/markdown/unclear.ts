/** Refusing a file without boxes whose lists are not its work, since reading them would give half a plan, or none. */
import { lineError } from "../../../protocol/plan.ts";
import { quoted } from "../plan.ts";
import { isAttributeLine, splitAttributes } from "./attributes.ts";
import { openingOf } from "./numbering.ts";
import type { Entry } from "./outline.ts";
import { keyOf, statusRows } from "./status_table.ts";
import type { Survey } from "./survey.ts";

const STATUS_COLUMN = /\| *\**(?:status|done|completed?|depends on)\** *\|/i;
const AS_LIST = `Write each as a list item, such as "- [ ] Write docs"`;
const ADD_BOXES = "Put [ ] before the items that are tasks";
/** Headings under which a design is argued. A list of tasks may well have one of them. */
const ARGUMENT =
  /^(?:[\d.]+ )?(?:problem|motivation|(?:proposed )?solution|architecture|alternatives|trade-?offs|non-goals|rationale)\b/;
/** Lines of prose, code and tables that any list of tasks may have between its sections. */
const FREE_LINES = 20;

/** @param hasWork Whether the file has phases or a section of tasks, so that a table may only sum them up. */
export function refuseTable({ lines, entries, numberings }: Survey, hasWork: boolean): void {
  const taskColumn = hasWork ? /\| *\**(?:task|task id)\** *\|/i : /\| *\**(?:task|id|task id|phase)\** *\|/i;
  const table = lines.find(({ kind, text }) =>
    kind === "text" && text.length < 500 && STATUS_COLUMN.test(text) && taskColumn.test(text)
  );
  if (table) throw lineError(table.number, `roost cannot read tasks from a Markdown table. ${AS_LIST}`);
  // A progress log has notes on the phases that are over, and only a row for those to come.
  const written = new Set(entries.map((entry) => keyOf(numberings.get(entry))));
  const row = statusRows(lines).find(({ numbering, isDone }) =>
    numbering.kind === "phase" && !isDone && !written.has(keyOf(numbering))
  );
  if (!row) return;
  throw lineError(
    row.line,
    `${quoted(row.name)} is only in a Markdown table, from which roost reads no tasks. ${AS_LIST}`,
  );
}

/** Whether the lists of a file that does not say where its work is are parts of an argument, or lie among much prose. */
export function isDocument({ entries }: Survey, listed: Entry[]): boolean {
  const lists = new Set(listed.filter(({ parent }) => parent?.isHeading).map(({ lead, parent }) => lead ?? parent));
  const hasAttributes = ({ text, body }: Entry): boolean =>
    splitAttributes(text).brackets.length > 0 ||
    body.some((line) => /^[a-z]/.test(line.text) && isAttributeLine(line.text));
  if (lists.size < 2 || listed.some(hasAttributes)) return false;
  const sections = entries.filter(({ isHeading }) => isHeading).slice(1);
  const prose = sections.reduce((sum, { body }) => sum + body.length, 0);
  const isArgued = sections.filter(({ text }) => ARGUMENT.test(openingOf(text))).length > 1;
  return isArgued || prose > Math.max(FREE_LINES, listed.length);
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
