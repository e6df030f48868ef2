/** Notes such as "T005 and T006 can run in parallel", with which spec-kit's plans loosen their own order. */
import type { Line } from "./lines.ts";
import { noteReader } from "./note_text.ts";
import { NumberedReferences } from "./numbered_references.ts";
import type { Part } from "./parts.ts";

const TELLING = /parall?el|any order|simultaneous|concurrently|并行|並行|並列|平行/i;
const AT_ONCE = /\bparallel(?:i[sz]ed?)?\b|\bin any order|\bsimultaneously|\bconcurrently/;
const NAME = /\b(?:t-?|phases? |tasks? )\d/;
const RANGE = /\d ?(?:-|through|to) ?(?:t|phase |task )?\d/g;
const HEDGE =
  /\b(?:if|unless|except|but|not|cannot|or|could|mostly|partially|some|marked|within each|sequential\w*)\b|parallel only/;
/** What comes before the subject of a clause, such as "Phase 2:", "Once T004 is done," or other cells. */
const LEAD_IN = /^.*(?:: |→| - |\| |^(?:once|after) [^,]*,)/;
const SUBJECTS = /^[-*+ ]*(T\d+(?:(?:[-–,& ]|and)+T\d+)+)/;
const [NOTE_CHARS_MAX, NOTES_MAX, NAMED_MAX] = [300, 100, 50];

/** The parts that start together with the one before them, since the notes say so of each that they would pass. */
export function findCompanions(parts: Part[], notes: Line[]): Set<Part> {
  const peers = findPeers(parts, notes);
  const companions = new Set<Part>();
  if (peers.size === 0) return companions;
  const arePeers = (one: Part, other: Part): boolean => peers.get(one)?.has(other) || areMarked(one, other);
  /** A note may name the tasks of several sub-headings, as in "T008-T014". */
  const holdPeers = (one: Part, other: Part): boolean =>
    !one.numbering && !other.numbering && !one.isTask && !other.isTask &&
    one.children.every((task) => other.children.every((next) => peers.get(task)?.has(next)));
  for (const siblings of Map.groupBy(parts, ({ parent }) => parent).values()) {
    let group: Part[] = [];
    for (const part of siblings) {
      const fits = peers.has(part) ? arePeers : holdPeers;
      if (group.length > 0 && group.every((other) => fits(part, other))) companions.add(part);
      else group = [];
      group.push(part);
    }
  }
  return companions;
}

/** The tasks of which a note such as "T007-T010 edit one file: run them sequentially" takes back the mark [P]. */
export function findSequential(parts: Part[], notes: Line[]): Set<Part> {
  const telling = notes.filter(({ text }) =>
    text.length < NOTE_CHARS_MAX && /\bsequential/i.test(text) && !/\b(?:parallel|if|not|or)\b/i.test(text)
  );
  if (telling.length === 0) return new Set();
  const numbered = new NumberedReferences(parts);
  return new Set(
    telling.slice(0, NOTES_MAX).flatMap(({ text, number }) => numbered.find(SUBJECTS.exec(text)?.[1] ?? "", number)),
  );
}

function areMarked(...parts: Part[]): boolean {
  return parts.every(({ title }) => /\[P\]|\(P\)/.test(title));
}

function findPeers(parts: Part[], notes: Line[]): Map<Part, Set<Part>> {
  const peers = new Map<Part, Set<Part>>();
  const telling = notes.filter(({ text }) => text.length < NOTE_CHARS_MAX && TELLING.test(text));
  if (telling.length === 0) return peers;
  const numbered = new NumberedReferences(parts);
  const read = noteReader(parts);
  const pair = (one: Part, other: Part): unknown => peers.get(one)?.add(other) ?? peers.set(one, new Set([other]));
  for (const { text, number } of telling.slice(0, NOTES_MAX)) {
    for (const sides of read(text).split(/; |\. /).map(sidesOf)) {
      const [ones = [], others = []] = sides.map((names) => numbered.find(names, number).slice(0, NAMED_MAX));
      for (const one of ones) {
        for (const other of others) {
          pair(one, other);
          pair(other, one);
        }
      }
    }
  }
  return peers;
}

/** "The parser (T004) and the printer (T005)" names its tasks in brackets alone, which are otherwise remarks. */
function withIdsInPlace(clause: string): string {
  if (/\bt-?\d/.test(clause.replace(/\([^()]*\)/g, ""))) return clause;
  return clause.replace(/\((t\d[-t\d, ]*)\)/g, "$1");
}

/** The two lists of names of which a clause says that each of the one may run beside each of the other. */
function sidesOf(clause: string): string[] {
  if (HEDGE.test(clause.replace(/\([^()]*\)/g, (remark) => /same file|\bif\b/.test(remark) ? remark : ""))) return [];
  const plain = withIdsInPlace(clause).replace(/phase \d+ \((tasks [^()]*)\)/, "$1").replace(/ ?\([^()]*\)/g, "")
    .replace(/(?<=^|: |with )(?:sections? |steps? )?(?=\d+\.\d)|\b(?:section|step)s? (?=\d)/g, "task ");
  const [before = "", after] = plain.replace(/^parallel: (?=.* (?:parallel|any order))/, "").split(AT_ONCE);
  if (after === undefined) return [];
  const subject = before.replace(/[- ]+$/, "").replace(LEAD_IN, "");
  // Two ranges are two strands, each in its own order.
  if ((plain.match(RANGE) ?? []).length > 1 && !/ (?:after|once) /.test(after)) return [];
  const partners = /^ with (.*?)(?: after .*| once .*)?$/.exec(after)?.[1];
  if (partners !== undefined) {
    // "With T011's preparation" is only with a part of it.
    if (!/^(?:t-?|phases? |tasks? )\d.*(?<=\d)\W*$/.test(partners)) return [];
    return [NAME.test(subject) && !/\b(?:after|depends?)\b/.test(subject) ? subject : before.split(": ")[0]!, partners];
  }
  const listed = /^(?:[\w ]{0,12}: | (?=t\d))(.*?)(?: after .*)?$/.exec(after)?.[1];
  const names = NAME.test(before) ? subject : listed ?? "";
  const isOneList = (names.match(RANGE) ?? []).length < 2 && !/\b(?:after|before|then|depends?)\b/.test(names);
  return isOneList ? [names, names] : [];
}
