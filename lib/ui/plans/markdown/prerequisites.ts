import { type Notices, quoted } from "../plan.ts";
import type { Line } from "./lines.ts";
import { NumberedReferences } from "./numbered_references.ts";
import type { NotedOrder } from "./notes/read_notes.ts";
import { placeListedPhases, placeWaves } from "./notes/whole_order.ts";
import type { Part } from "./parts.ts";
import { Names, type Prerequisite } from "./references.ts";
import { TitleWords } from "./title_words.ts";

/** What a part is said to wait on. */
export interface Stated {
  needs: Prerequisite[];
  /** It lists all its prerequisites, so its place in the plan implies none. */
  isComplete: boolean;
  /** Some of what it names could not be found, so it is safest after all that stands before it. */
  isUnclear?: boolean;
  /** A graph of the whole plan places it. */
  isDetached?: boolean;
}

const SAYS_NONE = /^[^\p{L}\d]*(?:none|nothing|no\b|n\/a|ningun[ao]|nenhuma?|无|無|なし|없음|$)/iu;
/** "No new packages" and "none beyond the schema" do not free a step. */
const HEDGED = /\b(?:new|external|additional|extra|beyond|besides|except|other than|but|after|assum\w+)\b/i;
/** A list of prerequisites with such a word goes on past what it names. */
const OPEN_ENDED = /\b(?:all|every\w*|previous|prior|earlier|above|preceding)\b/i;
const IN_TITLE =
  /\b(?:(depends? (?:up)?on|dependent on|blocked by|dep(?:s|ends|endencies)?(?=:))|after|requires)\b:? ([^)\];]{1,300})/gi;
const IN_JAPANESE = /[(（](T\d[^()（）]{0,100}?) ?に?依存[)）]/g;
const IN_TEXT = /(?:^[-*+_ ]*(?=\w+ \w+ )|[(\[])(depends on|blocked by|dep(?:s|ends)(?=:)):? ([^)\];]{1,300})/gi;
const LIKE_A_PREREQUISITE = /\((?:after|depends on|blocked by) [^()]{0,500}\)|\b(?:after|depends on|blocked by):.*/i;
const TITLE_SEARCHED = 4000;

/** Reads the prerequisites that attributes, titles and notes state. */
export function findPrerequisites(
  parts: Part[],
  notes: Line[],
  { relations, placements }: NotedOrder,
  isOwnFormat: boolean,
  notices: Notices,
): Map<Part, Stated> {
  const names = new Names(parts);
  const numbered = new NumberedReferences(parts);
  const titles = new TitleWords(parts);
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
      if (!isStrict && SAYS_NONE.test(text) && !HEDGED.test(text)) add(part, [], text !== "");
      else if (!(exact instanceof Error)) add(part, isStrict ? exact : others(part, exact), true);
      else {
        const counted = others(part, numbered.find(text, line, part));
        const pieces = text.slice(0, TITLE_SEARCHED).replace(/\([^()]*\)/g, "").split(/[,;]| and | \+ /);
        const worded = pieces.filter((piece) => /\p{L}/u.test(piece) && numbered.find(piece, line, part).length === 0)
          .map((piece) => OPEN_ENDED.test(piece) ? undefined : titles.find(piece, titleLine));
        const found = [...counted, ...others(part, worded.filter((other) => other !== undefined))];
        // Beside a number, other words mostly explain it.
        const isClear = counted.length > 0
          ? !pieces.some((piece) => OPEN_ENDED.test(piece) && !/\d/.test(piece))
          : found.length > 0 && !worded.includes(undefined);
        add(part, found, isClear);
        // What a whole plan requires, such as its design documents, is never one of its tasks.
        if (isClear || !(part.isTask || part.numbering)) continue;
        stated.get(part)!.isUnclear = true;
        const effect = `so ${quoted(part.title)} waits for all that stands before it in its list`;
        notices.add(line, `Cannot tell which tasks ${quoted(text)} names, ${effect}`, "unknown");
      }
    }
    const title = part.title.slice(0, TITLE_SEARCHED).replace(IN_JAPANESE, "(depends on $1)");
    const mentions = [...title.matchAll(IN_TITLE)];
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

  // Where every sub-task names its prerequisites, their parents only group them. Phases still run in order.
  const subTasks = parts.filter(({ isTask, parent, children }) => isTask && parent?.isTask && children.length === 0);
  const isGraph = subTasks.every((part) => stated.get(part)?.isComplete) &&
    new Set(subTasks.map(({ parent }) => parent)).size > 1 &&
    subTasks.some((part) => stated.get(part)!.needs.some((other) => (other as Part).parent !== part.parent)) &&
    !parts.some(({ numbering }) => numbering?.kind === "phase");
  if (isGraph) subTasks.forEach((part) => stated.get(part)!.isDetached = true);

  for (const { first, then } of relations) {
    for (const part of then) add(part, others(part, first).filter(({ entry }) => entry.line < part.entry.line), false);
  }
  // A phase that lists its own prerequisites leaves the line, so it must be told of those in the notes.
  for (const [phase, { mentioned }] of placements) if (stated.get(phase)?.isComplete) add(phase, [...mentioned], true);
  for (const [part, needs] of placeListedPhases(parts)) add(part, needs, true);
  for (const [part, needs] of placeWaves(notes, numbered)) {
    add(part, needs, true);
    stated.get(part)!.isDetached = true;
  }
  // A note may put a task before one that stands above it. That makes no loop while the task itself waits on nothing.
  const isFree = (part: Part | undefined): boolean => {
    while (part && !stated.get(part)?.needs.length) part = part.parent;
    return !part;
  };
  for (const { first, then, line } of relations.filter(({ isFirm }) => isFirm)) {
    for (const part of then) {
      for (const other of first.filter(({ entry, children }) => entry.line > part.entry.line && !children.length)) {
        if (isAtOrAbove(part, other)) continue;
        if (isFree(other)) add(part, [other], false);
        else {
          const text = `${quoted(part.title)} does not wait for ${quoted(other.title)}, which stands after it`;
          notices.add(line, `${text}. If it should, move it down`, "against the order");
        }
      }
    }
  }
  return stated;
}

function isAtOrAbove(other: Part, part: Part): boolean {
  let above: Part | undefined = part;
  while (above && above.entry.line > other.entry.line) above = above.parent;
  return above === other;
}
