import { lineError } from "../../../protocol/plan.ts";
import { folded, PHASE_WORDS, STEP_WORDS } from "../../../protocol/plan_names.ts";
import { isTaskId, NUMBER, withoutZeros } from "./numbering.ts";
import type { Part } from "./parts.ts";

const WORD = `(?:${PHASE_WORDS}|${STEP_WORDS})`;
const IS_WORD = new RegExp(`^${WORD}$`);
const IS_PHASE = new RegExp(`^(?:${PHASE_WORDS})$`);
/** "T001", "US-4", "Tasks 2" or a bare "1.2", and whether it ends a range. */
const REFERENCE = new RegExp(
  `(?<![\\w.])(?:(${WORD})s? ?#?|(t|[a-z]{2,10}(?=-)|[a-z]{1,2}(?=\\.?\\d))[-.]?|#)?(${NUMBER})(?![a-z\\d]|\\.\\d)( ?(?:-|\\.\\.+|through|to) ?(?=[a-z-]{0,11} ?\\d))?`,
  "g",
);
/** What may stand between two numbers of one list. */
const JOINT = /^[ ,&+/]*(?:and |or )?$/;
/** Where a list of prerequisites turns to something else. */
const TURN = /\b(?:blocks|before|unblocks|enables|parallel|independent|not|but)\b|\.(?: |$)/;
const TEXT_MAX = 2000;
/** Tasks that ranges may name besides one for each part, so that the links grow with the plan's size. */
const FREE_IN_RANGES = 10_000;

/** Finds the parts that prose names by number, as in "depends on T001, T004-T006" or "Phase 1 is complete". */
export class NumberedReferences {
  readonly #byKey = new Map<string, Part[]>();
  readonly #positions = new Map<Part, number>();
  #leftInRanges: number;

  constructor(private readonly parts: Part[]) {
    this.#leftInRanges = FREE_IN_RANGES + parts.length;
    parts.forEach((part, position) => {
      const { numbering } = part;
      if (!numbering) return;
      this.#positions.set(part, position);
      const { kind, word, number } = numbering;
      const isBare = kind === "outline" || kind === "step" || (kind === "series" && word.length > 3) ||
        isTaskId(numbering);
      for (const key of new Set([`${word} ${number}`, ...isBare ? [` ${number}`] : []])) {
        if (!this.#byKey.get(key)?.push(part)) this.#byKey.set(key, [part]);
      }
    });
  }

  /** The parts that `text` names, if it is one reference or range and nothing else. */
  exactly(text: string, line: number, from: Part): Part[] {
    return text.replace(REFERENCE, "") === "" ? this.find(text, line, from) : [];
  }

  find(written: string, line: number, from?: Part): Part[] {
    // A remark in brackets only explains a reference, unless it holds one, as in "Setup (Phase 1)".
    const text = folded(written.slice(0, TEXT_MAX)).replace(/[*`_\[\]]/g, "")
      .replace(
        /(?<![\w.])0(\d)-(\d\d)\b/g,
        (pair, phase, step) => this.#byKey.has(` ${phase}.${Number(step)}`) ? `${phase}.${step}` : pair,
      )
      .replace(/(?<=\d) ?\([^()]*\)/g, "").split(TURN)[0]!;
    const found: Part[] = [];
    let [end, word, rangeStart] = [0, "", undefined as Part | undefined];
    let isInList = true;
    for (const match of text.matchAll(REFERENCE)) {
      const [whole, named, prefix, number, opensRange] = match;
      isInList = Boolean(named ?? prefix) || (isInList && JOINT.test(text.slice(end, match.index)));
      end = match.index + whole.length;
      word = named ?? prefix ?? word;
      const isCount = word === "" && /^ (?!and|or|through|to|complete|done|being|for)[a-z]/.test(text.slice(end));
      const part = isInList && !isCount ? this.#named(word, withoutZeros(number!), from) : undefined;
      if (part && rangeStart) { for (const between of this.#between(rangeStart, part, line)) found.push(between); }
      if (part) found.push(part);
      rangeStart = opensRange ? part : undefined;
    }
    return found;
  }

  /** Where numbers start again in each list, the one in the same list, or else the last one before. */
  #named(word: string, number: string, from: Part | undefined): Part | undefined {
    const mayBeBare = word === "t" || IS_WORD.test(word);
    const all = this.#byKey.get(`${word} ${number}`) ?? (mayBeBare ? this.#byKey.get(` ${number}`) : undefined) ?? [];
    // "Phase 2" may be the section "2.", but is never T002.
    if (IS_PHASE.test(word) && isTaskId(all[0]?.numbering)) return undefined;
    if (all.length < 2 || !from) return all[0];
    let [low, high] = [0, all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (all[middle]!.entry.line < from.entry.line) low = middle + 1;
      else high = middle;
    }
    return [all[low - 1], all[low]].find((part) => part && part.parent === from.parent) ?? all[low - 1] ?? all[low];
  }

  #between(first: Part, last: Part, line: number): Part[] {
    const between = this.parts.slice(this.#positions.get(first)! + 1, this.#positions.get(last));
    if ((this.#leftInRanges -= between.length) < 0) {
      throw lineError(line, "the ranges name too many prerequisites. Name a heading instead", "limit");
    }
    const { kind, word } = first.numbering!;
    return between.filter(({ numbering, isTask }) =>
      numbering?.kind === kind && numbering.word === word && isTask === first.isTask
    );
  }
}
