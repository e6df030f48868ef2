/** Notes that keep work apart, such as "T005 cannot run in parallel with T004". They outweigh any leave to run together. */
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { NAMED_MAX, type Note, REFERENCE, withoutRemarks } from "./note_text.ts";
import { FOR_ONE_WORKER, hasFewLinks, type Relation } from "./task_notes.ts";

const NAME = String.raw`${REFERENCE}\b`;
const NAMES = String.raw`(${NAME}(?:(?:[-,&/+ ]|and){1,8}${NAME})*)`;
const FILLER = "(?:(?:must|should|can|are|is|all|both|be|run|done|executed?|in) ){0,4}";
const AT_ONCE = String.raw`(?:parallel\w*|together|concurrently)`;
const IN_LINE = String.raw`(?:sequential\w*|in sequence|in order(?! to)|one at a time)`;
/** The glossary turns "can't" into "ca not n't". */
const NOT = String.raw`(?:cannot|(?:(?:can?|must|should) )?not(?: n't| never)?) ${FILLER}`;
const ONE_FILE = "(?:all |both )?(?:share (?:a|one|the same)|(?:edit|modify|touch|change) (?:one|the same)) file";
/** Each wording gives one list that runs in line, or two lists that do not run beside each other. */
const WORDINGS = [
  `${NAMES} ${FILLER}${NOT}${AT_ONCE} with ${NAMES}`,
  `${NAMES} (?:must|should) ${FILLER}(?:complete|completed|finish) before ${NAMES}`,
  `${NAMES},? then ${NAMES}`,
  `${NAMES} ${FILLER}(?:${NOT}${AT_ONCE}\\b(?! with (?!each other))|${IN_LINE}|${ONE_FILE})`,
  `(?:do not(?: n't)? run|avoid running) ${NAMES} (?:in )?${AT_ONCE}`,
  `^${IN_LINE}: ${NAMES}`,
].map((wording) => new RegExp(`(?<![\\w-])${wording}`));
/** These make the sentence a choice, or give leave all the same. */
const CHOICE = /\b(?:if|or|but)\b/;
const SUBJECTS = /^t\d+(?:(?:[-,& ]|and)+t\d+)+/;

/** Makes the later of two tasks or phases that are kept apart wait for the earlier. */
export function findConflicts(notes: Note[], numbered: NumberedReferences): Relation[] {
  return notes.filter(({ text, topic }) => !FOR_ONE_WORKER.test(`${topic} ${text}`)).flatMap(
    ({ text, line: { number: line } }) => {
      const named = (names: string): Part[] =>
        numbered.find(names, line).slice(0, NAMED_MAX).sort((one, other) => one.entry.line - other.entry.line);
      return withoutRemarks(text).split(/[;.] /).filter((sentence) => !CHOICE.test(sentence)).flatMap((sentence) => {
        const [, names, others] = WORDINGS.map((wording) => wording.exec(sentence)).find(Boolean) ?? [];
        if (!names) return [];
        const parts = named(names);
        if (!others) return oneAfterAnother(parts, line);
        const partners = named(others);
        if (!hasFewLinks(parts, partners, text)) return [];
        return [{ first: parts, then: partners, line }, { first: partners, then: parts, line }];
      });
    },
  );
}

/** Puts in line the tasks of a note such as "T007-T010 edit one file: run them sequentially". */
export function findSequential(notes: Note[], numbered: NumberedReferences): Relation[] {
  const telling = notes.filter(({ text }) => /\bsequential/.test(text) && !/\b(?:parallel|if|not|or)\b/.test(text));
  return telling.flatMap(({ text, line: { number: line } }) =>
    oneAfterAnother(numbered.find(SUBJECTS.exec(text)?.[0] ?? "", line), line)
  );
}

function oneAfterAnother(parts: Part[], line: number): Relation[] {
  return parts.slice(1).map((part, at) => ({ first: [parts[at]!], then: [part], line }));
}
