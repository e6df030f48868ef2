import { lineError, type PlanState } from "../../protocol/plan.ts";
import { type Attributes, readAttributes, takeAttributes } from "./markdown_attributes.ts";
import type { Line } from "./markdown_lines.ts";
import { type Notices, quoted, tidyLine } from "./plan.ts";

/** A list item, or a heading with the items below it. */
export interface Entry extends Attributes {
  line: number;
  title: string;
  isHeading: boolean;
  /** An item's indentation, or a heading's level. */
  depth: number;
  /** The column at which an item's text starts. */
  column: number;
  parent?: Entry;
  children: Entry[];
  /** What its box says, if it has one. */
  state?: PlanState;
  body: Line[];
}

const BOX = /^(?:\[ {0,2}([^\]\s]?)\ufe0f? {0,2}\](?![(\[])|([☐☑☒✅])\ufe0f?) */u;
const MARKS: [RegExp, PlanState][] = [[/^[x✓✔☑☒✅]$/iu, "done"], [/^-$/, "dropped"], [/^☐?$/, "open"]];
const STRUCK_OUT = /^~~([^~]+)~~$/;
/** Columns past an item's text at which Markdown sees code. */
const CODE_INDENT = 4;
/** How far above an "After:" its "Before:" may be. */
const CONTRAST_LINES = 20;
const LIKE_A_PREREQUISITE = /\((?:after|depends on|blocked by) [^()]{0,500}\)|\b(?:after|depends on|blocked by):.*/i;

/** Nests the headings and items of a file, and gives each item the text under it. Parents come before children. */
export function outline(lines: Line[], notices: Notices): Entry[] {
  const entries: Entry[] = [];
  const headings: Entry[] = [];
  /** The item on the last item line, and those that it is nested in. */
  const open: Entry[] = [];
  const margin = lines.reduce((least, line) => line.kind === "item" ? Math.min(least, line.indent) : least, Infinity);
  let previous: Line | undefined;
  /** The item that the last line belonged to. */
  let owner = undefined as Entry | undefined;
  let inCode = false;

  function add(line: Line, text: string, depth: number, parent: Entry | undefined): Entry {
    const column = line.indent + (line.marker?.length ?? 0);
    const isHeading = line.kind === "heading";
    const entry: Entry = { line: line.number, title: "", isHeading, depth, column, parent, children: [], body: [] };
    entry.title = takeAttributes(tidyLine(text), line.number, entry);
    const [hint] = LIKE_A_PREREQUISITE.exec(entry.title) ?? [];
    if (hint) {
      notices.add(line.number, `${quoted(hint)} is only text. For a prerequisite, write "(after: TITLE)"`, "hint");
    }
    parent?.children.push(entry);
    entries.push(entry);
    return entry;
  }

  function addItem(line: Line, parent: Entry | undefined): void {
    const text = line.text.slice(line.marker!.length);
    closeBelow(parent);
    owner = parent;
    if (parent && readAttributes(text, line.number, parent)) return;
    const box = BOX.exec(text);
    const mark = box?.[1] ?? box?.[2] ?? "";
    // "[1] Read the paper" starts with a reference, not with a box.
    const hasBox = box !== null && (!/\w/.test(mark) || /x/i.test(mark));
    owner = add(line, hasBox ? text.slice(box[0].length) : text, line.indent, parent ?? headings.at(-1));
    open.push(owner);
    if (hasBox) owner.state = MARKS.find(([marks]) => marks.test(mark))?.[1];
    if (hasBox && !owner.state) notices.add(line.number, `The box ${quoted(`[${mark}]`)} counts as not ticked`);
    if (hasBox) owner.state ??= "open";
    const struck = STRUCK_OUT.exec(owner.title);
    if (struck) Object.assign(owner, { title: struck[1]!.trim(), state: owner.state === "done" ? "done" : "dropped" });
  }

  function addText(line: Line, holder: Entry | undefined): void {
    const isPlain = line.kind === "text" && !inCode;
    const followsOn = line.kind === "text" && previous?.kind !== "blank" && previous?.kind !== "literal";
    owner = line.continues ? owner : holder ?? (followsOn ? owner : undefined);
    closeBelow(owner);
    const subject = owner ?? headings.at(-1);
    // "Before: slow" and "After: fast" describe a change.
    const isContrast = /^\W*after/i.test(line.text) &&
      subject?.body.slice(-CONTRAST_LINES).some(({ text }) => /^\W*before\W*:/i.test(text));
    const isUnderHeading = subject?.isHeading && subject.children.length === 0 && subject.body.length === 0;
    if (isPlain && (owner || isUnderHeading) && !isContrast) {
      const text = line.text.replace(/^\((.*)\)$/, "$1");
      if (readAttributes(text, line.number, subject!)) return;
    }
    subject?.body.push(line);
    if (!owner && !line.continues && line.kind !== "rule" && !line.text.startsWith("<")) {
      notices.add(line.number, `Left out ${quoted(line.text)}, which is under no list item`, "prose");
    }
  }

  function closeBelow(entry: Entry | undefined): void {
    while (open.length > 0 && open.at(-1) !== entry) open.pop();
  }

  for (const line of lines) {
    // One stray space does not nest an item.
    const step = line.kind === "item" ? 2 : 1;
    const holder = line.kind === "blank" ? undefined : open.findLast(({ depth }) => line.indent >= depth + step);
    if (line.kind === "blank") owner?.body.push(line);
    else {
      const isDeep = line.indent >= (holder?.column ?? margin) + CODE_INDENT;
      const hasSibling = open.at(-1)?.depth === line.indent ||
        (holder && holder !== open.at(-1) && line.kind === "item");
      inCode = isDeep && (inCode || previous?.kind === "blank" && !hasSibling);
      if (line.kind === "item" && !inCode) addItem(line, holder);
      else if (line.heading && !holder && !inCode) {
        while ((headings.at(-1)?.depth ?? 0) >= line.heading.level) headings.pop();
        headings.push(add(line, line.heading.text, line.heading.level, headings.at(-1)));
        closeBelow(owner = undefined);
      } else addText(line, holder);
    }
    previous = line;
  }
  return entries.filter((entry) => entry.isHeading || entry.title !== "" || discardEmpty(entry, notices));
}

function discardEmpty(entry: Entry, notices: Notices): false {
  if (entry.children.length > 0 || entry.after || entry.body.some(({ text }) => text !== "")) {
    throw lineError(entry.line, "the item has no title. Write it on the line of the bullet");
  }
  notices.add(entry.line, "Left out an empty item");
  return false;
}
