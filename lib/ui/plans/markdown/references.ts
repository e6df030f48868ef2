import type { RoostError } from "../../../protocol/errors.ts";
import { lineError } from "../../../protocol/plan.ts";
import { folded, itemName, wordsInName } from "../../../protocol/plan_names.ts";
import { quoted } from "../plan.ts";
import type { Part } from "./parts.ts";

/** A part of the file, or the id of a task on the board. */
export type Prerequisite = Part | number;

const NOTHING = /^(none|nothing|n\/a|-|)$/;
/** Commas that one title may hold and still be named without quotes. */
const COMMAS_MAX = 8;
const REFERENCES_MAX = 300_000;

/** How a title is compared with a reference to it: without case, emphasis, quotes or a closing stop. */
function referenceKey(text: string): string {
  return folded(text).replace(/[*`"“”]/g, "").replace(/ ?, ?/g, ",").replace(/[.:]$/, "").trim();
}

/** Finds what an `after:` names. */
export class Names {
  readonly #ids = new Map<string, Part>();
  readonly #titles = new Map<string, Part[]>();
  readonly #unnumbered = new Map<string, Part[]>();
  readonly #siblings = new Map<Part | undefined, Map<string, Part[]>>();
  readonly #previous = new Map<Part, Part | undefined>();
  #references = 0;

  constructor(parts: Part[]) {
    const isNeeded = parts.some(({ after }) => after);
    const last = new Map<Part | undefined, Part>();
    const append = (map: Map<string, Part[]>, key: string, part: Part): unknown =>
      map.get(key)?.push(part) ?? map.set(key, [part]);
    for (const part of parts) {
      if (part.id) {
        const twin = this.#ids.get(referenceKey(part.id));
        if (twin) throw lineError(part.entry.line, `the id ${quoted(part.id)} is also on line ${twin.entry.line}`);
        this.#ids.set(referenceKey(part.id), part);
      }
      if (!isNeeded) continue;
      const key = referenceKey(part.title);
      if (!this.#siblings.has(part.parent)) this.#siblings.set(part.parent, new Map());
      // A numbered step can be named without its number.
      for (const name of new Set([key, referenceKey(wordsInName(itemName(part.title)))])) {
        append(name === key ? this.#titles : this.#unnumbered, name, part);
      }
      append(this.#siblings.get(part.parent)!, key, part);
      this.#previous.set(part, last.get(part.parent));
      last.set(part.parent, part);
    }
  }

  /**
   * The prerequisites in a comma-separated list, or the error that says why it names none. The longest run of pieces
   * that names something wins.
   *
   * @param byNumber Finds what a piece names that is no title and no id.
   */
  resolve(
    text: string,
    line: number,
    from: Part,
    mayNameBoard: boolean,
    byNumber: (piece: string) => Part[],
  ): Prerequisite[] | RoostError {
    const pieces = text.split(",", REFERENCES_MAX + 1);
    if ((this.#references += pieces.length) > REFERENCES_MAX) {
      throw lineError(line, `the plan names more than ${REFERENCES_MAX.toLocaleString("en")} prerequisites`, "limit");
    }
    const found: Prerequisite[][] = [];
    for (let start = 0, end; start < pieces.length; start = end) {
      let match: Prerequisite[] | RoostError | undefined;
      for (end = Math.min(pieces.length, start + COMMAS_MAX + 1); end > start; end--) {
        const key = referenceKey(pieces.slice(start, end).join(","));
        match = mayNameBoard && /^#\d{1,15}$/.test(key) && !this.#ids.has(key)
          ? [Number(key.slice(1))]
          : this.#find(key, line, from);
        if (!match && end === start + 1) {
          const numbered = byNumber(key);
          if (numbered.length > 0) match = numbered;
        }
        if (match) break;
      }
      if (match instanceof Error) return match;
      if (!match) {
        const advice = "Name an item or heading by its whole title or its id, or a task on the board as #7";
        return lineError(line, `nothing in the plan is called ${quoted(pieces[start])}. ${advice}`, "not_found");
      }
      found.push(match);
    }
    return found.flat();
  }

  #find(key: string, line: number, from: Part): Part[] | RoostError | undefined {
    const part = this.#ids.get(key) ?? this.#byTitle(key, line, from);
    if (part) return part instanceof Error ? part : [part];
    if (key !== "previous") return NOTHING.test(key) ? [] : undefined;
    const previous = this.#previous.get(from);
    return previous
      ? [previous]
      : lineError(line, `"previous" names nothing: this is the first of its list`, "not_found");
  }

  #byTitle(key: string, line: number, from: Part): Part | RoostError | undefined {
    const all = this.#titles.get(key) ?? this.#unnumbered.get(key);
    if (!all || all.length === 1) return all?.[0];
    const others = (parts: Part[] = []): Part[] => parts.slice(0, 3).filter((part) => part !== from);
    const near = others(this.#siblings.get(from.parent)?.get(key));
    const [first, second] = near.length > 0 ? near : others(all);
    if (!second) return first;
    const lines = `line ${first!.entry.line} and line ${second.entry.line}`;
    return lineError(
      line,
      `${quoted(first!.title)} is on both ${lines}. Add "(id: NAME)" to the one you mean, and name that`,
    );
  }
}
