import type { Line } from "./lines.ts";
import { type Numbering, numberingOf, openingOf } from "./numbering.ts";
import type { Part } from "./parts.ts";

const DONE = /^[*`_ ]*(?:[✅✓✔]\ufe0f?[*`_ ]*$|(?:[✅✓✔]\ufe0f?[*`_ ]*)?(?:done|completed?)\b)/iu;

/** A plan without boxes may keep its progress in a table, with a row for each phase or task and a column of statuses. */
export function tickFromTables(parts: Part[], lines: Line[]): void {
  const keyOf = (numbering?: Numbering): string => `${numbering?.word} ${numbering?.number}`;
  const headings = parts.filter(({ entry, numbering }) => entry.isHeading && numbering?.word);
  const named = Map.groupBy(headings, ({ numbering }) => keyOf(numbering));
  let header: string[] | undefined;
  for (const { kind, text } of named.size > 0 ? lines : []) {
    const cells = kind === "text" && text.startsWith("|") && text.slice(1).split("|", 20).map((cell) => cell.trim());
    header = cells ? header ?? cells.map(openingOf) : undefined;
    if (!cells || !DONE.test(cells[header!.indexOf("status")] ?? "")) continue;
    // The column's name says what a bare number counts.
    const name = /^\W*\d/.test(cells[0]!) ? `${header![0]} ${openingOf(cells[0]!)}` : cells[0]!;
    const [part, twin] = named.get(keyOf(numberingOf({ text: name, isHeading: true }))) ?? [];
    if (part && !twin) part.state ??= "done";
  }
}
