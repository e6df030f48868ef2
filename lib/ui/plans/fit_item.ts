import { CRITERIA_MAX, TITLE_MAX, TOUCHES_MAX } from "../../protocol/limits.ts";
import type { PlanItem } from "../../protocol/plan.ts";
import { paragraphs, tidyLine } from "./plan.ts";

const SHORTENED_TITLE = 160;

/** Other tools have no limit on titles and criteria. What does not fit goes to the detail, whole. */
export function fitItem(item: PlanItem): PlanItem {
  const { title } = item;
  if (title.length > TITLE_MAX && [...title].length > TITLE_MAX) {
    const space = title.lastIndexOf(" ", SHORTENED_TITLE);
    item.title = `${title.slice(0, space > SHORTENED_TITLE / 2 ? space : SHORTENED_TITLE).toWellFormed()}…`;
    item.detail = paragraphs(title, item.detail);
  }
  if (item.accept?.length) {
    const criteria = item.accept.map(tidyLine).filter(Boolean);
    item.accept = criteria.filter(({ length }) => length <= TITLE_MAX).slice(0, CRITERIA_MAX);
    const fitting = new Set(item.accept);
    const rest = criteria.filter((line) => !fitting.has(line)).map((line) => `- ${line}`);
    if (rest.length > 0) item.detail = paragraphs(item.detail, `More acceptance criteria:\n${rest.join("\n")}`);
  }
  if (item.touches && item.touches.length > TOUCHES_MAX) {
    item.detail = paragraphs(item.detail, `It also touches: ${item.touches.slice(TOUCHES_MAX).join(", ")}`);
    item.touches = item.touches.slice(0, TOUCHES_MAX);
  }
  return item;
}
