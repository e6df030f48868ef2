import type { Line } from "./lines.ts";
import { type Numbering, numberingOf, openingOf } from "./numbering.ts";
import type { Part } from "./parts.ts";

/** A row for a numbered phase or task, in a table with a column of statuses. */
export interface StatusRow {
  line: number;
  name: string;
  numbering: Numbering;
  isDone: boolean;
}

const DONE = /^[*`_ ]*(?:[✅✓✔]\ufe0f?[*`_ ]*$|(?:[✅✓✔]\ufe0f?[*`_ ]*)?(?:done|completed?)\b)/iu;

/** What is the same wherever a plan names one phase or task. */
export function keyOf(numbering: Numbering | undefined): string {
  return `${numbering?.word} ${numbering?.number}`;
}

export function statusRows(lines: Line[]): StatusRow[] {
  let header: string[] | undefined;
  return lines.flatMap(({ kind, text, number: line }) => {
    const cells = kind === "text" && text.startsWith("|") && text.slice(1).split("|", 20).map((cell) => cell.trim());
    header = cells ? header ?? cells.map(openingOf) : undefined;
    if (!cells || !header!.includes("status")) return [];
    const name = cells[0]!;
    // The column's name says what a bare number counts.
    const numbering = numberingOf({
      text: /^\W*\d/.test(name) ? `${header![0]} ${openingOf(name)}` : name,
      isHeading: true,
    });
    return numbering ? [{ line, name, numbering, isDone: DONE.test(cells[header!.indexOf("status")] ?? "") }] : [];
  });
}

/** A plan without boxes may keep its progress in such a table. */
export function tickFromTables(parts: Part[], lines: Line[]): void {
  const headings = parts.filter(({ entry, numbering }) => entry.isHeading && numbering?.word);
  const named = Map.groupBy(headings, ({ numbering }) => keyOf(numbering));
  for (const { numbering, isDone } of named.size > 0 ? statusRows(lines) : []) {
    const [part, twin] = named.get(keyOf(numbering)) ?? [];
    if (isDone && part && !twin) part.state ??= "done";
  }
}
