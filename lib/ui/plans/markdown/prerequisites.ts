import { type Notices, quoted } from "../plan.ts";
import type { Line } from "./lines.ts";
import { NumberedReferences } from "./numbered_references.ts";
import { placeListedPhases, placeWaves } from "./order_notes.ts";
import type { Part } from "./parts.ts";
import { Names, type Prerequisite } from "./references.ts";

/** What a part is said to wait on. */
export interface Stated {
  needs: Prerequisite[];
  /** It lists all its prerequisites, so its place in the plan implies none. */
  isComplete: boolean;
}

const SAYS_NONE = /^\W*(?:none|nothing|no\b|n\/a|$)/i;
const IN_TITLE =
  /\b(?:(depends? (?:up)?on|dependent on|blocked by|dep(?:s|ends|endencies)?(?=:))|after|requires)\b:? ([^)\];]{1,300})/gi;
const IN_TEXT = /(?:^[-*+_ ]*|\()(depends on|blocked by) ([^)\];]{1,300})/gi;
const LIKE_A_PREREQUISITE = /\((?:after|depends on|blocked by) [^()]{0,500}\)|\b(?:after|depends on|blocked by):.*/i;
/** A line of spec-kit's section on dependencies, such as "T008 blocks T009, T015". */
const RELATION = /^[-*+ ]*((?:T\d+[a-z]?[-,& ]*)+)(?:\([^()]*\))?[* ]*(blocks?|before|depends? on|requires?) (.*)/;
const TITLE_SEARCHED = 4000;

/** Reads the prerequisites that attributes, titles and notes state. */
export function findPrerequisites(
  parts: Part[],
  notes: Line[],
  isOwnFormat: boolean,
  notices: Notices,
): Map<Part, Stated> {
  const names = new Names(parts);
  const numbered = new NumberedReferences(parts);
  const stated = new Map<Part, Stated>();
  const add = (part: Part, needs: Prerequisite[], isComplete: boolean): void => {
    const entry = stated.get(part) ?? stated.set(part, { needs: [], isComplete }).get(part)!;
    for (const other of needs) entry.needs.push(other);
    entry.isComplete ||= isComplete;
  };
  /** Prose may well mention the task's own phase, which it cannot wait on. */
  const others = <Found extends Prerequisite>(part: Part, found: Found[]): Found[] =>
    found.filter((other) => typeof other === "number" || !isAtOrAbove(other, part));

  for (const part of parts) {
    const { line: titleLine } = part.entry;
    for (const { line, text, isStrict } of part.after ?? []) {
      const mayNameBoard = isStrict || isOwnFormat;
      const exact = names.resolve(text, line, part, mayNameBoard, (piece) => numbered.exactly(piece, line, part));
      if (isStrict && exact instanceof Error) throw exact;
      if (!isStrict && SAYS_NONE.test(text)) add(part, [], text !== "");
      else if (!(exact instanceof Error)) add(part, isStrict ? exact : others(part, exact), true);
      else {
        const found = others(part, numbered.find(text, line, part));
        if (found.length > 0) add(part, found, true);
        // What a whole plan requires, such as its design documents, is never one of its tasks.
        else if (part.isTask || part.numbering) {
          notices.add(line, `${quoted(text)} names no task of the plan, so nothing waits on it`, "unknown");
        }
      }
    }
    const mentions = [...part.title.slice(0, TITLE_SEARCHED).matchAll(IN_TITLE)];
    for (const { kind, text } of part.isTask ? part.lines : []) {
      if (kind !== "literal" && text.length < TITLE_SEARCHED) mentions.push(...text.matchAll(IN_TEXT));
    }
    for (const [, isFirm, text] of mentions) {
      // A loose word such as "after" counts only right before an id or a named step, and only looking back.
      if (!isFirm && !/^\W*[a-z]{1,9}[ -]?\d/i.test(text!)) continue;
      const found = others(part, numbered.find(text!, titleLine, part))
        .filter(({ entry }) => isFirm || entry.line < titleLine);
      if (found.length > 0) add(part, found, Boolean(isFirm));
    }
    const [hint] = isOwnFormat && !stated.has(part) && LIKE_A_PREREQUISITE.exec(part.title) || [];
    if (hint) {
      notices.add(titleLine, `${quoted(hint)} is only text. For a prerequisite, write "(after: TITLE)"`, "hint");
    }
  }

  for (const { kind, text, number } of notes) {
    const [, left, verb, right] = kind !== "literal" && text.length < 300 && RELATION.exec(text) || [];
    if (!verb) continue;
    const sides = [numbered.find(left!, number), numbered.find(right!, number)];
    const [earlier, later] = verb.startsWith("b") ? sides : sides.reverse();
    if (earlier!.length * later!.length > text.length) continue;
    for (const part of later!) {
      add(
        part,
        others(part, earlier!).filter(({ entry }) => entry.line < part.entry.line),
        false,
      );
    }
  }
  for (const [part, needs] of [...placeListedPhases(parts), ...placeWaves(notes, numbered)]) add(part, needs, true);
  return stated;
}

function isAtOrAbove(other: Part, part: Part): boolean {
  let above: Part | undefined = part;
  while (above && above.entry.line > other.entry.line) above = above.parent;
  return above === other;
}
