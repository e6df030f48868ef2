/** Fitting text to the terminal's cells. */
import { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
import { bold, cyan, type Paint } from "../../text/style.ts";
import { type Column, layOutTable } from "../../text/table.ts";

export { visibleWidth };

export const HAS_COLOUR: boolean = bold("x") !== "x";
const RESET = HAS_COLOUR ? "\x1b[0m" : "";
/** The cells beside a table: two for the mark of the selected row, and one at the right. */
const MARGINS = 3;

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

/** A table's rows, of exactly `width` cells each. The one at `highlighted` is a solid bar. */
export function tableRows<Item>(items: Item[], columns: Column<Item>[], width: number, highlighted: number): string[] {
  const { line } = layOutTable(items, columns, width - MARGINS, { of: visibleWidth, cut });
  return items.map((item, row) =>
    row === highlighted ? cyan(inverse(fit(`▸ ${line(item, false)} `, width))) : fit(`  ${line(item, true)} `, width)
  );
}
