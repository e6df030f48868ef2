import { diffWordsWithSpace } from "diff";
import type { ComponentChild } from "preact";
import type { Stretch } from "./colours.ts";
import type { Line } from "./patch.ts";

const COMPARED_MAX_CHARS = 400;
/** Where less of a line than this is kept, marking the rest says nothing. */
const KEPT_MIN_SHARE = 0.45;

/** For each character, whether the line's twin lacks it. */
function changesOf({ kind, text, twin }: Line): boolean[] {
  if (!twin || text.length + twin.text.length > 2 * COMPARED_MAX_CHARS) return [];
  const [before, after] = kind === "added" ? [twin.text, text] : [text, twin.text];
  const parts = diffWordsWithSpace(before, after);
  const kept = parts.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.trim().length), 0);
  if (kept < KEPT_MIN_SHARE * Math.min(before.trim().length, after.trim().length)) return [];
  return parts.filter((part) => !part[kind === "added" ? "removed" : "added"])
    .flatMap(({ value, added, removed }) => Array<boolean>(value.length).fill(added || removed));
}

/** A line's text with its syntax colours, and with the words that differ from its twin marked. */
export function codeOf(line: Line, stretches: Stretch[] = [[line.text, ""]]): ComponentChild[] {
  const changes = changesOf(line);
  const nodes: ComponentChild[] = [];
  let offset = 0;
  for (const [text, classes] of stretches) {
    for (let from = 0, to = 1; from < text.length; to++) {
      const isChanged = changes[offset + from];
      if (changes.length === 0) to = text.length;
      if (to < text.length && changes[offset + to] === isChanged) continue;
      const piece = text.slice(from, to);
      nodes.push(
        classes || isChanged ? <span class={isChanged ? `${classes} differs` : classes}>{piece}</span> : piece,
      );
      from = to;
    }
    offset += text.length;
  }
  return line.remark ? [...nodes, <small key="remark">{line.remark}</small>] : nodes;
}
