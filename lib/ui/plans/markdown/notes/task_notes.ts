/** Notes that put tasks in order, such as "T008 blocks T009" and "T001 → T002, T003 → T004". */
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { ARROW, type Note, withoutRemarks } from "./note_text.ts";

export interface Relation {
  first: Part[];
  then: Part[];
  /** It is said plainly enough to make a task wait on one that stands below it. */
  isFirm?: boolean;
  line: number;
}

/** A relation, with the ids of its tasks as they are written. */
type Link = [first: string | undefined, then: string | undefined, isFirm?: boolean];

const ID = String.raw`(?:t-?|tasks? )\d+(?:\.\d+)*[a-z]?`;
const IDS = new RegExp(String.raw`\b${ID}(?:(?:[-,&/+ ]|and){1,8}${ID})*`, "g");
/** An order for one worker is a choice, and does not say what a task needs. */
export const FOR_ONE_WORKER = /\b(?:single|solo|one)[- ](?:dev|agent|person|engineer)/;
const VERB = "(?:also |all |both )?(?:(?:must|should|is|are) )?(?:completes? |finish |comes? |runs? |be done )?" +
  "(?:(blocks?|before|precedes?|(?:a )?prerequisites? (?:for|of))|depends? on|builds? on|requires?|needs?|" +
  `follows?|(?:can start (?:immediately )?)?after|blocked by|waits? (?:for|on)) (?=${ID})`;
const IN_WORDS = new RegExp(`^(${IDS.source}) ${VERB}(.*)`);
/** Where a second statement starts, as in "T2 depends on T1, T3 depends on T2". */
const NEXT_STATEMENT = new RegExp(`(?:,? and|,) (?=${ID} ${VERB})|\\bthen\\b`);

export function findRelations(notes: Note[], numbered: NumberedReferences): Relation[] {
  return notes.flatMap(({ text, topic, line: { number: line, kind } }) => {
    const named = (ids: string = ""): Part[] => numbered.find(ids, line);
    return [...withoutRemarks(text).split(/; |\. /), ...inRemarks(text)]
      .flatMap((clause) =>
        (kind === "literal" ? undefined : inWords(clause)) ?? (FOR_ONE_WORKER.test(topic) ? [] : byArrows(clause))
      )
      .map(([first, then, isFirm]) => ({ first: named(first), then: named(then), isFirm, line }))
      .filter(({ first, then }) => first.length * then.length > 0 && hasFewLinks(first, then, text));
  });
}

/** Links may only grow with the plan's size, so a note gives at most two for each of its characters. */
export function hasFewLinks(first: Part[], then: Part[], note: string): boolean {
  return first.length * then.length <= 2 * note.length;
}

function inWords(clause: string): Link[] | undefined {
  const [, subject, blocks, more] = IN_WORDS.exec(clause.replace(/^.*?: /, "")) ?? [];
  if (!more) return undefined;
  const next = NEXT_STATEMENT.exec(more);
  const rest = more.slice(0, next?.index);
  const link: Link = blocks ? [subject, rest.match(IDS)![0], true] : [rest, subject, true];
  return [link, ...(next && inWords(more.slice(next.index + next[0].length))) ?? []];
}

/** Two chains may share a line, so only the ids that touch an arrow count. */
function byArrows(clause: string): Link[] {
  const steps = clause.split(ARROW).map((step) => step.match(IDS) ?? []);
  return steps.slice(1).map((step, at) => [steps[at]!.at(-1), step[0]]);
}

/** Clauses in brackets that put one task after another, as in "(different files; T8 after T7, same file)". */
function inRemarks(text: string): string[] {
  return [...text.matchAll(/(\bt\d+ )?\(([^()]*)\)/g)]
    .flatMap(([, subject = "", remark]) =>
      remark!.split(/; | - /).map((clause) => /^t\d/.test(clause) ? clause : subject + clause)
    )
    .filter((clause) => /^t\d+ (?:(?:can start (?:immediately )?)?after|before|follows) t\d/.test(clause));
}
