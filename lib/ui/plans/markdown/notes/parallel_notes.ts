/** Notes such as "T005 and T006 can run in parallel", with which plans loosen their own order. */
import type { Line } from "../lines.ts";
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { TitleWords } from "../title_words.ts";
import { NAMED_MAX, type Note, REFERENCE, withoutRemarks } from "./note_text.ts";

/** Runs of tasks or sections that can all start at one time. Each run keeps its own order. */
export type Strands = Part[][];

/** What one note lets run side by side. */
export interface Peers {
  strands: Strands;
  /** What the note says that they all come after. */
  after: Part[];
  line: number;
}

/** The ways to say "in parallel with", and then those to say "in parallel". */
const BESIDE = /\balongside\b|(?<=\b(?:can|may) [a-z ]{1,20} )while\b|\bindependent(?:ly)? (?:of|from)\b|\[p\] with\b/g;
const AT_ONCE =
  /\bparallel(?:i[sz](?:ed?|able))?\b(?! with each other)|\bin any order|\b(?:simultaneously|concurrently|at the same time)\b|(?<=\b(?:run|start|launch|\[p\]) ?[^:;]{0,80} )together\b|\bparallel with each other|(?<=\b(?:are|proceed) )independent(?:ly)?\b|\bcan be split\b/;
const SENTENCE_END = /[;.] (?![^()]*\))/;
const NAME = /\b(?:t-?|phases? |tasks? )\d/;
const SUBJECT = new RegExp(`^.{0,40}?${NAME.source}`);
/** "With T011's preparation" and "with the review of Phase 3" are only with a part of it. */
const PARTLY =
  /\d(?:'s| (?:prep|polish|work|tests?|service|on the|for the))|\b(?:late|early|parts?)\b|^(?!phase).*\bof .*phase/;
/** "Once the scaffold exists" may well mean one of the partners. */
const UNKNOWN_CONDITION = /\b(?:once|after|when) (?!(?:t-?|phases? |tasks? )\d|foundation|setup)/;
/** A clause with only these words before "parallel" is about the names in its label. */
const FILLER = /^(?:\b(?:all|both|tasks|can|may|be|run|done|proceed|developed|in|fully|independent)\b|\[p\]|[^a-z])*$/;
/** In "with US4, and extends US1" the list of names ends at the comma. */
const NEXT_CLAUSE = /, +(?!(?:and |or )?(?:t-?|phases? |tasks? |us)?\d)/;
const RANGE = /\d ?(?:-|through|to) ?(?:t|phase |task )?\d/g;
const HEDGE =
  /\b(?:if|unless|except|not|cannot|will (?:break|clash|conflict|fail)|or|could|mostly|partially|some|within each|sequen\w+|in order|serial\w*|same file|in one)\b|parallel only/;
/** After "but", such a word takes back what went before. */
const DOUBT =
  /\bbut\b.*\b(?:depend|need|requir|after|sequen|same|share|recommend|coordinat|wait|conflict|must|should|better|prefer)/;
const ORDER = /\b(?:after|once|before|then|first|last|waits?|follows?|depends?|blocks?|requires?|needs?)\b|→|->/;
/** What comes before the subject of a clause, such as "Phase 2:", "Once T004 is done," or other cells. */
const LEAD_IN = /^.*(?:: |→| - |\| |^(?:once|after) [^,]*,)/;
const LISTED = /^t\d+[a-z]?(?:(?:[,&+/ ]|and|with){1,6}t\d+[a-z]?)+/;
/** A list under such a label shares out the work, and what stands on one line of it is for one worker. */
const SHARING_OUT = /\b(?:team|dev\w*|agents?|streams?|tracks?|lanes?|waves?|strategy|path)\b/;
const EXAMPLE = /^[#/ ]*(?:- )?(?:(?:task:? ?)?["\[]?(t\d+[a-z]?(?:-t\d+)?)\b(?! ?[-,/+] ?t\d)|task:? "(.*)")/;
/** "T8 after T7" is about one of the tasks, and so no condition of them all. */
const CONDITION = new RegExp(
  String
    .raw`(?<!\bt\d+ )\b(?:after|once|when|depends?(?: only)? on|needs?|requires?) ((?:${REFERENCE}(?:[-,&/+ ]|and){0,8})+)`,
  "g",
);
/** The most that all notes may let run together. */
const PEERS_MAX = 3000;

/** What the notes let run side by side. */
export function findPeers(parts: Part[], notes: Note[], numbered: NumberedReferences): Peers[] {
  const said = notes.filter(({ line }) => !line.heading).flatMap((note) => {
    const { number: line, kind } = note.line;
    const named = (names: string): Part[] => mostExact(numbered.find(names, line)).slice(0, NAMED_MAX);
    const [label] = note.text.includes(": ")
      ? withoutRemarks(note.text.split(": ")[0]!).split(": ")
      : [EXAMPLE.exec(note.text)?.[1]];
    const text = kind === "literal" ? note.text.replace(/^task: "(t\d+).*" #/, "$1") : note.text;
    return text.split(SENTENCE_END).filter((sentence) =>
      !DOUBT.test(sentence.replace(/\((?![^()]*sequen)[^()]*\)/g, ""))
    )
      .flatMap((sentence) => sentence.replace(/\([^()]*\)/g, (remark) => remark.replace(" but ", " ")).split(/,? but /))
      .filter((clause) => !isStale(clause, named))
      .map((clause): Peers => {
        const strands = strandsIn(isListed(note, clause) ? asSentence(clause) : clause, label ?? "", named);
        const conditions = strands.length > 1 ? [...clause.matchAll(CONDITION)] : [];
        const after = conditions.flatMap(([, names]) => named(names!)).filter((part) => !strands.flat().includes(part));
        return { strands, after, line };
      });
  });
  let room = PEERS_MAX;
  return [...said, ...findExamples(parts, notes, numbered)]
    .filter(({ strands }) => strands.length > 1 && (room -= strands.flat().length) >= 0);
}

/** An id that no task has shows that the tasks were numbered again, so the other ids may mean other tasks too. */
function isStale(clause: string, named: (names: string) => Part[]): boolean {
  return (clause.match(/\bt\d+[a-z]?\b/g) ?? []).some((id) => named(id).length === 0);
}

/** Beside tasks, a phase only says where they are. */
function mostExact(parts: Part[]): Part[] {
  const tasks = parts.filter(({ numbering }) => numbering?.kind !== "phase");
  return [...new Set(tasks.length > 0 ? tasks : parts)];
}

/** Whether the clause only lists single tasks, under a heading or a label that says that such lists run in parallel. */
function isListed({ line, topic }: Note, clause: string): boolean {
  const list = withoutRemarks(clause).replace(/^phase \d+: /, "");
  const rest = list.replace(LISTED, "");
  return line.kind === "item" && AT_ONCE.test(topic) && !HEDGE.test(topic) && !SHARING_OUT.test(topic) &&
    rest !== list && !NAME.test(rest) && !AT_ONCE.test(rest) && rest.search(BESIDE) < 0 && !ORDER.test(rest);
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
  const partners = /^ (?:with|to) (.*)/.exec(after)?.[1]?.split(ORDER)[0]?.split(NEXT_CLAUSE)[0];
  if (partners !== undefined) {
    if (!NAME.test(partners) || PARTLY.test(partners) || UNKNOWN_CONDITION.test(after)) return [];
    const names = isSubject ? subject : label;
    return [named(names), named(partners)].filter(({ length }) => length);
  }
  const listed = /^(?:[\w ]{0,12}: | (?=t\d))(.*?)(?: after .*)?$/.exec(after)?.[1];
  const names = isSubject ? subject : listed ?? (FILLER.test(subject) && !ORDER.test(after) ? label : "");
  // Of two ranges, or of ranges in two phases, each may be meant to run in parallel, or the one beside the other.
  const ranges = (names.match(RANGE) ?? []).length;
  return ranges > 1 || (ranges > 0 && /phase.*phase.*t\d/.test(names)) || ORDER.test(names) ? [] : eachAlone(names);
}

/** The tasks or ranges that stand one to a line, by id or by title, under a line such as "# Launch these together". */
function findExamples(parts: Part[], notes: Note[], numbered: NumberedReferences): Peers[] {
  const titles = new TitleWords(parts);
  const examples: Peers[] = [];
  let [example, previous]: [Strands?, Line?] = [];
  for (const { text, line } of notes) {
    const [, id, title] = EXAMPLE.exec(text) ?? [];
    if (line.number !== (previous?.number ?? 0) + 1 && example?.length) example = undefined;
    previous = line;
    if (!id && !title) {
      const isOpening = line.kind !== "heading" && /^#|: ?$/.test(text) && AT_ONCE.test(text) && !HEDGE.test(text) &&
        !SHARING_OUT.test(text) && !/\bwith\b|\bstories\b|\bphases\b/.test(text);
      example = isOpening ? [] : undefined;
      if (example) examples.push({ strands: example, after: [], line: line.number });
    } else if (ORDER.test(text.replace(/".*"/, "")) || /\bt\d/.test(text.replace(EXAMPLE, "$2"))) example = undefined;
    else if (example && example.length < NAMED_MAX) {
      const run = (id ? numbered.find(id, line.number) : [titles.find(title!, line.number)]).filter((part) =>
        part?.isTask
      );
      if (run.length > 0) example.push(run as Part[]);
    }
  }
  return examples;
}
