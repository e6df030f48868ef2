import { lineError } from "../../protocol/plan.ts";
import type { Entry } from "./markdown_outline.ts";
import { folded, quoted } from "./plan.ts";

/** An item of the file, or the id of a task on the board. */
export type Prerequisite = Entry | number;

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
  readonly #ids = new Map<string, Entry>();
  readonly #titles = new Map<string, Entry[]>();
  readonly #siblings = new Map<Entry | undefined, Map<string, Entry[]>>();
  readonly #previous = new Map<Entry, Entry | undefined>();
  #references = 0;

  constructor(entries: Entry[]) {
    const isNeeded = entries.some(({ after }) => after);
    const last = new Map<Entry | undefined, Entry>();
    const append = (map: Map<string, Entry[]>, key: string, entry: Entry): unknown =>
      map.get(key)?.push(entry) ?? map.set(key, [entry]);
    for (const entry of entries) {
      if (entry.id) {
        const twin = this.#ids.get(referenceKey(entry.id));
        if (twin) throw lineError(entry.line, `the id ${quoted(entry.id)} is also on line ${twin.line}`);
        this.#ids.set(referenceKey(entry.id), entry);
      }
      if (!isNeeded) continue;
      const key = referenceKey(entry.title);
      if (!this.#siblings.has(entry.parent)) this.#siblings.set(entry.parent, new Map());
      append(this.#titles, key, entry);
      append(this.#siblings.get(entry.parent)!, key, entry);
      this.#previous.set(entry, last.get(entry.parent));
      last.set(entry.parent, entry);
    }
  }

  /** The prerequisites in a comma-separated list. The longest run of parts that names something wins. */
  resolve(text: string, line: number, from: Entry): Prerequisite[] {
    const parts = text.split(",", REFERENCES_MAX + 1);
    if ((this.#references += parts.length) > REFERENCES_MAX) {
      throw lineError(line, `the plan names more than ${REFERENCES_MAX.toLocaleString("en")} prerequisites`, "limit");
    }
    const found: Prerequisite[][] = [];
    for (let start = 0, end; start < parts.length; start = end) {
      let match: Prerequisite[] | undefined;
      for (end = Math.min(parts.length, start + COMMAS_MAX + 1); end > start; end--) {
        match = this.#find(referenceKey(parts.slice(start, end).join(",")), line, from);
        if (match) break;
      }
      if (!match) {
        const advice = "Name an item or heading by its whole title or its id, or a task on the board as #7";
        throw lineError(line, `nothing in the plan is called ${quoted(parts[start])}. ${advice}`, "not_found");
      }
      found.push(match);
    }
    return found.flat();
  }

  #find(key: string, line: number, from: Entry): Prerequisite[] | undefined {
    const entry = this.#ids.get(key) ?? this.#byTitle(key, line, from);
    if (entry) return withItems(entry, line);
    if (/^#\d{1,15}$/.test(key)) return [Number(key.slice(1))];
    if (key !== "previous") return NOTHING.test(key) ? [] : undefined;
    const previous = this.#previous.get(from);
    if (!previous) throw lineError(line, `"previous" names nothing: this is the first of its list`, "not_found");
    return withItems(previous, line);
  }

  #byTitle(key: string, line: number, from: Entry): Entry | undefined {
    const all = this.#titles.get(key);
    if (!all || all.length === 1) return all?.[0];
    const others = (entries: Entry[] = []): Entry[] => entries.slice(0, 3).filter((entry) => entry !== from);
    const near = others(this.#siblings.get(from.parent)?.get(key));
    const [first, second] = near.length > 0 ? near : others(all);
    if (!second) return first;
    const advice = `Add "(id: NAME)" to the one you mean, and name that`;
    throw lineError(line, `${quoted(first!.title)} is on both line ${first!.line} and line ${second.line}. ${advice}`);
  }
}

/** Refuses a heading that has no item under it. */
function withItems(entry: Entry, line: number): Entry[] {
  const hasItem = (inner: Entry): boolean => inner.isHeading ? inner.children.some(hasItem) : inner.title !== "";
  if (!hasItem(entry)) throw lineError(line, `there is no item under ${quoted(entry.title)}`, "not_found");
  return [entry];
}
