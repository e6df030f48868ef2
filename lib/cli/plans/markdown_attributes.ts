import { keyword, readPriority, tidyLabels, tidyLine } from "./plan.ts";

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
      attributes.labels = tidyLabels([...attributes.labels ?? [], ...value.split(",")]);
    } else (attributes.after ??= []).push({ line, text: value });
  }
  return true;
}

/** Takes the bracketed attributes at the end of `text` into `attributes`, and returns what stands before them. */
export function takeAttributes(text: string, line: number, attributes: Attributes): string {
  let rest = text;
  for (;;) {
    const end = rest.endsWith(").") ? rest.length - 2 : rest.length - 1;
    const start = openingBracket(rest, end);
    if (start < 0 || !readAttributes(rest.slice(start + 1, end).trim(), line, attributes)) return rest;
    rest = rest.slice(0, start).trimEnd();
  }
}

function openingBracket(text: string, end: number): number {
  if (text[end] !== ")") return -1;
  for (let at = end, depth = 0; at >= 0; at--) {
    if (text[at] === ")") depth++;
    else if (text[at] === "(" && --depth === 0) return at;
  }
  return -1;
}
