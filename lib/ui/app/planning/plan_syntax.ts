/** The lines that mean something in a proposed plan's Markdown, and how prose is kept from looking like them. */
import { plainText } from "../../../protocol/text.ts";

export const HEADING = /^ {0,3}##(?!#)\s*(.*)$/;
export const COMMENT = /^ {0,3}<!--/;
/** Prerequisites in a title, as a plan file has them, with the backslashes that would make them text. */
export const IN_TITLE = /(\\*)\(after:([^()]*)\)/g;
const FENCE = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)/;
const NAMES = "id|after|depends on|blocked by|touches|accept|acceptance(?: criteria)?";
const LISTED = new RegExp(`^ {0,3}[-*+]\\s+(?:\\*\\*)?(${NAMES})(?:\\*\\*)?\\s*:(?:\\*\\*(?= |$))?(.*)$`, "i");
/** Without a bullet only lower case counts, since "Accept: text/csv" is prose. */
const BARE = new RegExp(`^(${NAMES}):(.*)$`);

export interface Attribute {
  name: "id" | "after" | "touches" | "accept";
  value: string;
}

export function attributeIn(line: string): Attribute | undefined {
  const [, written, value] = LISTED.exec(line) ?? BARE.exec(line) ?? [];
  if (!written) return undefined;
  const name = written.toLowerCase().replace(/^(?:depends|blocked).*/, "after").replace(/^accept.*/, "accept");
  return { name: name as Attribute["name"], value: value!.trim() };
}

/** The position of the line that closes the code fence at `start`: -1 if none does, and undefined if it opens none. */
export function fenceEnd(lines: string[], start: number): number | undefined {
  const mark = FENCE.exec(lines[start]!)?.[1];
  if (!mark) return undefined;
  for (let at = start + 1; at < lines.length; at++) {
    const [, closing, info] = FENCE.exec(lines[at]!) ?? [];
    if (closing?.startsWith(mark) && !info!.trim()) return at;
  }
  return -1;
}

function isStructure(line: string): boolean {
  const bare = line.replace(/^\\+/, "");
  return [HEADING, COMMENT, FENCE].some((pattern) => pattern.test(bare)) || attributeIn(bare) !== undefined;
}

/** A backslash keeps a line of prose from being read as anything else. Code in a fence needs none. */
export function escaped(text: string): string {
  let codeEnd = -1;
  return plainText(text).split("\n").map((line, at, lines) => {
    if (at > codeEnd) codeEnd = fenceEnd(lines, at) ?? -1;
    return at > codeEnd && isStructure(line) ? `\\${line}` : line;
  }).join("\n");
}

export function unescaped(line: string): string {
  return isStructure(line) ? line.slice(1) : line;
}
