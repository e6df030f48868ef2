import { outputColumns } from "../../platform/stdio.ts";
import { oneLine } from "../../protocol/text.ts";
import { dim, type Paint, plain } from "./style.ts";

const GAP = 2;
const FLEXIBLE_MIN_WIDTH = 12;

export interface Column<Row> {
  title: string;
  /** Folded to one line, whatever it holds. A column that is empty in every row is left out. */
  text(row: Row): string;
  paint?(row: Row): Paint;
  /** Gives way when the terminal is too narrow. */
  flexible?: boolean;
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

/** An aligned table that fits the terminal. */
export async function renderTable<Row>(rows: Row[], columns: Column<Row>[]): Promise<string> {
  const filled = columns.map((column) => ({ ...column, cells: rows.map((row) => oneLine(column.text(row))) }))
    .filter(({ cells }) => cells.some(Boolean));
  const { of, cut } = await widthsFor(filled.flatMap(({ cells }) => cells));
  const shown = filled.map((column) => ({
    ...column,
    width: column.cells.reduce((widest, cell) => Math.max(widest, of(cell)), column.title.length),
  }));
  let excess = shown.reduce((sum, { width }) => sum + width + GAP, -GAP) - outputColumns();
  for (; excess > 0; excess--) {
    const [widest] = shown.filter(({ flexible, width }) => flexible && width > FLEXIBLE_MIN_WIDTH).sort((a, b) =>
      b.width - a.width
    );
    if (!widest) break;
    widest.width--;
  }
  const line = (cellOf: (column: typeof shown[number]) => [string, Paint]): string =>
    shown.map((column) => {
      const [text, paint] = cellOf(column);
      const fitted = cut(text, column.width);
      return paint(fitted) + " ".repeat(column.width - of(fitted) + GAP);
    }).join("").trimEnd();
  const body = rows.map((row, index) => line(({ cells, paint }) => [cells[index]!, paint?.(row) ?? plain]));
  return [line(({ title }) => [title, dim]), ...body].join("\n");
}
