import { keyOf, openingOf } from "./numbering.ts";
import { type Entry, isSection, nearest } from "./outline.ts";
import { isChecksLabel } from "./sections.ts";
import type { Survey } from "./survey.ts";

const CHECKLIST = /^\S+ \S+ (?:check ?list|체크리스트|チェックリスト|检查清单)$/;
const READINESS = /^(?:[\d.]+ )?pre-?(?:implementation|flight|development) check/;

/**
 * The boxes that are about phases which have boxes of their own, and are no further work: a list of progress, a later
 * "Phase 1 checklist", and an appendix of what must be so before the start.
 */
export function boxesAboutPhases({ entries, numberings }: Survey, boxes: Entry[]): Set<Entry> {
  const phases = nearest(entries, (entry) => entry.isHeading && numberings.get(entry)?.kind === "phase");
  const filled = new Set(boxes.flatMap((box) => phases.get(box) ?? []));
  for (const { parent } of filled) if (phases.has(parent)) filled.add(phases.get(parent)!);
  const inOrder = entries.filter((entry) => filled.has(entry));
  const named = Map.groupBy(inOrder, (phase) => keyOf(numberings.get(phase)));
  const [first] = inOrder;
  const appendices = nearest(entries, (entry) => {
    if (!entry.isHeading || !first || entry.line < first.line || phases.has(entry.parent)) return false;
    const isRepeat = (named.get(keyOf(numberings.get(entry)))?.[0]?.line ?? Infinity) < entry.line;
    if (isRepeat && isSection(entry.parent) && isChecksLabel(entry.parent!.text)) return true;
    return (isRepeat ? CHECKLIST : READINESS).test(openingOf(entry.text));
  });
  const isProgress = (box: Entry): boolean =>
    !phases.has(box) && box.children.length === 0 && named.has(keyOf(numberings.get(box)));
  return new Set(boxes.filter((box) => isProgress(box) || appendices.has(box)));
}
