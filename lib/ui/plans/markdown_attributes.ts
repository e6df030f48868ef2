import { lineError } from "../../protocol/plan.ts";
import { checkLabelCount, keyword, quoted, readPriority, tidyLabels, tidyLine } from "./plan.ts";

/** What an item or a heading says about itself, as in `(after: Design; priority: 1)`. */
export interface Attributes {
  id?: string;
  priority?: number;
  labels?: string[];
  /** Each list of prerequisites as it was written. */
  after?: { line: number; text: string }[];
}

const KEY = "after|depends[ _-]on|blocked[ _-]by|priority|labels?|id";
const ATTRIBUTE = new RegExp(`^[*_]{0,2}(${KEY})[*_]{0,2} ?:(?:[*_]{1,2}(?= ))?(.*)$`, "i");
/** A code span, or a bracket that opens attributes. The space keeps `find(id: number)` in its title. */
const OPENING = new RegExp(`\`[^\`]*\`|(?<=^|[ )])\\((?= ?(?:${KEY}) ?:)`, "gi");
const SEPARATOR = new RegExp(`[;,] ?(?=(?:${KEY}) ?:)`, "i");

/** Takes `text` into `attributes` if it is a run of them, and says whether it was. */
export function readAttributes(text: string, line: number, attributes: Attributes): boolean {
  if (!ATTRIBUTE.test(text)) return false;
  for (const part of text.split(SEPARATOR)) {
    const [, key = "", written = ""] = ATTRIBUTE.exec(part) ?? [];
    const value = tidyLine(written);
    const kind = keyword(key);
    if (kind === "id") attributes.id = value;
    else if (kind === "priority") attributes.priority = readPriority(value, line);
    else if (kind.startsWith("label")) {
      attributes.labels = checkLabelCount(tidyLabels([...attributes.labels ?? [], ...value.split(",")]), line);
    } else (attributes.after ??= []).push({ line, text: value });
  }
  return true;
}

/** Takes the bracketed attributes in `text` into `attributes`, and returns the rest. */
export function takeAttributes(text: string, line: number, attributes: Attributes): string {
  if (!text.includes("(")) return text;
  let [rest, from] = ["", 0];
  for (const { 0: match, index } of text.matchAll(OPENING)) {
    if (match !== "(" || index < from) continue;
    const end = closingBracket(text, index);
    if (end < 0) throw lineError(line, `the bracket at ${quoted(text.slice(index))} is not closed on its line`);
    readAttributes(text.slice(index + 1, end).trim(), line, attributes);
    rest += text.slice(from, index).trimEnd();
    from = end + 1;
  }
  return (rest + text.slice(from)).trim();
}

function closingBracket(text: string, start: number): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    if (text[at] === "(") depth++;
    else if (text[at] === ")" && --depth === 0) return at;
  }
  return -1;
}
