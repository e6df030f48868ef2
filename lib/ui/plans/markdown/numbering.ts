import { folded, PHASE_WORDS, STEP_WORDS } from "../../../protocol/plan_names.ts";
import type { Entry } from "./outline.ts";

/** How an item or a heading is numbered. */
export interface Numbering {
  /** `phase`: "Phase 2". `step`: "Task 3". `id`: "T001" or "US-4". `outline`: "1.2", or the number of a list. `series`: "F2" after "F1". */
  kind: "phase" | "step" | "id" | "outline" | "series";
  /** The word or the id's letters before the number; "" for an outline number. */
  word: string;
  /** Without leading zeros. */
  number: string;
}

export const NUMBER = String.raw`\d{1,6}(?:\.\d{1,4}){0,5}[a-z]?`;
const END = String.raw`(?![a-z\d]|\.\d)`;
const NAMED_NUMBER = String
  .raw`${NUMBER}|(?<= )(?:[ivx]{2,4}|[a-z]\d{0,2}(?:\.\d+)?|one|two|three|four|five|six)(?= ?[:.(-]|$)`;
const PHASE = new RegExp(
  `^(${PHASE_WORDS}) ?(${NAMED_NUMBER})${END}|^(?:final|last) (phase)|^第?([一二三四五六七八九十\\d]+) ?(?:阶段|階段|단계)`,
);
/** What may stand before a phase in its heading: the number of its chapter, or "Current sprint:". */
const BEFORE_PHASE = /^(?:[一二三四五六七八九十]+、 ?|current \w+: |\d+(?:\.\d+)*\.? (?=\S+ \d+ ?[:：–—-]))/;
const STEP = new RegExp(`^(${STEP_WORDS}) ?#?(${NAMED_NUMBER})${END}(.*)`);
const ID = new RegExp(`^(t(?=-?\\d)|[a-z]{2,10}(?=-\\d))-?(${NUMBER})${END}`);
const OUTLINE = new RegExp(`^(${NUMBER})(?:[.):、](?!\\d)|(?<=\\.\\d+[a-z]?) )`);
/** "07-02:" is the second step of the seventh phase. */
const PADDED_PAIR = /^\d\d(?:\.\d)?-\d\d(?=: |-plan\b)/;
/** Words that name the same kind of step as T does. */
const TASK_WORDS = new Set(["t", "task"]);

/** The start of a title, folded and without emphasis, brackets or emoji before it. */
export function openingOf(text: string): string {
  return folded(text.slice(0, 200)).replace(/[*`~]/g, "").replace(/^(?:\[p\]|[^\p{L}\d])+/u, "");
}

export function withoutZeros(number: string): string {
  return number.replace(/(?<![\d])0+(?=\d)/g, "");
}

export function numberingOf(
  { text, isHeading, number: listed }: Pick<Entry, "text" | "isHeading" | "number">,
): Numbering | undefined {
  const opening = openingOf(text);
  const as = (kind: Numbering["kind"], word: string, number: string): Numbering => ({
    kind,
    word,
    number: withoutZeros(number),
  });
  const phase = PHASE.exec(isHeading ? opening.replace(BEFORE_PHASE, "") : opening);
  // "- Day 3" and "- Task 3" are mere titles, unless the number labels what follows.
  const isLabel = (rest: string): boolean => isHeading || /^(?:[.:)]| [-(])/.test(rest);
  if (phase && isLabel(opening.slice(phase[0].length))) {
    return as("phase", phase[1] ?? "phase", phase[2] ?? phase[4] ?? "n");
  }
  const named = isHeading ? /^\W*Phase ([A-Z\d][A-Z\d-]{1,9}):/.exec(text) : null;
  if (named) return as("phase", "phase", folded(named[1]!));
  const milestone = /^m(\d{1,3})(?:[.:](?!\d)| [-(])/.exec(opening);
  if (milestone) return as("phase", "milestone", milestone[1]!);
  const step = STEP.exec(opening);
  if (step && isLabel(step[3]!)) return as("step", step[1]!, step[2]!);
  const id = ID.exec(opening);
  if (id) return as("id", id[1]!, id[2]!);
  const number = OUTLINE.exec(opening)?.[1] ?? PADDED_PAIR.exec(opening)?.[0].replace("-", ".") ?? listed;
  return number === undefined ? undefined : as("outline", "", number);
}

/** What is the same wherever a plan names one phase or task. */
export function keyOf(numbering: Numbering | undefined): string {
  return `${numbering?.word} ${numbering?.number}`;
}

/** Whether the number is that of a task in a series, such as T001, and not of a ticket or a requirement. */
export function isTaskId(numbering: Numbering | undefined): boolean {
  return numbering?.kind === "id" && TASK_WORDS.has(numbering.word);
}
