/** Fitting text to the terminal's cells. */
import { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
import { bold, cyan, type Paint, plain } from "../../cli/render/style.ts";
import { oneLine } from "../../protocol/text.ts";

export { visibleWidth };

export const HAS_COLOUR: boolean = bold("x") !== "x";
const RESET = HAS_COLOUR ? "\x1b[0m" : "";
const GAP = "  ";

export const inverse: Paint = (text) => HAS_COLOUR ? `\x1b[7m${text}\x1b[27m` : text;
/** A key, wherever one is named. */
export const keyCap: Paint = (text) => bold(cyan(text));

/** Text, painted or not, in at most `width` cells. */
export function cut(text: string, width: number): string {
  if (visibleWidth(text) <= width) return text;
  return width < 1 ? "" : `${sliceByColumn(text, 0, width - 1, true)}…${text.includes("\x1b") ? RESET : ""}`;
}

/** Text in exactly `width` cells. */
export function fit(text: string, width: number, align: "left" | "right" = "left"): string {
  const shown = cut(text, width);
  const padding = " ".repeat(Math.max(0, width - visibleWidth(shown)));
  return align === "left" ? shown + padding : padding + shown;
}

/** One text at each end of a line. The left one gives way. */
export function spread(left: string, right: string, width: number): string {
  return right ? `${fit(left, width - visibleWidth(right) - 1)} ${right}` : fit(left, width);
}

/**
 * The rows of one line. Later rows keep its indent, so that quoted text cannot reach the margin by being long.
 *
 * @param hang Later rows are set in by this much more.
 */
export function wrap(line: string, width: number, hang: number = 0): string[] {
  const text = line.replaceAll("\t", "    ");
  if (visibleWidth(text) <= width) return [text];
  const spaces = /^ */.exec(text)![0].length;
  const indent = " ".repeat(Math.min(spaces, Math.floor(width / 2)));
  return wrapTextWithAnsi(text.slice(spaces), Math.max(2, width - indent.length - hang)).map((row, index) =>
    indent + " ".repeat(index > 0 ? hang : 0) + row + RESET
  );
}

/** How long ago, to the minute, so that a screen at rest stays at rest. */
export function roughAge(at: number, now: number = Date.now()): string {
  const minutes = Math.floor((now - at) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export interface Column<Item> {
  /** Folded to one line, whatever it holds. A column that is empty in every row is left out. */
  text(item: Item): string;
  paint?(item: Item): Paint;
  /** The most of the row that it may take. The one column without a share gets what is left. */
  share?: number;
  align?: "right";
}

/** Aligned rows of exactly `width` cells. The one at `highlighted` is a solid bar. */
export function tableRows<Item>(items: Item[], columns: Column<Item>[], width: number, highlighted: number): string[] {
  const shown = columns.map((column) => {
    const cells = items.map((item) => oneLine(column.text(item).slice(0, 4 * width)));
    const widest = column.share ? Math.max(0, ...cells.map(visibleWidth)) : 0;
    return { ...column, cells, width: Math.min(widest, Math.floor(width * (column.share ?? 0))) };
  }).filter((column) => !column.share || column.width > 0);
  const taken = shown.reduce((sum, column) => sum + column.width + GAP.length, 1);
  shown.find(({ share }) => !share)!.width = Math.max(0, width - taken);
  return items.map((item, row) => {
    const cells = shown.map(({ cells, width, align, paint }) =>
      (row === highlighted ? plain : paint?.(item) ?? plain)(fit(cells[row]!, width, align))
    );
    const line = fit(`${row === highlighted ? "▸" : " "} ${cells.join(GAP)} `, width);
    return row === highlighted ? cyan(inverse(line)) : line;
  });
}
