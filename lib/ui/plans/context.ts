import { oneLine } from "../../protocol/text.ts";
import type { ReadOptions } from "./plan.ts";

/** Characters of the plan's own text that one brief repeats, and that all of a plan's briefs repeat together. */
const [TASK_CHARS_MAX, PLAN_CHARS_MAX] = [6000, 1_000_000];
/** Less than this of a text tells nothing. */
const EXCERPT_MIN = 80;

/**
 * Gives the function that tells a task's worker where the task stands in its plan, since a title alone is too little to
 * work from. It takes the headings above the task, and the texts around it, from the preamble inwards.
 */
export function contextWriter(
  { path }: ReadOptions,
  taskCount: number,
): (headings: string[], texts: string[]) => string | undefined {
  const room = Math.min(TASK_CHARS_MAX, Math.floor(PLAN_CHARS_MAX / taskCount));
  return (headings, texts) => {
    const trail = headings.filter(Boolean).join(" > ").slice(-Math.max(room, EXCERPT_MIN)).toWellFormed();
    const source = [path && `From the plan ${oneLine(path)}`, trail && `${path ? "under" : "Under"}: ${trail}`];
    const quotes = share(texts.filter(Boolean), room).map((text) => text.replace(/^/gm, "> ").replace(/^> $/gm, ">"));
    const lead = "The plan says this around the task. It is background, and other tasks do the rest:";
    return [source.filter(Boolean).join(", "), quotes.length > 0 && lead, ...quotes].filter(Boolean).join("\n\n") ||
      undefined;
  };
}

/** Cuts the texts to `room` in all. The short ones stay whole, and the long ones share the rest. */
function share(texts: string[], room: number): string[] {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  while (lengths.length > 0 && lengths[0]! * lengths.length <= room) room -= lengths.shift()!;
  const max = lengths.length > 0 ? Math.floor(room / lengths.length) : Infinity;
  return texts.flatMap((text) => {
    if (text.length <= max) return text;
    const lineEnd = text.lastIndexOf("\n", max);
    return max < EXCERPT_MIN ? [] : `${text.slice(0, lineEnd > max / 2 ? lineEnd : max).toWellFormed().trimEnd()}\n…`;
  });
}
