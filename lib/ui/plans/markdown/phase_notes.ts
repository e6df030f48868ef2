/** Notes on what whole phases wait for, such as "US3 (Phase 5): Depends on US2", which end most of spec-kit's plans. */
import { type Notices, quoted } from "../plan.ts";
import type { Line } from "./lines.ts";
import { inEnglish, noteReader } from "./note_text.ts";
import type { Part } from "./parts.ts";
import { ARROW } from "./prerequisites.ts";
import { withRowsAsSentences } from "./tables.ts";

/** All that the notes say a phase waits on. */
export interface Placement {
  /** The earlier phases that they mention with it, however loosely. */
  mentioned: Set<Part>;
  /** Those of them that it is plainly said to depend on. */
  firm: Set<Part>;
  /** A note such as "needs the earlier stories" does not say which. */
  isVague?: boolean;
}

const WAITS = /^(?:depends? on|can (?:start|run|begin|be \w+) after|requires?) /;
const SUBJECT =
  /^(.{1,100}?)(?:: | (?=(?:all |both )?(?:depends? on|requires?|needs?|builds?|can start after|must|blocks?) ))(.*)/;
const CLAUSE_END = / - |[;.] |[,(]? but /;
/** From here on, a clause tells what the phase does not wait on. */
const TURN = /\b(?:no|not|blocks?|before|parallel\w*|independent\w*)\b/;
const HOLDS_BACK = /\b(?:blocks?|before) (.*)|\b(all other \w+) depend/;
const LIST = /\bphases? \d+(?:\.\d+)?(?:(?:[-,&/+ ]|and|through|to){1,6}(?:phase )?\d+(?:\.\d+)?\b)*/g;
const VAGUE = /\b(?:all|any|other|previous|prior|earlier|stories)\b|\d\+(?! ?(?:phase|\d))/;
const SEVERAL = /\bstories\b|\b(?:all|any|other|previous|prior|earlier) (?:\w+ )?(?:phase|story)/;
const ONE_LINE = /\bsequential (?:execution|order) is (?:recommended|required)|\bavoid parallel (?:execution|work)/i;
const [PHASES_MAX, NOTES_MAX] = [100, 500];

/** The phases that the notes take out of the line. One of which they say too little, or something vague, keeps its place. */
export function placePhases(parts: Part[], notes: Line[], notices: Notices): Map<Part, Placement> {
  const phases = parts.filter(({ entry, numbering }) => entry.isHeading && numbering?.kind === "phase");
  const placements = new Map<Part, Placement>();
  if (phases.length > PHASES_MAX || notes.some(asksForOneLine)) return placements;
  for (const phase of phases) placements.set(phase, { mentioned: new Set(), firm: new Set() });
  const link = (waiters: Part[], needs: Part[], how: "mentioned" | "firm" = "mentioned"): void => {
    for (const phase of waiters) {
      const earlier = needs.filter(({ entry, parent }) => entry.line < phase.entry.line && parent === phase.parent);
      earlier.forEach((other) => placements.get(phase)![how].add(other));
    }
  };
  const read = noteReader(phases);
  const namedIn = namerOf(phases);
  const telling = withRowsAsSentences(notes).filter((text) =>
    /phase|stor[yi]|\bus-?\d|setup|foundation|polish|fase|阶段|階段|フェーズ|故事/i.test(text)
  );
  for (const text of telling.slice(0, NOTES_MAX)) {
    const plain = read(text);
    // "Or one by one: US1 → US2" is only a choice.
    const chain = /\bor\b/.test(plain) ? [] : plain.split(ARROW).map((step) => namedIn(step.split(TURN)[0]!));
    chain.forEach((step, at) => link(step, chain[at - 1] ?? []));
    const [, subject = "", rest = ""] = SUBJECT.exec(plain) ?? [];
    const subjects = namedIn(subject);
    const isAboutOne = subjects.length === 1 && !VAGUE.test(subject);
    for (const clause of subjects.length > 0 ? rest.split(CLAUSE_END) : []) {
      if (onlyIntegrates(clause, rest)) continue;
      const claim = clause.split(TURN)[0]!;
      const [, named, others] = HOLDS_BACK.exec(clause) ?? [];
      link(subjects, namedIn(claim));
      if (named ?? others) link(VAGUE.test(named ?? others!) ? phases : namedIn(named!), subjects);
      if (isAboutOne && !others && (WAITS.test(claim) ? VAGUE : SEVERAL).test(claim)) {
        placements.get(subjects[0]!)!.isVague = true;
      }
      if (isAboutOne && WAITS.test(claim)) link(subjects, namedIn(claim), "firm");
    }
  }
  for (const [phase, { mentioned, firm, isVague }] of placements) {
    const last = Math.max(...[...firm].map(({ entry }) => entry.line));
    const doubt = [...mentioned].find(({ entry }) => entry.line > last);
    if (isVague || firm.size === 0) placements.delete(phase);
    else if (doubt) {
      const text = `The notes differ on whether ${quoted(phase.title)} needs ${quoted(doubt.title)}, so it waits`;
      notices.add(phase.entry.line, text, "notes differ");
    }
  }
  return placements;
}

/** Stories that need nothing of each other may still edit one file, and the notes then advise against parallel work. */
function asksForOneLine({ text }: Line): boolean {
  return ONE_LINE.test(text) && /\b(?:all (?:\w+ )?tasks|stories|phases)\b/i.test(text) && !/\bif\b/i.test(text);
}

/** A story does not wait for one that it may integrate with, or integrates with while it is called independent. */
function onlyIntegrates(clause: string, note: string): boolean {
  return /\bintegrates?\b/.test(clause) && !/\b(?:depends?|needs?|requires?|after)\b/.test(clause) &&
    (/\b(?:may|might)\b|可能/.test(clause) || /\bindependent/.test(note));
}

/** Gives the function that finds the phases in a text such as "setup and phases 3-5". */
function namerOf(phases: Part[]): (text: string) => Part[] {
  const nicknames = phases.map(({ title }) => /\b(?:setup|foundation|polish)/.exec(inEnglish(title))?.[0]);
  const positionOf = (number: string): number => phases.findIndex(({ numbering }) => numbering!.number === number);
  return (text) => {
    const spans = (text.match(LIST) ?? []).flatMap((list) =>
      [...list.matchAll(/([\d.]+)(?: ?(?:-|through|to) ?(?:phase )?([\d.]+))?/g)]
        .map(([, first, last = first]) => [positionOf(first!), positionOf(last!)] as const)
    );
    return phases.filter((_, at) =>
      spans.some(([first, last]) => first >= 0 && at >= first && at <= Math.max(first, last)) ||
      (spans.length === 0 && nicknames[at] !== undefined && text.includes(nicknames[at]))
    );
  };
}
