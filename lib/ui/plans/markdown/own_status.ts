/** The status that a plan gives itself at its top, which tells of the document as often as of the work. */
import type { PlanItem } from "../../../protocol/plan.ts";
import type { Notices } from "../plan.ts";
import type { Line } from "./lines.ts";
import { isSection } from "./outline.ts";
import type { Part } from "./parts.ts";
import { stateInStatusLine } from "./progress.ts";

const OPENING_LINES = 10;
const WORKS_STATUS = /\b(?:execution|implementation) (?=status)/i;
const WORK_IS_OVER = /status\W*(?:fully )?(?:implemented|shipped)\b/i;
/** With one of these, the line may be about a part of the work. */
const RESERVATION =
  /\b(?:phases?|tasks?|steps?|parts?|but|except|only|remain\w*|pending|not|next|to-?do|progress|partial\w*|partly)\b/i;

/** Finishes the items if the status is plainly of all the work and none has been ticked. Any other end is only told of. */
export function applyOwnStatus(lines: Line[], parts: Part[], items: PlanItem[], notices: Notices): void {
  const open = items.filter(({ state }) => state === "open");
  if (open.length === 0) return;
  const start = parts.find(({ isTask, entry }) => isTask || isSection(entry))!.entry.line;
  for (const { text, number } of lines.slice(0, Math.min(OPENING_LINES, start - 1))) {
    const state = stateInStatusLine(text.replace(WORKS_STATUS, ""));
    if (!state) continue;
    if (state === "dropped") {
      return notices.add(number, "The plan is called given up or put off, but its unticked tasks are open");
    }
    const isOfAllWork = (WORKS_STATUS.test(text) || WORK_IS_OVER.test(text)) && !RESERVATION.test(text);
    if (!isOfAllWork || open.length < items.length) {
      return notices.add(number, "The plan is called done, but its unticked tasks are open. Tick those that are done");
    }
    for (const item of open) item.state = "done";
    return notices.add(number, "This line calls the work done, so every task is. Remove it if any is still to do");
  }
}
