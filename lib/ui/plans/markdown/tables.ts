/** Tables that hold a plan's tasks, or its progress. */
import type { PlanState } from "../../../protocol/plan.ts";
import { checkEntryCount, type Line } from "./lines.ts";
import { keyOf, type Numbering, numberingOf, openingOf } from "./numbering.ts";
import { type Entry, isSection, outline } from "./outline.ts";
import type { Part } from "./parts.ts";
import { stateOfStatus } from "./progress.ts";
import { isNotesLabel, isWorkLabel } from "./sections.ts";
import { phasesOf, type Survey, surveyOutline } from "./survey.ts";

interface Row {
  line: Line;
  title: string;
  numbering?: Numbering;
  state?: PlanState;
  /** The other cells, each after the name of its column. */
  fields: string[];
}

interface Table {
  head: Line;
  rows: Row[];
  /** A column is called "Task". */
  namesTasks: boolean;
  /** A column gives the status or the prerequisites. */
  isTracked: boolean;
}

const TASK = /^(?:tasks?|task (?:name|title|id)|work item|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク|작업)$/;
const COUNTER = /^(?:|id|no\.?|task id|task|step|phase|stage|milestone|sprint|story|ticket)$/;
const NAME =
  /^(?:title|name|item|step|story|phase|stage|milestone|feature|action|work|what|description|deliverable)s?$/;
const STATUS = /^(?:status|state|done|completed?|estado|statut|статус|状态|狀態|ステータス|상태)$/;
const WAITS = /^(?:depends ?on|dependenc(?:y|ies)|deps|blocked by|依赖|依賴|依存|의존성)$/;
const SEPARATOR = /^\|[ :|-]+$/;
const CODE = /^[*`]*(?:[a-z]{0,10}[ -]?\d[\w.-]{0,10}|[a-z])[*`]*$/i;
const COLUMNS_MAX = 20;

/**
 * The plan with each row of its tables of tasks as an item, if that is where it keeps its work. A table that only sums up
 * phases which are written out is not.
 *
 * @param boxes Those that would be the tasks otherwise. They give way only if they are outside phases that are all tables.
 */
export function withRowsAsItems(survey: Survey, boxes: Entry[]): Survey | undefined {
  const { entries, numberings, owners, lines } = survey;
  const phases = phasesOf(survey);
  if (boxes.some((box) => phases.has(box))) return undefined;
  const written = new Set(entries.map((entry) => keyOf(numberings.get(entry))));
  const sectionOf = ({ head }: Table): Entry | undefined => owners[head.number - 1];
  const tables = findTables(lines).filter((table) => !isNotesLabel(sectionOf(table)?.text ?? ""));
  const phaseCount = new Set(phases.values()).size;
  const inPhases = new Set(tables.flatMap((table) => table.namesTasks && phases.get(sectionOf(table)) || []));
  const hasList = entries.some(({ isHeading, parent }) => !isHeading && isSection(parent) && isWorkLabel(parent!.text));
  const chosen = tables.filter((table) => {
    const { rows, namesTasks, isTracked } = table;
    if (boxes.length > 0 && (phaseCount < 2 || !phases.has(sectionOf(table)))) return false;
    const toCome = rows.filter(({ numbering, state }) => numbering && !state && !written.has(keyOf(numbering)));
    if (rows.some(({ numbering }) => numbering?.kind === "phase")) {
      return isTracked && (phaseCount === 0 || toCome.some(({ numbering }) => numbering!.kind === "phase"));
    }
    if (phases.has(sectionOf(table))) return (namesTasks || isTracked) && inPhases.size * 2 >= phaseCount;
    if (phaseCount > 1 || hasList) return false;
    const isCounted = namesTasks || openingOf(cellsOf(table.head)[0]!) === "phase" ||
      rows.every(({ numbering }) => numbering);
    return isWorkLabel(sectionOf(table)?.text ?? "") ? isCounted || isTracked : isCounted && isTracked;
  });
  if (chosen.length === 0) return undefined;
  checkEntryCount(chosen.reduce((sum, { rows }) => sum + rows.length, entries.length));
  const changed = [...lines];
  for (const { head, rows } of chosen) {
    for (const number of [head.number, head.number + 1]) {
      changed[number - 1] = { ...head, number, kind: "blank", text: "" };
    }
    for (const { line, title, state, fields } of rows) {
      const box = state === "done" ? "x" : state ? "-" : " ";
      const cells = fields.map((text) => ({ ...line, text }));
      changed[line.number - 1] = { ...line, kind: "item", marker: "- ", text: `- [${box}] ${title}`, cells };
    }
  }
  return surveyOutline(outline(changed));
}

/** A plan without boxes may keep the progress of its headings in a table. */
export function tickFromTables(parts: Part[], lines: Line[]): void {
  const headings = parts.filter(({ entry, numbering }) => entry.isHeading && numbering?.word);
  const named = Map.groupBy(headings, ({ numbering }) => keyOf(numbering));
  for (const { numbering, state } of named.size > 0 ? findTables(lines).flatMap(({ rows }) => rows) : []) {
    const [part, twin] = named.get(keyOf(numbering)) ?? [];
    if (part && !twin) part.state ??= state;
  }
}

/** The first unfinished row of a table that gives tasks and their status, and names none that is read elsewhere. */
export function findUnreadRow(lines: Line[], read: Set<string>): { line: number; text: string } | undefined {
  const rows = findTables(lines).flatMap(({ head, rows, namesTasks }) => {
    const columns = cellsOf(head).map(openingOf);
    return columns.some((column) => STATUS.test(column)) && (namesTasks || columns.includes("item")) ? rows : [];
  });
  const row = rows.find(({ state, numbering }) => !state && !(numbering && read.has(keyOf(numbering))));
  return row && { line: row.line.number, text: row.title };
}

/** The text of the notes, with each row of a table that has a column "Depends on" put as a sentence. */
export function withRowsAsSentences(notes: Line[]): string[] {
  let column = -1;
  return notes.map((line, at) => {
    if (line.kind !== "text" || !line.text.startsWith("|")) column = -1;
    else if (SEPARATOR.test(notes[at + 1]?.text ?? "")) {
      column = cellsOf(line).findIndex((name) => WAITS.test(openingOf(name)));
    } else if (column > 0) return `${cellsOf(line)[0]}: depends on ${cellsOf(line)[column] ?? ""}`;
    return line.text;
  });
}

function findTables(lines: Line[]): Table[] {
  const isRow = (line?: Line): boolean => line?.kind === "text" && line.text.startsWith("|");
  return lines.flatMap((head, at) => {
    if (!isRow(head) || isRow(lines[at - 1]) || !SEPARATOR.test(lines[at + 1]?.text ?? "")) return [];
    const names = cellsOf(head);
    const columns = names.map(openingOf);
    const body: Line[] = [];
    for (let next = at + 2; isRow(lines[next]); next++) body.push(lines[next]!);
    const rows = body.flatMap((line) => readRow(line, names, columns) ?? []);
    const has = (name: RegExp): boolean => columns.some((column) => name.test(column));
    return rows.length > 0 ? { head, rows, namesTasks: has(TASK), isTracked: has(STATUS) || has(WAITS) } : [];
  });
}

function cellsOf({ text }: Line): string[] {
  return text.replace(/^\||\|$/g, "").split(/(?<!\\)\|/, COLUMNS_MAX).map((cell) => cell.trim().replaceAll("\\|", "|"));
}

function readRow(line: Line, names: string[], columns: string[]): Row | undefined {
  const cells = cellsOf(line);
  const counter = /^\d+$/.test(cells[0]!)
    ? 0
    : columns.findIndex((column, at) => COUNTER.test(column) && CODE.test(cells[at] ?? ""));
  const named = (name: RegExp): number => columns.findIndex((column, at) => at !== counter && name.test(column));
  const status = [named(STATUS), cells.findIndex((cell) => /^\[[ x]\]$/i.test(cell))].find((at) => at >= 0);
  const next = counter >= 0 && counter + 1 !== status ? counter + 1 : counter;
  const subject = [named(TASK), named(NAME), next].find((at) => cells[at]);
  if (subject === undefined) return undefined;
  const code = subject === counter ? "" : cells[counter]?.replace(/[*`]|\.$/g, "") ?? "";
  const text = code ? `${code}${/^\d+$/.test(code) ? "." : ":"} ${cells[subject]}` : cells[subject]!;
  // The column's name says what a bare number counts.
  const unit = names[code ? counter : subject]!.replace(/[*`]/g, "");
  const isCounted = /^\W*\w?\d*[.:]|^\d/.test(text) && /^(?:phase|stage|milestone|sprint|task|step)$/i.test(unit);
  const title = isCounted ? `${unit} ${text}` : text;
  const fields = cells.flatMap((cell, at) =>
    cell && at !== counter && at !== subject && names[at] ? `**${names[at].replaceAll("*", "")}:** ${cell}` : []
  );
  const state = status === undefined ? undefined : stateOfStatus(cells[status] ?? "");
  return { line, title, numbering: numberingOf({ text: title, isHeading: true }), state, fields };
}
