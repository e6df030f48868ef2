// deno-lint-ignore-file no-control-regex
import { parse, type ParseError, printParseErrorCode, visit } from "jsonc-parser";
import { lineError } from "../../../protocol/plan.ts";
import { checkItemCount, quoted, tooLarge } from "../plan.ts";
import { noteLine } from "./record.ts";

const DEPTH_MAX = 200;
/** Commas and brackets in one file, which bound the memory that parsing takes. An exported task has about 22. */
const PARTS_MAX = 4_000_000;

/** One top-level value of the file. */
interface Span {
  start: number;
  end: number;
  line: number;
  /** The line on which each of its objects starts, in the order of the file. */
  objectLines: number[];
}

/** A top-level value, with the line that it starts on. */
export interface JsonValue {
  value: unknown;
  line: number;
}

/** The values of a file that holds one, or one a line. Comments and trailing commas are let through, as hand edits leave them. */
export function parseJson(text: string): JsonValue[] {
  return findSpans(text).map((span) => {
    const value = parseSpan(text, span);
    const { objectLines, line } = span;
    if (objectLines.at(-1) !== line) noteLines(value, objectLines.values());
    return { value, line };
  });
}

function noteLines(value: unknown, lines: Iterator<number, undefined>): void {
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) noteLine(value, lines.next().value);
  for (const inner of Object.values(value)) noteLines(inner, lines);
}

/** `JSON.parse` is fast but keeps no positions, so one pass over the brackets finds them. */
function findSpans(text: string): Span[] {
  const spans: Span[] = [];
  let [line, depth, parts] = [1, 0, 0];
  let span: Span | undefined;
  for (let at = 0; at < text.length; at++) {
    const char = text[at]!;
    // An object costs as much memory as several plain values.
    if (char === "," || char === "[" || char === "{") parts += char === "," ? 1 : 3;
    if (parts > PARTS_MAX) throw tooLarge("The JSON holds too many values for one plan");
    if (char === "\n") line++;
    else if (char === " ") continue;
    else if (char === "/" && text[at + 1] === "/") at = endOf(text, "\n", at) - 1;
    else if (char === "/" && text[at + 1] === "*") {
      for (const end = endOf(text, "*/", at + 2); at <= end; at++) if (text[at] === "\n") line++;
    } else if (char === "{" || char === "[") {
      if (depth === 0) spans.push(span = { start: at, end: text.length, line, objectLines: [] });
      if (char === "{") span!.objectLines.push(line);
      checkItemCount(spans.length);
      if (++depth > DEPTH_MAX) throw syntaxError(text, span!, at) ?? lineError(line, "the JSON is nested too deeply");
    } else if (depth === 0) {
      if (/[^\s,\x1a]/.test(char)) {
        throw (span && syntaxError(text, span)) ??
          lineError(line, `expected a JSON object, but found ${quoted(text.slice(at, endOf(text, "\n", at)))}`);
      }
    } else if (char === "}" || char === "]") {
      if (--depth === 0) span!.end = at + 1;
    } else if (char === '"') {
      for (at++; at < text.length && text[at] !== '"' && text[at] !== "\n"; at++) if (text[at] === "\\") at++;
      if (text[at] !== '"') throw syntaxError(text, span!, at + 1) ?? lineError(line, "a quote is never closed");
    }
  }
  return spans;
}

function endOf(text: string, mark: string, from: number): number {
  const at = text.indexOf(mark, from);
  return at < 0 ? text.length : at;
}

function parseSpan(text: string, span: Span): unknown {
  const source = text.slice(span.start, span.end);
  try {
    return JSON.parse(source);
  } catch {
    const error = syntaxError(text, span);
    if (error) throw error;
    return parse(source, [], { allowTrailingComma: true });
  }
}

/** Stops at the first, since the parser would go on to find one in every character of a broken file. */
function firstError(source: string): ParseError | undefined {
  let first: ParseError | undefined;
  const onError = (error: ParseError["error"], offset: number, length: number): never => {
    throw first = { error, offset, length };
  };
  try {
    visit(source, { onError }, { allowTrailingComma: true });
  } catch (error) {
    if (error !== first) throw error;
  }
  return first;
}

/** The first syntax error of `span` before `end`, if there is one. */
function syntaxError(text: string, span: Span, end = span.end): Error | undefined {
  const source = text.slice(span.start, end).trimEnd();
  const first = firstError(source);
  if (!first) return undefined;
  const { error, offset } = first;
  const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  const rest = source.slice(offset, endOf(source, "\n", offset));
  let breaks = 0;
  for (let at = 0; at < offset; at++) if (source[at] === "\n") breaks++;
  // An object that is cut short shows only at the start of the next one, but the fault is in the line before.
  const isCutShort = breaks === 1 && source[offset - 1] === "\n" && /^\{ *"/.test(source);
  if (isCutShort) return lineError(span.line, "this is not valid JSON: the object is cut short");
  return lineError(
    span.line + breaks,
    `this is not valid JSON: ${cause} ${rest ? `at ${quoted(rest)}` : "at the end. Is the file cut short?"}`,
  );
}
