import { outputColumns } from "../../platform/stdio.ts";
import { oneLine } from "../../protocol/text.ts";
import { dim, type Paint, plain } from "./style.ts";

const GAP = "  ";
const FLEXIBLE_MIN_WIDTH = 12;

export interface Column<Row> {
  title?: string;
  /** Folded to one line, whatever it holds. A column that is empty in every row is left out. */
  text(row: Row): string;
  paint?(row: Row): Paint;
  /** Gives way when the table is too wide. */
  flexible?: boolean;
  /** Takes all the width that the other columns leave. */
  fills?: boolean;
  /** The most of the table's width that it may take. */
  share?: number;
  align?: "right";
}

export interface Widths {
  of(text: string): number;
  /** Cuts plain text to a width, with an ellipsis. */
  cut(text: string, width: number): string;
}

/** How wide these texts show. The tables of wide characters are loaded only if one of them needs it. */
export async function widthsFor(texts: string[]): Promise<Widths> {
  const library = texts.some((text) => /[^ -~…]/.test(text)) && await import("@earendil-works/pi-tui/dist/utils.js");
  const of = library ? library.visibleWidth : (text: string): number => text.length;
  const slice = (text: string, width: number): string =>
    library ? library.sliceByColumn(text, 0, width, true) : text.slice(0, width);
  return { of, cut: (text, width) => of(text) <= width ? text : `${slice(text, Math.max(0, width - 1))}…` };
}

export interface Table<Row> {
  heading: string;
  /** One row's line, painted or plain, padded to the columns' widths. */
  line(row: Row, isPainted: boolean): string;
}

/** Fits the columns of `rows` into `maxWidth` cells. */
export function layOutTable<Row>(
  rows: Row[],
  columns: Column<Row>[],
  maxWidth: number,
  { of, cut }: Widths,
): Table<Row> {
  // No character is narrower than a quarter of a cell, so the rest of a long text could never show.
  const textOf = (column: Column<Row>, row: Row): string => oneLine(column.text(row).slice(0, 4 * maxWidth));
  const shown = columns.flatMap((column) => {
    const widest = column.fills ? 0 : rows.reduce((most, row) => Math.max(most, of(textOf(column, row))), 0);
    if (widest === 0 && !column.fills) return [];
    const width = Math.min(Math.max(widest, column.title?.length ?? 0), Math.floor(maxWidth * (column.share ?? 1)));
    return { ...column, width };
  });
  let spare = maxWidth - shown.reduce((sum, { width }) => sum + width + GAP.length, -GAP.length);
  for (; spare < 0; spare++) {
    const [widest] = shown.filter(({ flexible, width }) => flexible && width > FLEXIBLE_MIN_WIDTH)
      .sort((a, b) => b.width - a.width);
    if (!widest) break;
    widest.width--;
  }
  const filler = shown.find(({ fills }) => fills);
  if (filler) filler.width = Math.max(0, spare);

  const cell = ({ width, align }: typeof shown[number], text: string, paint: Paint): string => {
    const fitted = cut(text, width);
    const padding = " ".repeat(Math.max(0, width - of(fitted)));
    return align === "right" ? padding + paint(fitted) : paint(fitted) + padding;
  };
  return {
    heading: shown.map((column) => cell(column, column.title ?? "", dim)).join(GAP),
    line: (row, isPainted) =>
      shown.map((column) => cell(column, textOf(column, row), isPainted && column.paint?.(row) || plain)).join(GAP),
  };
}

/** A table with a heading, fitted to the terminal. */
export async function renderTable<Row>(rows: Row[], columns: Column<Row>[]): Promise<string> {
  const widths = await widthsFor(columns.flatMap(({ text }) => rows.map(text)));
  const { heading, line } = layOutTable(rows, columns, outputColumns(), widths);
  return [heading, ...rows.map((row) => line(row, true))].map((text) => text.trimEnd()).join("\n");
}
