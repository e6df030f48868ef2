import { RoostError } from "../../protocol/errors.ts";
import { readRecords } from "./json_records.ts";
import { checkItem, type Plan } from "./plan.ts";
import { readBeads } from "./read_beads.ts";
import { readMarkdown } from "./read_markdown.ts";
import { readTasksJson } from "./read_tasks_json.ts";

/** An object, or a list that starts with one, after any comments. No Markdown plan starts like that. */
const STARTS_AS_JSON = /^\s*(?:\/\/.*\s+){0,100}(?:\{\s*(?:["'}\/]|$)|\[\s*(?:\{|\]\s*$))/;
const [LF, CR] = [10, 13];
const FENCED_JSON = /^\s*```json\w*\s*\n[^]*\n```\s*$/;

/** Reads a plan in any of the three formats, told apart by content. A refusal names the line where there is one. */
export function readPlan(bytes: Uint8Array, fileName = ""): Plan {
  const text = decode(withLineFeeds(bytes));
  if (!/\S/.test(text)) throw new RoostError("bad_request", "The file is empty");
  const plan = STARTS_AS_JSON.test(text) || /\.(nd)?jsonl?$/i.test(fileName) && !/^\s*[#*-]/.test(text)
    ? readJson(FENCED_JSON.test(text) ? text.replace(/^```.*$/gm, "") : text)
    : readMarkdown(text);
  plan.items.forEach(checkItem);
  plan.notices.sort((a, b) => a.line - b.line);
  return plan;
}

function readJson(text: string): Plan {
  const { records, envelope } = readRecords(text);
  const isBeads = !envelope &&
    records.some((record) =>
      record.has("status") || record.has("_type") || record.has("issue_type") || record.has("dependencies")
    );
  return isBeads ? readBeads(records) : readTasksJson(records, envelope);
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

function decode(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.slice(0, 2).includes("\0")) return text;
  } catch { /* Refused below. */ }
  throw new RoostError("bad_request", "The file is not UTF-8 text. Save it with the encoding UTF-8");
}
