import { Buffer } from "node:buffer";
import { RoostError } from "../../protocol/errors.ts";
import {
  CRITERIA_MAX,
  IDS_MAX,
  LABELS_MAX,
  NAME_MAX,
  TEXT_MAX,
  TITLE_MAX,
  TOUCHES_MAX,
} from "../../protocol/limits.ts";
import {
  lineError,
  PLAN_ITEMS_MAX,
  type PlanFormat,
  type PlanItem,
  type PlanNotice,
  wholeDetail,
} from "../../protocol/plan.ts";
import { folded, PLAIN_ASCII } from "../../protocol/plan_names.ts";
import { excerpt, oneLine, plainText } from "../../protocol/text.ts";

/** A plan file, read. */
export interface Plan {
  format: PlanFormat;
  items: PlanItem[];
  notices: PlanNotice[];
  /** The id of the store that exported it. */
  store?: string;
  /** The kinds of step that it was found to run in order, such as "phases". */
  order?: string[];
  /** The list items that are no tasks, each as its `formerKey`. */
  asides?: string[];
  /** For a folder: its files. An item's `line` is then the position of its file, from 1. */
  files?: string[];
}

export interface ReadOptions {
  /** The file's path as a worker can find it. Undefined for a pipe. */
  path?: string;
  /** Leaves out the order that is only implied. */
  isParallel?: boolean;
}

const PRIORITY_WORDS = new Map(
  Object.entries({ critical: 0, urgent: 0, highest: 0, high: 1, medium: 2, normal: 2, low: 3, lowest: 4, backlog: 4 }),
);

/** A title, label or id as one line. Accents and spaces take one form, so that equal-looking text is equal. */
export function tidyLine(text: string): string {
  return PLAIN_ASCII.test(text) ? text.trim() : oneLine(plainText(text)).normalize().replaceAll("\u00a0", " ");
}

/** A keyword such as a state, however it is cased, spaced or punctuated. */
export function keyword(text: string): string {
  return /^[a-z]*$/.test(text) ? text : folded(text).replace(/[ _-]|\.$/g, "");
}

/** A value from the file, short and safe enough for a message. */
export function quoted(value: unknown): string {
  if (typeof value === "string") return `"${excerpt(value, 60)}"`;
  return typeof value === "object" && value ? (Array.isArray(value) ? "a list" : "an object") : String(value);
}

/** Reads `1`, `P1` or `high`. */
export function readPriority(value: unknown, line: number): number {
  const word = typeof value === "string" || typeof value === "number" ? folded(String(value)) : "";
  const priority = /^p?[0-4]$/.test(word) ? Number(word.at(-1)) : PRIORITY_WORDS.get(keyword(word));
  if (priority === undefined) throw lineError(line, `the priority is ${quoted(value)}. Write 0 (most urgent) to 4`);
  return priority;
}

/** The nearest priority to what another tool's plan says, as in "P5" or "🔴 High (blocks the rest)". */
export function priorityOf(value: unknown): number | undefined {
  const word = /[a-z]+\d*|\d+/.exec(folded(String(value ?? "").slice(0, 100)))?.[0] ?? "";
  return /^p?\d+$/.test(word) ? Math.min(4, Number(word.replace("p", ""))) : PRIORITY_WORDS.get(word);
}

/** The texts that are not empty, with a blank line between them. */
export function paragraphs(...texts: (string | undefined | false)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

export function tidyLabels(labels: string[]): string[] {
  return [...new Set(labels.map(tidyLine).filter(Boolean))];
}

export function checkLabelCount(labels: string[], line: number): string[] {
  if (labels.length > LABELS_MAX) throw lineError(line, `there are more than ${LABELS_MAX} labels`, "limit");
  return labels;
}

export function tooLarge(limit: string): RoostError {
  return new RoostError("limit", `${limit}. Split it into several`);
}

export function unknownFormat(name: string): RoostError {
  const known = "Markdown (also of spec-kit, Kiro, OpenSpec and Backlog.md), and the JSON of Taskmaster, Ralph, " +
    "`gh issue list`, beads and `roost task export`";
  return new RoostError("bad_request", `This is ${name}, which roost cannot read as a plan. It reads ${known}`);
}

export function checkItemCount(count: number): void {
  if (count > PLAN_ITEMS_MAX) throw tooLarge(`A plan holds at most ${PLAN_ITEMS_MAX.toLocaleString("en")} tasks`);
}

/** Refuses an item that the board would refuse, while its line is still known. */
export function checkItem(item: PlanItem): void {
  const { line, title, labels = [], after = [], touches = [], accept = [], agent = "", model = "", result, reason } =
    item;
  const detail = wholeDetail(item);
  const tooLong = (text: string, max: number): boolean => text.length > max && [...text].length > max;
  if (title === "") throw lineError(line, "the task has no title");
  if (tooLong(title, TITLE_MAX)) {
    throw lineError(line, `the title is longer than ${TITLE_MAX} characters. Move the rest to the detail`, "limit");
  }
  if (after.length > IDS_MAX) throw lineError(line, `the task waits on more than ${IDS_MAX} others`, "limit");
  checkLabelCount(labels, line);
  if ([...labels, ...touches, agent, model].some((name) => tooLong(name, NAME_MAX))) {
    throw lineError(line, `a label, glob, agent or model is longer than ${NAME_MAX} characters`, "limit");
  }
  if (touches.length > TOUCHES_MAX) throw lineError(line, `there are more than ${TOUCHES_MAX} globs`, "limit");
  if (accept.length > CRITERIA_MAX || accept.some((criterion) => tooLong(criterion, TITLE_MAX))) {
    throw lineError(line, `a task has at most ${CRITERIA_MAX} criteria, of ${TITLE_MAX} characters each`, "limit");
  }
  if ([detail, result, reason].some((text) => text && Buffer.byteLength(text) > TEXT_MAX)) {
    throw lineError(line, `the text of ${quoted(title)} is larger than ${TEXT_MAX / 1024} KiB`, "limit");
  }
}

/** Gathers notices, one for each kind however often it occurs, so that a large file gives a short report. */
export class Notices {
  readonly #kinds = new Map<string, PlanNotice & { count: number }>();

  add(line: number, text: string, kind: string = text): void {
    const first = this.#kinds.get(kind);
    if (first) first.count++;
    else this.#kinds.set(kind, { line, text, count: 1 });
  }

  list(): PlanNotice[] {
    return [...this.#kinds.values()].map(({ line, text, count }) => ({
      line,
      text: count > 1 ? `${text} (and ${count - 1} more like it)` : text,
    }));
  }
}
