/** Notes on what whole phases wait for, such as "US3 (Phase 5): Depends on US2", which end most of spec-kit's plans. */
import { type Notices, quoted } from "../../plan.ts";
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { findBranches } from "./branches.ts";
import { ARROW, inEnglish, type Note } from "./note_text.ts";

/** All that the notes say a phase waits on. */
export interface Placement {
  /** The earlier phases and tasks that they mention with it, however loosely. */
  mentioned: Set<Part>;
  /** Those of them that it is plainly said to depend on. */
  firm: Set<Part>;
  /** They say enough, and nothing vague, so it need not wait on any other phase. */
  isComplete?: boolean;
}

const WAITS =
  /^ ?(?:depends? (?:only )?on|(?:can )?(?:starts? |runs? |begins? |be [a-z ]{1,24} )?(?:right |immediately )?after|requires?|needs?) /;
const FREE =
  /^(?:no dependenc\w+|depends on (?:none|nothing)|independent)(?: (?:on|of|from) (?:any )?other (?:user )?stories)?\W*$/;
const SUBJECT =
  /^(.{1,100}?)(?:: | (?=(?:all |both )?(?:depends?|requires?|needs?|builds?|can start after|starts|must|blocks?) ))(.*)/;
const CLAUSE_END = / - |[;.] |[,(]? but /;
/** From here on, a clause tells what the phase does not wait on. */
const TURN = /\b(?:no|not|blocks?|before|parallel\w*|independent\w*)\b/;
const HOLDS_BACK = /\b(?:blocks?|before) (.*)|\b(all other \w+) depend/;
const REQUIRED_FOR = /^(.*) (?:is|are) (?:required|needed|a prerequisite)\b.* (?:for|by) (.*)/;
const LIST = /\bphases? \d+(?:\.\d+)?(?:(?:[-,&/+ ]|and|through|to){1,6}(?:phase )?\d+(?:\.\d+)?\b)*/g;
const VAGUE =
  /\b(?:all|any|other|previous|prior|earlier|stor(?:y|ies)|rest|every\w*|remaining)\b|\d\+(?! ?(?:phase|\d))/;
const SEVERAL = /\bstories\b|\b(?:all|any|other|previous|prior|earlier) (?:\w+ )?(?:phase|story)/;
const ONE_LINE = /\bsequential (?:execution|order) is (?:recommended|required)|\bavoid parallel (?:execution|work)/i;
const CLOSING = /\b(?:polish|final|release)/;
const STORY_TITLE = /\b(?:user stor|us-?\d)/;
const PHASES_MAX = 100;

/** What the notes say that each phase waits on. */
export function placePhases(
  parts: Part[],
  notes: Note[],
  read: (text: string) => string,
  numbered: NumberedReferences,
  notices: Notices,
): Map<Part, Placement> {
  const phases = parts.filter(({ entry, numbering }) => entry.isHeading && numbering?.kind === "phase");
  const placements = new Map<Part, Placement>();
  if (phases.length > PHASES_MAX || notes.some(asksForOneLine)) return placements;
  for (const phase of phases) placements.set(phase, { mentioned: new Set(), firm: new Set() });
  // "Phase 1.5" is put in later, to finish Phase 1, and the notes are seldom brought up to date.
  const inserted = new Map(
    phases.map((
      phase,
    ) => [phase, phases.filter(({ numbering }) => numbering!.number === `${phase.numbering!.number}.5`)]),
  );
  const link = (waiters: Part[], named: Part[], how: "mentioned" | "firm" = "mentioned"): void => {
    const needs = [...new Set(named)].flatMap((other) => [other, ...inserted.get(other) ?? []]);
    for (const phase of waiters) {
      const known = placements.get(phase)![how];
      for (const other of needs) if (other.entry.line < phase.entry.line) known.add(other);
    }
  };
  const namedIn = namerOf(phases);
  const [free, vague] = [new Set<Part>(), new Set<Part>()];
  for (const [stem, branch] of findBranches(notes)) {
    const [needs, waiters] = [stem, branch].map((label) => namedIn(read(label).replace(/(?<=\d) ?[(:\[].*/, "")));
    link(waiters!, [...needs!, ...namedIn(read(branch).split(TURN)[0]!.replace(/[()]/g, " ").replace(/^.*?\d/, ""))]);
    // A drawing hangs the closing phase from the last branch, for want of a way to join them.
    link(waiters!.filter((phase) => !CLOSING.test(inEnglish(phase.title))), needs!, "firm");
  }
  let above: { subjects: Part[]; indent: number } | undefined;
  for (const { text: plain, line } of notes) {
    // "Or one by one: US1 → US2" is only a choice.
    const chain = /\bor\b/.test(plain) ? [] : plain.split(ARROW).map((step) => namedIn(step.split(TURN)[0]!));
    chain.forEach((step, at) => link(step, chain[at - 1] ?? []));
    const [, required = "", by = ""] = REQUIRED_FOR.exec(plain) ?? [];
    link(namedIn(by), namedIn(required));
    const [, subject = "", rest = ""] = SUBJECT.exec(plain) ?? [];
    const subjects = namedIn(subject);
    // An item under "US3: …" that says "Requires US2" is about US3 too.
    if (line.kind !== "item" || line.indent <= (above?.indent ?? Infinity)) {
      above = line.kind === "item" ? { subjects, indent: line.indent } : undefined;
    } else if (WAITS.test(plain)) link(above!.subjects, namedIn(plain.split(TURN)[0]!));
    const isAboutOne = subjects.length === 1 && !VAGUE.test(subject);
    for (const clause of subjects.length > 0 ? rest.split(CLAUSE_END) : []) {
      if (onlyIntegrates(clause, rest)) continue;
      if (/^t\d/.test(clause)) {
        // What one of its tasks waits on is not known from the rest of the note.
        if (isAboutOne && /\b(?:after|depends?|needs?|requires?)\b/.test(clause) && SEVERAL.test(clause)) {
          vague.add(subjects[0]!);
        }
        continue;
      }
      if (isAboutOne && FREE.test(clause.replace(/\(.*/, ""))) free.add(subjects[0]!);
      const claim = clause.split(TURN)[0]!;
      const [, named, others] = HOLDS_BACK.exec(clause) ?? [];
      const needs = [
        ...namedIn(claim),
        ...numbered.find(claim.match(/\bt\d+[a-z]?(?:-t\d+)?/g)?.join() ?? "", line.number),
      ];
      link(subjects, needs);
      if (named ?? others) link(VAGUE.test(named ?? others!) ? phases : namedIn(named!), subjects);
      if (isAboutOne && !others && (WAITS.test(claim) ? VAGUE : SEVERAL).test(claim)) {
        vague.add(subjects[0]!);
      }
      if (isAboutOne && WAITS.test(claim)) link(subjects, needs, "firm");
    }
  }
  for (const [phase, placement] of placements) {
    const { mentioned, firm } = placement;
    // A story that needs no other story still needs what was set up for them all.
    if (free.has(phase)) {
      link(
        [phase],
        phases.filter(({ title }) => !STORY_TITLE.test(inEnglish(title))).filter(() =>
          STORY_TITLE.test(inEnglish(phase.title))
        ),
      );
    }
    placement.isComplete = !vague.has(phase) && (firm.size > 0 || free.has(phase));
    const last = Math.max(...[...firm].map(({ entry }) => entry.line));
    const doubt = [...mentioned].find(({ entry }) => entry.line > last);
    if (placement.isComplete && firm.size > 0 && doubt) {
      const text = `The notes differ on whether ${quoted(phase.title)} needs ${quoted(doubt.title)}, so it waits`;
      notices.add(phase.entry.line, text, "notes differ");
    }
  }
  return placements;
}

/** Stories that need nothing of each other may still edit one file, and the notes then advise against parallel work. */
function asksForOneLine({ text }: Note): boolean {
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
    const spans = [...text.match(LIST) ?? [], ...text.replace(/ ?\([^()]*\)/g, "").match(LIST) ?? []].flatMap((list) =>
      [...list.matchAll(/([\d.]+)(?: ?(?:-|through|to) ?(?:phase )?([\d.]+))?/g)]
        .map(([, first, last = first]) => [positionOf(first!), positionOf(last!)] as const)
    );
    return phases.filter((_, at) =>
      spans.some(([first, last]) => first >= 0 && at >= first && at <= Math.max(first, last)) ||
      (spans.length === 0 && nicknames[at] !== undefined && text.includes(nicknames[at]))
    );
  };
}
