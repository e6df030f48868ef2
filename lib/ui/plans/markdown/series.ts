/** Numberings that only their neighbours reveal: "F1" alone is a name, but "F1", "F2" and "F3" are a series. */
import { itemName } from "../../../protocol/plan_names.ts";
import { type Numbering, openingOf, withoutZeros } from "./numbering.ts";
import { type Entry, listOf } from "./outline.ts";

const LABELLED = /^(\p{L}{1,14}(?: \p{L}{1,10})?)([ .-]?)#?(\d{1,6}(?:[.-]\d{1,4}){0,5}[a-z]?)(?![\da-z])(.+)?/u;
const LETTERED = /^(?:\d{1,3}-)?([a-z])[.)] |^第?([一二三四五六七八九十])(?:、|(周|週|天|步|部分))/;
const LETTERS = ["abcdefghijklmnopqrstuvwxyz", "一二三四五六七八九十"];
/** Words that count spans of time or releases, as "Phase" does. */
const PERIOD =
  /^(?:v|version|release|month|quarter|q|weeks|days|epic|round|session|semana|semaine|woche|faz|tahap|jalon|里程碑|周|週|天)$/;
const NAMED_PHASE =
  /^(?:release|delivery|implementation|migration|build|rollout|development) (?:phase|stage|slice|wave|milestone)$/;
/** Words that count things which stand side by side. */
const UNORDERED = /^(?:p|priority(?: p)?|tier|track|lane|(?:work)?stream|agent|team|option|bug|issue)$/;

/** Adds to `numberings` the series among each list, and among the headings of each section. */
export function findSeries(entries: Entry[], numberings: Map<Entry | undefined, Numbering | undefined>): void {
  for (const siblings of Map.groupBy(entries, ({ parent, isHeading }) => `${parent?.line} ${isHeading}`).values()) {
    dropStrayNumbers(siblings, numberings);
    const found = siblings.length < 2 ? [] : siblings.flatMap((entry) => {
      const numbering = numberings.get(entry) ? undefined : labelOf(entry);
      return numbering ? { entry, numbering } : [];
    });
    for (const members of Map.groupBy(found, ({ numbering }) => numbering.word).values()) {
      const count = new Set(members.map(({ numbering }) => numbering.number)).size;
      // A few releases among the many entries of a log are no series.
      const mayBeFew = siblings[0]!.isHeading && members[0]!.numbering.word !== "release";
      const isSeries = count > 1 && count * 2 > members.length && count * (mayBeFew ? 6 : 2) > siblings.length;
      if (isSeries) members.forEach(({ entry, numbering }) => numberings.set(entry, numbering));
    }
  }
}

/** Where one part among many holds the plan's phases, the parts are the chapters of a document, and no phases. */
export function findChapters(entries: Entry[], numberings: Map<Entry | undefined, Numbering | undefined>): void {
  const parts = entries.filter((entry) => entry.isHeading && numberings.get(entry)?.word === "part");
  const holders = parts.filter(({ children }) =>
    children.filter((child) => numberings.get(child)?.kind === "phase").length > 1
  );
  if (holders.length === 1 && parts.length > 3) { for (const part of parts) numberings.get(part)!.kind = "outline"; }
}

/** Boxes that list the titles of most numbered headings in a section, as an overview does, take their numbers. */
export function findOverview(entries: Entry[], numberings: Map<Entry | undefined, Numbering | undefined>): void {
  const headings = entries.filter((entry) => entry.isHeading && numberings.get(entry)?.kind === "outline");
  if (headings.length < 2) return;
  const nameOf = ({ text }: Entry): string => itemName(text.replace(/^\[(.*)\]\(#.*\)/, "$1"));
  const titled = new Map(headings.map((entry) => [nameOf(entry), entry]));
  const sections = Map.groupBy(headings, ({ parent }) => parent);
  const boxes = entries.filter((entry) =>
    entry.box !== undefined && !numberings.get(entry) && !numberings.get(entry.parent)
  );
  for (const list of Map.groupBy(boxes, listOf).values()) {
    const found = list.map((box) => ({ box, heading: titled.get(nameOf(box))! })).filter(({ heading }) => heading);
    const isInOrder = found.every(({ heading }, at) => heading.line > (found[at - 1]?.heading.line ?? 0));
    if (isInOrder && found.length * 2 > Math.max(list.length, sections.get(found[0]?.heading.parent)?.length ?? 0)) {
      for (const { box, heading } of found) numberings.set(box, numberings.get(heading));
    }
  }
}

/** A few titles that start with a number, among many that do not, quote a section or a quantity. */
function dropStrayNumbers(siblings: Entry[], numberings: Map<Entry | undefined, Numbering | undefined>): void {
  const boxes = siblings.filter(({ box, number }) => box !== undefined && number === undefined);
  const numbered = boxes.filter((box) => numberings.get(box)?.kind === "outline");
  const startsCount = numbered.some((box) => /(?:^|\.)[01]$/.test(numberings.get(box)!.number));
  if (numbered.length * 3 <= boxes.length && !startsCount) numbered.forEach((box) => numberings.delete(box));
}

function labelOf({ text, isHeading }: Entry): Numbering | undefined {
  const opening = openingOf(text);
  const as = (word: string, number: string): Numbering => ({
    kind: isHeading && (PERIOD.test(word) || NAMED_PHASE.test(word)) ? "phase" : "series",
    word: NAMED_PHASE.test(word) ? word.split(" ")[1]! : word,
    number: withoutZeros(number),
  });
  const [, latin, chinese, unit = ""] = LETTERED.exec(opening) ?? [];
  if (latin ?? chinese) return as(unit, String(LETTERS[latin ? 0 : 1]!.indexOf(latin ?? chinese!) + 1));
  const [, word, gap, number, rest = ""] = LABELLED.exec(opening) ?? [];
  if (!word || (UNORDERED.test(word) && /^\d+$/.test(number!))) return undefined;
  // "Export 3 files" is a sentence. A label is a code in capitals, or is set off from what follows.
  const isCode = gap !== " " && rest !== "" &&
    text.slice(0, 40).includes(word.toUpperCase() + gap + number!.replace(/[a-z]$/, ""));
  const isLabel = isCode || /^(?:[.:)]| [-(])/.test(rest) || (isHeading && (rest === "" || PERIOD.test(word)));
  return isLabel ? as(word, number!.replaceAll("-", ".")) : undefined;
}

/** Compares numbers such as "2.10" and "2.9" part by part. */
export const compareNumbers: (a: string, b: string) => number = new Intl.Collator("en", { numeric: true }).compare;
