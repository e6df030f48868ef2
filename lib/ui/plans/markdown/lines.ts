import MarkdownIt from "markdown-it";
import { lineError } from "../../../protocol/plan.ts";
import { tooLarge } from "../plan.ts";

/** One line of a Markdown file. */
export interface Line {
  number: number;
  /** `literal`: code, a quote or a comment, in which nothing is a task. `rule` carries no text. */
  kind: "blank" | "item" | "heading" | "text" | "literal" | "rule";
  /** In columns, with tab stops every four. */
  indent: number;
  /** The line without its indentation. */
  text: string;
  /** An item's bullet or number, with the space after it. */
  marker?: string;
  /** A heading's level and words. */
  heading?: { level: number; text: string };
  /** A literal line that goes on with the block above it, however it is indented. */
  continues?: boolean;
  /** For an item that was made of a table's row: its other cells. */
  cells?: Line[];
}

/** A bullet or number; or, as people also type them, a box with no bullet, no space or "7.1." before it. */
const MARKER =
  /^(?:[-*+•◦▪‣–]|\d{1,9}[.)])(?:[ \t]+|$|(?=\[[ xX]\]))|^(?=\[[ xX~-]\][ \t]|\[\W\] T?\d|[☐☑☒]|\d{1,4}\.[\d.]{1,8} \[[ xX]\] )/;
const RULE = /^([-*_])(?:[ \t]*\1){2,}$/;
const FENCE = /^(`{3,}(?!.*`)|~{3,})(.*)/;
const BARE_HEADING = /^(?:phase|step|task) \d[\d.]{0,10}(?::| [-–—]) .{1,100}$/i;
const FRONT_MATTER = /^\s*---[ \t]*\n[\w-]+:[^]*?\n---[ \t]*(?=\n|$)/;

const CHARS_MAX = 16 * 2 ** 20;
const LINES_MAX = 100_000;
/** Reading this many takes up to 400 MB. */
const ENTRIES_MAX = 50_000;

/** Refuses a file whose lines would take too much memory, before any of them is looked at. */
export function checkMarkdownSize(text: string): void {
  if (text.length > CHARS_MAX) throw tooLarge(`A Markdown plan holds at most ${CHARS_MAX / 2 ** 20} MiB`);
  for (let at = text.indexOf("\n"), lines = 1; at >= 0; at = text.indexOf("\n", at + 1)) {
    if (lines++ > LINES_MAX) throw tooLarge(`A Markdown plan holds at most ${LINES_MAX.toLocaleString("en")} lines`);
  }
}

export function checkEntryCount(count: number): void {
  if (count <= ENTRIES_MAX) return;
  throw tooLarge(`A Markdown plan holds at most ${ENTRIES_MAX.toLocaleString("en")} list items and headings`);
}

const parser = new MarkdownIt("commonmark").disable(["list", "code", "reference", "inline", "text_join"]);

/**
 * Tells what each line is. markdown-it finds the headings, code, quotes and comments, but sees the file flattened:
 * CommonMark would misread lists indented as people type them, and its parser recurses once for each level.
 */
export function classifyLines(source: string, isLenient: boolean): Line[] {
  const body = source.replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, ""));
  const lines = body.replace(/(?<=^ {0,8})⎿/gm, " ").split("\n").map(toLine);
  joinTickedLines(lines);
  checkEntryCount(lines.filter(({ kind, text }) => kind === "item" || text.startsWith("#")).length);
  const tokens = parser.parse(flatten(lines), {});
  tokens.forEach(({ type, map, level, tag, content }, index) => {
    if (!map || level > 0 || type === "paragraph_open") return;
    const block = lines.slice(map[0], map[1]);
    const first = block[0]!;
    if (type === "hr") {
      if (first.marker === undefined) first.kind = "rule";
    } else if (type === "heading_open") {
      for (const line of block) Object.assign(line, { kind: "literal", continues: line !== first });
      first.kind = "heading";
      first.heading = { level: Number(tag[1]), text: tokens[index + 1]!.content };
    } else {
      // Either would swallow the rest of the plan.
      if (!isLenient && type === "fence" && content.split("\n").length >= block.length) {
        throw lineError(first.number, "this code fence is never closed");
      }
      if (!isLenient && type === "html_block" && !content.includes("-->")) {
        throw lineError(first.number, "this comment is never closed");
      }
      for (const line of block) Object.assign(line, { kind: "literal", continues: line !== first });
    }
  });
  findBareTasks(lines);
  findBareHeadings(lines);
  return lines;
}

/** The text of some lines, moved to the left margin, without the blank lines and rules around it. */
export function textOf(lines: Line[]): string {
  const hasText = ({ kind }: Line): boolean => kind !== "blank" && kind !== "rule";
  const kept = lines.slice(lines.findIndex(hasText), lines.findLastIndex(hasText) + 1)
    .filter(({ kind }, at, all) => kind !== "blank" || all[at - 1]?.kind !== "blank");
  const margin = kept.reduce((least, { text, indent }) => text ? Math.min(least, indent) : least, Infinity);
  return kept.map(({ text, indent }) => text && " ".repeat(indent - margin) + text).join("\n");
}

/** A plan without boxes may also do without bullets, and start each task's line with its id. */
function findBareTasks(lines: Line[]): void {
  const bare = lines.filter(({ kind, indent, text }) =>
    kind === "text" && indent === 0 && /^\**T\d{2,4}[a-z]?[*:.]* /.test(text)
  );
  if (bare.length < 3 || lines.some(({ kind, text }) => kind === "item" && /^\S* ?\[[ xX]\] \W*T\d/.test(text))) return;
  for (const line of bare) Object.assign(line, { kind: "item", marker: "" });
}

/** Text that was copied from a word processor has lost the marks of its headings, such as "Step 2: Walls". */
function findBareHeadings(lines: Line[]): void {
  if (lines.some(({ heading }) => heading)) return;
  const bare = lines.filter(({ kind, indent, text }) => kind === "text" && indent === 0 && BARE_HEADING.test(text));
  checkEntryCount(bare.length);
  for (const line of bare.length > 2 ? bare : []) {
    Object.assign(line, { kind: "heading", heading: { level: /^phase/i.test(line.text) ? 2 : 3, text: line.text } });
  }
}

/** In a list that was pasted from an agent's terminal, a line that starts with ✅ is an item like those with ☐ beside it. */
function joinTickedLines(lines: Line[]): void {
  for (const run of [lines, lines.toReversed()]) {
    run.forEach((line, at) => {
      if (line.text.startsWith("✅") && run[at - 1]?.marker === "") Object.assign(line, { kind: "item", marker: "" });
    });
  }
}

function toLine(raw: string, index: number): Line {
  const text = raw.trim();
  let indent = 0;
  for (let at = 0, end = raw.length - raw.trimStart().length; at < end; at++) {
    indent += raw[at] === "\t" ? 4 - indent % 4 : 1;
  }
  const marker = RULE.test(text) ? undefined : MARKER.exec(text)?.[0];
  return {
    number: index + 1,
    kind: text === "" ? "blank" : marker === undefined ? "text" : "item",
    indent,
    text,
    marker,
  };
}

/** An item becomes a rule, which like an item ends a paragraph. HTML becomes text, since it may wrap a list. */
function flatten(lines: Line[], mayNest: boolean = true): string {
  let inComment = false;
  let fence: { mark: string; indent: number; isMarkdown: boolean; inner: number } | undefined;
  const flat = lines.map(({ text, marker, indent }) => {
    const [, mark, info] = !inComment && FENCE.exec(text) || [];
    if (fence) {
      // Without its indentation, a fence that is quoted inside another would close it.
      if (!mark?.startsWith(fence.mark) || indent >= fence.indent + 4) return "code\n";
      // People quote Markdown that has fences of its own without making the outer one longer.
      if (info && fence.isMarkdown && mayNest) fence.inner++;
      if (info || fence.inner-- > 0) return "code\n";
      fence = undefined;
    } else if (mark) fence = { mark, indent, isMarkdown: /^ ?(?:md|markdown)$/.test(info!), inner: 0 };
    const isComment = inComment || text.startsWith("<!--");
    inComment = isComment && !text.includes("-->");
    if (isComment) return `${text}\n`;
    if (marker !== undefined) return "***\n";
    if (text.startsWith(">")) return "> quote\n";
    return text.startsWith("<") ? `html ${text}\n` : `${text}\n`;
  });
  return fence && mayNest ? flatten(lines, false) : flat.join("");
}
