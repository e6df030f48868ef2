import type { Line } from "./lines.ts";
import { numberingOf } from "./numbering.ts";
import { isNotesLabel } from "./sections.ts";

/** A list item, or a heading with what is below it. */
export interface Entry {
  line: number;
  /** Its first line, without the bullet and the box. */
  text: string;
  isHeading: boolean;
  /** An item's indentation, or a heading's level. */
  depth: number;
  /** The column at which an item's text starts. */
  column: number;
  parent?: Entry;
  children: Entry[];
  /** What its box holds: "" if it is empty. */
  box?: string;
  /** A sign such as ✅, which people use both as a box and to decorate a note. */
  sign?: string;
  /** Kiro puts a star after the box of an optional task. */
  isOptional?: boolean;
  /** A heading that is only a line in bold. */
  isBold?: boolean;
  /** The number of an item in a numbered list. */
  number?: string;
  /** The text that introduces the list that it is in, such as "**Files:**". */
  lead?: Line;
  /** The lines under it that belong to none of its children. */
  body: Line[];
}

export interface Outline {
  /** Parents come before their children. */
  entries: Entry[];
  lines: Line[];
  /** By a line's position: the entry that starts on it or holds it. */
  owners: (Entry | undefined)[];
}

const BOX = /^(?:\[ {0,2}([^\]\s]?)\ufe0f? {0,2}\](?![(\[])(\\?\*(?= ))?|([☐☑☒◻□])\ufe0f?|([✅⬜])\ufe0f?) */u;
/** The box may stand inside a bold title, or after the task's number. */
const BEFORE_BOX = /^(?:\*\*|\**[A-Za-z]{0,5}[ -]?\d[\d.]{0,10}[*:.]{0,4} )(?=\[[ xX]\] )/;
const BOX_AS_CODE = /^`(\[[ xX\/-]\])`(?= )/;
/** Columns past an item's text at which Markdown sees code. */
const CODE_INDENT = 4;
const BOLD_LEVEL = 7;

/** Nests the headings and items of a file, and gives each the text under it. It does not say which are tasks. */
export function outline(lines: Line[]): Outline {
  const entries: Entry[] = [];
  const headings: Entry[] = [];
  /** The item on the last item line, and those that it is nested in. */
  const open: Entry[] = [];
  const leads = new Map<Entry | undefined, Line | undefined>();
  const margin = lines.reduce((least, line) => line.kind === "item" ? Math.min(least, line.indent) : least, Infinity);
  let previous: Line | undefined;
  /** The item that the last line belonged to. */
  let owner = undefined as Entry | undefined;
  let inCode = false;
  const boldPhases = findBoldPhases(lines);

  function add(line: Line, written: string, depth: number, parent: Entry | undefined): Entry {
    const column = line.indent + (line.marker?.length ?? 0);
    const isHeading = line.kind === "heading";
    const entry: Entry = { line: line.number, text: written, isHeading, depth, column, parent, children: [], body: [] };
    const opening = BEFORE_BOX.exec(written)?.[0] ?? "";
    const rest = written.slice(opening.length).replace(BOX_AS_CODE, "$1");
    const [whole, mark, star, glyph, sign] = BOX.exec(rest) ?? [];
    // "[1] Read the paper" starts with a reference, and "[P]" with a mark, not with a box.
    if (whole && !/[^\Wx]/i.test(mark ?? "")) {
      const text = opening + rest.slice(whole.length);
      Object.assign(entry, { text, box: mark ?? glyph, sign, isOptional: Boolean(star) });
    }
    if (!isHeading) {
      const [number, before] = [/^\d+/.exec(line.marker!)?.[0], parent?.children.at(-1)];
      if (Number(number) === Number(before?.number) + 1) leads.set(parent, before!.lead);
      Object.assign(entry, { number, lead: leads.get(parent) });
    }
    parent?.children.push(entry);
    entries.push(entry);
    return entry;
  }

  function addText(line: Line, holder: Entry | undefined): void {
    const followsOn = line.kind === "text" && previous?.kind !== "blank" && previous?.kind !== "literal";
    owner = line.continues ? owner : holder ?? (followsOn && !isLead(line) ? owner : undefined);
    closeBelow(owner);
    if (inCode) line.kind = "literal";
    const subject = owner ?? headings.at(-1);
    subject?.body.push(line);
    // Code between two steps does not start another list.
    if (line.kind !== "literal") leads.set(subject, line);
  }

  function closeBelow(entry: Entry | undefined): void {
    while (open.length > 0 && open.at(-1) !== entry) open.pop();
  }

  const owners = lines.map((line) => {
    if (line.kind !== "blank") {
      // One stray space does not nest an item.
      const step = line.kind === "item" ? 2 : 1;
      const holder = open.findLast(({ depth }) => line.indent >= depth + step);
      const isDeep = line.indent >= (holder?.column ?? margin) + CODE_INDENT;
      const hasSibling = open.at(-1)?.depth === line.indent ||
        (holder && holder !== open.at(-1) && line.kind === "item");
      inCode = isDeep && (inCode || previous?.kind === "blank" && !hasSibling);
      if (line.kind === "item" && !inCode) {
        closeBelow(holder);
        open.push(owner = add(line, line.text.slice(line.marker!.length), line.indent, holder ?? headings.at(-1)));
      } else if (line.heading && !holder && !inCode) {
        while ((headings.at(-1)?.depth ?? 0) >= line.heading.level) headings.pop();
        headings.push(add(line, line.heading.text, line.heading.level, headings.at(-1)));
        closeBelow(owner = undefined);
      } else if (boldPhases.has(line) && !holder && !inCode && !isStep(headings.findLast(({ isBold }) => !isBold))) {
        if (headings.at(-1)?.isBold) headings.pop();
        headings.push(
          Object.assign(add({ ...line, kind: "heading" }, line.text, BOLD_LEVEL, headings.at(-1)), { isBold: true }),
        );
        closeBelow(owner = undefined);
      } else if (headings.at(-1)?.isBold && (line.kind === "rule" || isLead(line) && isNotesLabel(line.text))) {
        headings.pop();
        addText(line, holder);
      } else addText(line, holder);
    }
    previous = line;
    return owner ?? headings.at(-1);
  });
  return { entries, lines, owners };
}

/** Lines such as "**Phase 2: Walls** (3 days)" above a list, which people write in place of headings. */
function findBoldPhases(lines: Line[]): Set<Line> {
  const found = lines.filter(({ kind }) => kind !== "blank").filter(({ kind, text }, at, all) =>
    kind === "text" && all[at + 1]?.kind === "item" && /^[^\w*]{0,4}\*\*[^*]{1,100}\*\*.{0,60}$/.test(text) &&
    numberingOf({ text, isHeading: true })?.kind === "phase"
  );
  return new Set(found.length > 1 ? found : []);
}

/** Whether the heading is one piece of work, whose own phases are only its detail. */
function isStep(heading: Entry | undefined): boolean {
  const numbering = heading && numberingOf(heading);
  return !!numbering && numbering.kind !== "phase" && (numbering.kind !== "outline" || numbering.number.includes("."));
}

/** A line in bold that ends with a colon starts something new, even with no blank line before it. */
function isLead({ text }: Line): boolean {
  return /^\*\*[^*]{1,60}(?::\*\*|\*\*:)$/.test(text);
}

/** Whether it is a heading within the plan. A word in the plan's own title says nothing of any one list. */
export function isSection(entry: Entry | undefined): boolean {
  return !!entry?.isHeading && entry.depth > 1;
}

/** For each entry, the nearest among itself and those above it that `isWanted`. */
export function nearest(entries: Entry[], isWanted: (entry: Entry) => boolean): Map<Entry | undefined, Entry> {
  const found = new Map<Entry | undefined, Entry>();
  for (const entry of entries) {
    const one = isWanted(entry) ? entry : found.get(entry.parent);
    if (one) found.set(entry, one);
  }
  return found;
}

/** What names the list that an entry is in: the text that introduces it, or else its parent. */
export function listOf({ lead, parent }: Entry): Line | Entry | undefined {
  return lead ?? parent;
}
