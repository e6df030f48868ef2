import { lineError } from "../../../protocol/plan.ts";
import type { TaskTerms } from "../../../protocol/shapes.ts";
import { checkLabelCount, keyword, priorityOf, quoted, readPriority, tidyLabels, tidyLine } from "../plan.ts";

/** What an item or a heading says about itself, as in `(after: Design; priority: 1)`. */
export interface Attributes extends TaskTerms {
  id?: string;
  priority?: number;
  labels?: string[];
  after?: Mention[];
}

/** A list of prerequisites as it was written. */
export interface Mention {
  line: number;
  text: string;
  /** It is written as roost's docs show, so what names nothing is a mistake, and not prose. */
  isStrict: boolean;
}

const KEY = "after|depends[ _-]on|blocked[ _-]by|priority|labels?|id";
/** "**Model**: User" is prose, and would leave the task to an agent that does not exist. These count only in lower case. */
const TERM = "accept|touches|agent|model";
const LOOSE_KEY =
  "dependenc(?:y|ies)|depends|deps|prerequisites?|requires|depende de|dependencias|(?:依赖|依賴|依存)(?:关系|関係)?|의존성";
const ATTRIBUTE = new RegExp(`^[*_]{0,2}(${KEY}|${TERM}|${LOOSE_KEY})[*_]{0,2} ?[:：](?:[*_]{1,2}(?= ))?(.*)$`, "i");
const OWN_STYLE = new RegExp(`^(?:${KEY}|${TERM}) ?:`);
const IS_TERM = new RegExp(`^(?:${TERM})$`);
const IS_LOOSE = new RegExp(`^(?:${LOOSE_KEY})$`);
/** A code span, or a bracket that opens attributes. The space keeps `find(id: number)` in its title. */
const OPENING = new RegExp(`\`[^\`]*\`|(?<=^|[ )])\\((?= ?(${KEY}|${TERM}) ?:)`, "gi");
const SEPARATOR = new RegExp(`[;,] ?(?=(?:${KEY}|${TERM}) ?:)`, "i");
/** A comma between globs, and not one inside braces. */
const GLOB_COMMA = /,(?![^{}]{0,200}\})/;
const PARTS_MAX = 1000;

export function isAttributeLine(text: string): boolean {
  const key = ATTRIBUTE.exec(text)?.[1]?.toLowerCase();
  return key !== undefined && (!IS_TERM.test(key) || OWN_STYLE.test(text));
}

/**
 * Takes `text` into `attributes` if it is a run of them.
 *
 * @param mayBeOwn False where the text is more likely to describe a data model than the task.
 * @returns Whether it was in roost's own style, and so needs no place in the detail.
 */
export function readAttributes(text: string, line: number, attributes: Attributes, mayBeOwn: boolean): boolean {
  if (!isAttributeLine(text)) return false;
  const isOwn = mayBeOwn && OWN_STYLE.test(text);
  // A criterion is free text, so it runs to the end.
  const [head = "", criterion] = text.split(/(?:^|[;,] ?)accept ?:(.*)/, 2);
  if (isOwn && criterion?.trim()) (attributes.accept ??= []).push(tidyLine(criterion));
  for (const part of head.split(SEPARATOR, PARTS_MAX)) {
    const [, key, written = ""] = ATTRIBUTE.exec(part) ?? [];
    if (!key) continue;
    const value = tidyLine(written);
    const kind = keyword(key);
    if (kind === "id") attributes.id = mayBeOwn ? value : attributes.id;
    else if (kind === "priority") attributes.priority = isOwn ? readPriority(value, line) : priorityOf(value);
    else if (kind.startsWith("label")) {
      const labels = mayBeOwn ? value.split(",", PARTS_MAX) : [];
      attributes.labels = checkLabelCount(tidyLabels([...attributes.labels ?? [], ...labels]), line);
    } else if (!IS_TERM.test(kind)) {
      (attributes.after ??= []).push({ line, text: value, isStrict: isOwn && !IS_LOOSE.test(kind) });
    } else if (isOwn && kind === "touches") {
      const globs = value.replaceAll("`", "").split(GLOB_COMMA, PARTS_MAX);
      attributes.touches = tidyLabels([...attributes.touches ?? [], ...globs]);
    } else if (isOwn && (kind === "agent" || kind === "model")) attributes[kind] = value;
  }
  return isOwn;
}

/** A title without its bracketed attributes, and what each of those brackets holds. */
export function splitAttributes(text: string): { title: string; brackets: string[]; unclosed?: string } {
  const brackets: string[] = [];
  if (!text.includes("(")) return { title: text, brackets };
  let [rest, from] = ["", 0];
  for (const { 0: match, 1: key, index } of text.matchAll(OPENING)) {
    if (match !== "(" || index < from || !isAttributeLine(`${key}:`)) continue;
    const end = closingBracket(text, index);
    if (end < 0) return { title: (rest + text.slice(from)).trim(), brackets, unclosed: text.slice(index) };
    brackets.push(text.slice(index + 1, end).trim());
    rest += text.slice(from, index).trimEnd();
    from = end + 1;
  }
  return { title: (rest + text.slice(from)).trim(), brackets };
}

/** Takes the bracketed attributes in `text` into `attributes`, and returns the rest. */
export function takeAttributes(text: string, line: number, attributes: Attributes, isOwnFormat: boolean): string {
  const { title, brackets, unclosed } = splitAttributes(text);
  if (unclosed && isOwnFormat) throw lineError(line, `the bracket at ${quoted(unclosed)} is not closed on its line`);
  // In another tool's plan, "(id: string, name: string)" lists fields.
  const isProse = (bracket: string): boolean =>
    !isOwnFormat && /^(?:id|labels?|model|agent|accept)\b/i.test(bracket) && /, ?\w+ ?:|: ?\w+ \w|["'`]/.test(bracket);
  if (brackets.some(isProse)) return text;
  for (const bracket of brackets) readAttributes(bracket, line, attributes, true);
  return title;
}

function closingBracket(text: string, start: number): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    if (text[at] === "(") depth++;
    else if (text[at] === ")" && --depth === 0) return at;
  }
  return -1;
}
