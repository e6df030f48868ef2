import { RoostError } from "../../protocol/errors.ts";
import { readJson } from "./json/read_json.ts";
import { readMarkdown } from "./markdown/read_markdown.ts";
import { checkItem, type Plan, type ReadOptions, unknownFormat } from "./plan.ts";
import { isBacklogTask, readBacklog } from "./read_backlog.ts";

const [LF, CR] = [10, 13];
/** An object, or a list that starts with one, after any comments. No Markdown plan starts like that. */
const STARTS_AS_JSON = /^\s*(?:\/\/.*\s+){0,100}(?:\{\s*(?:["'}\/]|$)|\[\s*(?:\{|\]\s*$))/;
const FENCED_JSON = /^\s*```json\w*\s*\n[^]*\n```\s*$/;
/** Formats that could pass for Markdown, and would be half read: each with its file endings, and how it starts. */
const OTHER_FORMATS: [string, RegExp, RegExp?][] = [
  [
    "YAML",
    /\.ya?ml$/i,
    /^(?:#.*\n|\n)*(?:(?:[\w-]+:.*\n+)*[\w-]+: *\n+)? *- (?:id|title|name|task): .*\n +(?!after|labels?|priority|id|accept|touches|agent|model)[a-z_]+:/,
  ],
  ["Org mode", /\.org$/i, /^#\+[a-z]+:|^\*+ (?:TODO|DONE) .*\n(?:.*\n)*?\*\*+ /i],
  ["TOML", /\.toml$/i, /^(?:#.*\n|\n)*\[\[\w+\]\]\n/],
  ["CSV", /\.[ct]sv$/i],
  ["XML or HTML", /\.(?:xml|html?|opml)$/i, /^\s*<(?:\?xml|!doctype|html)/i],
  ["reStructuredText or AsciiDoc", /\.(?:rst|adoc)$/i],
];
const START_CHARS = 2000;

/** Reads a plan in any of the formats, told apart by content. A refusal names the line where there is one. */
export function readPlan(bytes: Uint8Array, options: ReadOptions = {}): Plan {
  const text = decode(bytes);
  const { path = "" } = options;
  if (!/\S/.test(text)) throw new RoostError("bad_request", "The file is empty");
  if (STARTS_AS_JSON.test(text) || /\.(nd)?jsonl?$/i.test(path) && !/^\s*[#*-]/.test(text) || FENCED_JSON.test(text)) {
    return checked(readJson(FENCED_JSON.test(text) ? text.replace(/^```.*$/gm, "") : text, options));
  }
  if (isBacklogTask(text)) return checked(readBacklog([{ text, path: options.path }]));
  const start = text.slice(0, START_CHARS);
  const other = OTHER_FORMATS.find(([, ending, opening]) => ending.test(path) || opening?.test(start));
  if (other) throw unknownFormat(other[0]);
  return checked(readMarkdown(withoutWrapping(text), options));
}

/** An agent may save its whole answer with the fence around it. The lines keep their numbers. */
function withoutWrapping(text: string): string {
  const opening = /^\s{0,100}```(?:markdown|md) *(?=\n)/.exec(text)?.[0];
  const inner = opening && text.slice(opening.length).trimEnd();
  return inner && inner.indexOf("\n```") === inner.length - 4 ? opening.replace(/.+/g, "") + inner.slice(0, -3) : text;
}

/** Refuses a plan with an item that the board would refuse. */
export function checked(plan: Plan): Plan {
  plan.items.forEach(checkItem);
  plan.notices.sort((a, b) => a.line - b.line);
  return plan;
}

/** The text of a file, with LF for each line end. */
export function decode(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(withLineFeeds(asUtf8(bytes)));
    if (!text.slice(0, 2).includes("\0")) return text;
  } catch { /* Refused below. */ }
  throw new RoostError("bad_request", "The file is not UTF-8 text. Save it with the encoding UTF-8");
}

/** Windows PowerShell's `>` writes UTF-16, with a mark of its byte order. */
function asUtf8(bytes: Uint8Array): Uint8Array {
  const mark = bytes.subarray(0, 2).join();
  const encoding = mark === "255,254" ? "utf-16le" : mark === "254,255" && "utf-16be";
  return encoding ? new TextEncoder().encode(new TextDecoder(encoding, { fatal: true }).decode(bytes)) : bytes;
}

/** Turns CRLF and CR into LF. `String.replace` takes gigabytes for a file that holds millions of them. */
function withLineFeeds(bytes: Uint8Array): Uint8Array {
  if (!bytes.includes(CR)) return bytes;
  const result = new Uint8Array(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] !== CR) result[length++] = bytes[at]!;
    else if (bytes[at + 1] !== LF) result[length++] = LF;
  }
  return result.subarray(0, length);
}
