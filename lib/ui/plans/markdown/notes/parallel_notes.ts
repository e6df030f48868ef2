/** Notes such as "T005 and T006 can run in parallel", with which plans loosen their own order. */
import type { Line } from "../lines.ts";
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { TitleWords } from "../title_words.ts";
import { type Note, withoutRemarks } from "./note_text.ts";

/** Runs of tasks or sections that can all start at one time. Each run keeps its own order. */
export type Strands = Part[][];

/** The ways to say "in parallel with", and then those to say "in parallel". */
const BESIDE = /\balongside\b|(?<=\b(?:can|may) [a-z ]{1,20} )while\b|\bindependent(?:ly)? (?:of|from)\b|\[p\] with\b/g;
const AT_ONCE =
  /\bparallel(?:i[sz](?:ed?|able))?\b(?! with each other)|\bin any order|\b(?:simultaneously|concurrently|at the same time)\b|(?<=\b(?:run|start|launch|\[p\]) ?[^:;]{0,80} )together\b|\bparallel with each other|(?<=\b(?:are|proceed) )independent(?:ly)?\b|\bcan be split\b/;
const SENTENCE_END = /[;.] (?![^()]*\))/;
const NAME = /\b(?:t-?|phases? |tasks? )\d/;
const SUBJECT = new RegExp(`^.{0,40}?${NAME.source}`);
/** "With T011's preparation" and "with the review of Phase 3" are only with a part of it. */
const PARTLY = /\d(?:'s| (?:prep|polish|work|tests?|service))|\b(?:late|early|parts?)\b|^(?!phase).*\bof .*phase/;
/** A clause with only these words before "parallel" is about the names in its label. */
const FILLER = /^(?:\b(?:all|both|tasks|can|may|be|run|done|proceed|developed|in|fully|independent)\b|\[p\]|[^a-z])*$/;
const RANGE = /\d ?(?:-|through|to) ?(?:t|phase |task )?\d/g;
const HEDGE =
  /\b(?:if|unless|except|not|cannot|or|could|mostly|partially|some|within each|sequential\w*|serial\w*|same file)\b|parallel only/;
/** After "but", such a word takes back what went before. */
const DOUBT =
  /\bbut\b.*\b(?:depend|need|requir|after|sequen|same|share|recommend|coordinat|wait|conflict|must|should|better|prefer)/;
const ORDER = /\b(?:after|once|before|then|first|last|depends?|blocks?|requires?|needs?)\b|→|->/;
/** What comes before the subject of a clause, such as "Phase 2:", "Once T004 is done," or other cells. */
const LEAD_IN = /^.*(?:: |→| - |\| |^(?:once|after) [^,]*,)/;
const SUBJECTS = /^t\d+(?:(?:[-,& ]|and)+t\d+)+/;
/** A list under such a label shares out the work, and what stands on one line of it is for one worker. */
const SHARING_OUT = /\b(?:team|dev\w*|agents?|streams?|tracks?|lanes?|waves?|strategy|path)\b/;
const EXAMPLE = /^[#/ ]*(?:- )?(?:(?:task:? ?)?["\[]?(t\d+[a-z]?)\b(?![-,/+] ?t\d)|task:? "(.*)")/;
const NAMED_MAX = 50;

/** What the notes let run side by side. */
export function findPeers(parts: Part[], notes: Note[], numbered: NumberedReferences): Strands[] {
  const said = notes.filter(({ line }) => !line.heading).flatMap((note) => {
    const named = (names: string): Part[] => mostExact(numbered.find(names, note.line.number)).slice(0, NAMED_MAX);
    const [label] = note.text.includes(": ")
      ? withoutRemarks(note.text.split(": ")[0]!).split(": ")
      : [EXAMPLE.exec(note.text)?.[1]];
    const text = note.line.kind === "literal" ? note.text.replace(/^task: "(t\d+).*" #/, "$1") : note.text;
    return text.split(SENTENCE_END).filter((sentence) =>
      !DOUBT.test(sentence.replace(/\((?![^()]*sequen)[^()]*\)/g, ""))
    )
      .flatMap((sentence) => sentence.replace(/\([^()]*\)/g, (remark) => remark.replace(" but ", " ")).split(/,? but /))
      .map((clause) => strandsIn(isListed(note, clause) ? asSentence(clause) : clause, label ?? "", named));
  });
  return [...said, ...findExamples(parts, notes, numbered)].filter(({ length }) => length > 1);
}

/** The tasks of which a note such as "T007-T010 edit one file: run them sequentially" takes back the mark [P]. */
export function findSequential(notes: Note[], numbered: NumberedReferences): Set<Part> {
  const telling = notes.filter(({ text }) => /\bsequential/.test(text) && !/\b(?:parallel|if|not|or)\b/.test(text));
  return new Set(telling.flatMap(({ text, line }) => numbered.find(SUBJECTS.exec(text)?.[0] ?? "", line.number)));
}

/** Beside tasks, a phase only says where they are. */
function mostExact(parts: Part[]): Part[] {
  const tasks = parts.filter(({ numbering }) => numbering?.kind !== "phase");
  return [...new Set(tasks.length > 0 ? tasks : parts)];
}

/** Whether the clause only lists tasks, under a heading or a label that says that such lists run in parallel. */
function isListed({ line, topic }: Note, clause: string): boolean {
  const list = withoutRemarks(clause).replace(/^phase \d+: (?!t\d+-t\d+$)/, "");
  return line.kind === "item" && AT_ONCE.test(topic) && !HEDGE.test(topic) && !SHARING_OUT.test(topic) &&
    /^t\d/.test(list) && !AT_ONCE.test(list) && list.search(BESIDE) < 0 && !ORDER.test(list);
}

function asSentence(clause: string): string {
  const [list] = withoutRemarks(clause).replace(/^phase \d+: /, "").split(/ - |: /) as [string];
  if (HEDGE.test(clause)) return "";
  return /\d with t\d/.test(list) ? list.replace(" with ", " parallel with ") : `${list} parallel`;
}

/** The runs that a clause lets start together. `label` is its subject if it has none of its own. */
function strandsIn(clause: string, label: string, named: (names: string) => Part[]): Strands {
  if (
    HEDGE.test(
      clause.replace(/\([^()]*\)/g, (remark) => /(?<!parts of )same file|sequential|\bif\b/.test(remark) ? remark : ""),
    )
  ) return [];
  const plain = withoutRemarks(clause).replace(BESIDE, "parallel with")
    .replace(/(?<=^|: |with )(?:sections? |steps? )?(?=\d+\.\d)|\b(?:section|step)s? (?=\d)/g, "task ");
  const [before = "", after] = plain.replace(/^parallel: (?=.* (?:parallel|any order))/, "").split(AT_ONCE);
  if (after === undefined) return [];
  const subject = before.replace(/(?: - (?:fully|all|can (?:all )?run in))?[- ]+$/, "").replace(LEAD_IN, "");
  const isSubject = SUBJECT.test(subject) && !ORDER.test(subject);
  const eachAlone = (names: string): Strands =>
    named(names).filter(({ title }) => !/marked|\[p\] tasks/.test(plain) || /\[P\]/.test(title)).map((part) => [part]);
  const partners = /^ (?:with|to) (.*)/.exec(after)?.[1]?.split(ORDER)[0];
  if (partners !== undefined) {
    if (!NAME.test(partners) || PARTLY.test(partners)) return [];
    const names = isSubject ? subject : label;
    return [...names.search(RANGE) < 0 ? eachAlone(names) : [named(names)], named(partners)].filter(({ length }) =>
      length
    );
  }
  const listed = /^(?:[\w ]{0,12}: | (?=t\d))(.*?)(?: after .*)?$/.exec(after)?.[1];
  const names = isSubject ? subject : listed ?? (FILLER.test(subject) && !ORDER.test(after) ? label : "");
  // Of two ranges, or of ranges in two phases, each may be meant to run in parallel, or the one beside the other.
  const ranges = (names.match(RANGE) ?? []).length;
  return ranges > 1 || (ranges > 0 && /phase.*phase.*t\d/.test(names)) || ORDER.test(names) ? [] : eachAlone(names);
}

/** The tasks that stand one to a line, by id or by title, under a line such as "# Launch these together". */
function findExamples(parts: Part[], notes: Note[], numbered: NumberedReferences): Strands[] {
  const titles = new TitleWords(parts);
  const examples: Strands[] = [];
  let [example, previous]: [Strands?, Line?] = [];
  for (const { text, line } of notes) {
    const [, id, title] = EXAMPLE.exec(text) ?? [];
    if (line.number !== (previous?.number ?? 0) + 1 && example?.length) example = undefined;
    previous = line;
    if (!id && !title) {
      const isOpening = line.kind !== "heading" && /(?:^#|:$)/.test(text) && AT_ONCE.test(text) && !HEDGE.test(text) &&
        !SHARING_OUT.test(text) && !/\bwith\b|\bstories\b|\bphases\b/.test(text);
      example = isOpening ? examples[examples.push([]) - 1] : undefined;
    } else if (ORDER.test(text.replace(/".*"/, "")) || /\b(?:after|depends on) t\d/.test(text)) example = undefined;
    else if (example && example.length < NAMED_MAX) {
      const part = id ? numbered.find(id, line.number)[0] : titles.find(title!, line.number);
      if (part?.isTask) example.push([part]);
    }
  }
  return examples;
}
