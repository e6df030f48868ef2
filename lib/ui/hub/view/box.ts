import { bold, cyan, dim, type Paint } from "../../text/style.ts";
import { cut, fit, HAS_COLOUR, visibleWidth } from "./cells.ts";

export interface Box {
  title: string;
  /** Shown at the right end of the top border. */
  note?: string;
  rows: string[];
  /** How many rows it has between its borders. */
  height: number;
  isFocused?: boolean;
  /** For a box that calls for attention. */
  tint?: Paint;
}

function borderOf(box: Box | undefined): Paint {
  return box?.isFocused ? cyan : box?.tint ?? dim;
}

function topBorder(box: Box, width: number, [left, right]: string): string {
  const paint = borderOf(box);
  const note = box.note ? ` ${cut(box.note, Math.floor(width * 0.62))} ` : "";
  const name = cut(box.title, width - visibleWidth(note) - 7);
  const painted = box.isFocused ? cyan(name) : box.tint?.(name) ?? name;
  const title = box.isFocused && !HAS_COLOUR ? `[${name}]` : ` ${bold(painted)} `;
  const rule = "─".repeat(Math.max(0, width - visibleWidth(title) - visibleWidth(note) - 4));
  return paint(`${left}─`) + title + paint(rule) + note + paint(`─${right}`);
}

/** Boxes one above the other. Where `isJoined`, each shares a border with the next, which saves a row. */
export function drawBoxes(boxes: Box[], width: number, isJoined: boolean = false): string[] {
  return boxes.flatMap((box, index) => {
    const paint = borderOf(box);
    const side = paint("│");
    const rows = Array.from({ length: box.height }, (_, row) => side + fit(box.rows[row] ?? "", width - 2) + side);
    const bottom = isJoined && index < boxes.length - 1 ? [] : [paint(`╰${"─".repeat(width - 2)}╯`)];
    return [topBorder(box, width, isJoined && index > 0 ? "├┤" : "╭╮"), ...rows, ...bottom];
  });
}
