import { IDS_MAX } from "../../protocol/limits.ts";
import { lineError, PLAN_LINKS_MAX } from "../../protocol/plan.ts";
import type { Entry } from "./markdown_outline.ts";
import { folded, quoted } from "./plan.ts";

/** An item of the file, or the id of a task on the board. */
export type Prerequisite = Entry | number;

const NOTHING = /^(none|nothing|n\/a|-|)$/;
/** Commas that one title may hold and still be named without quotes. */
const COMMAS_MAX = 8;

/** How a title is compared with a reference to it: without case, emphasis, quotes or a closing stop. */
function referenceKey(text: string): string {
  return folded(text).replace(/[*`"“”]/g, "").replace(/ ?, ?/g, ",").replace(/[.:]$/, "").trim();
}

/**
 * What each item waits on: its sub-items and whatever it names. What a heading or an item names also holds back
 * everything below it, since that is where the work is done.
 */
export function linkEntries(entries: Entry[]): Map<Entry, Prerequisite[]> {
  const names = new Names(entries);
  const links = new Map<Entry, Prerequisite[]>();
  const inherited = new Map<Entry | undefined, Prerequisite[]>();
  let total = 0;
  for (const entry of entries) {
    const named = (entry.after ?? []).flatMap(({ line, text }) => names.resolve(text, line, entry));
    const above = inherited.get(entry.parent) ?? [];
    const children = entry.children.filter(({ title }) => title !== "");
    const outside = named.filter((other) => typeof other === "number" || !isWithin(other, entry));
    const passedOn = outside.length > 0 ? above.concat(outside) : above;
    if (children.length > 0) inherited.set(entry, passedOn);
    const all = entry.isHeading ? passedOn : [...new Set([...children, ...named, ...children.length > 0 ? [] : above])];
    total += all.length;
    if (all.length > IDS_MAX || total > PLAN_LINKS_MAX) {
      const limit = all.length > IDS_MAX ? `${IDS_MAX} for a task` : `${PLAN_LINKS_MAX} for a plan`;
      throw lineError(
        entry.line,
        `too many prerequisites (at most ${limit}). Group them under items, and name those`,
        "limit",
      );
    }
    if (!entry.isHeading) links.set(entry, all);
  }
  return links;
}

function isWithin(entry: Entry, ancestor: Entry): boolean {
  let above = entry.parent;
  while (above && above.line > ancestor.line) above = above.parent;
  return above === ancestor;
}

/** Finds what an `after:` names. */
class Names {
  readonly #ids = new Map<string, Entry>();
  readonly #titles = new Map<string, Entry[]>();
  readonly #siblings = new Map<Entry | undefined, Map<string, Entry[]>>();
  readonly #previous = new Map<Entry, Entry | undefined>();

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
    const parts = text.split(",");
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
    if (entry) return itemsOf(entry, line);
    if (/^#\d{1,15}$/.test(key)) return [Number(key.slice(1))];
    if (key !== "previous") return NOTHING.test(key) ? [] : undefined;
    const previous = this.#previous.get(from);
    if (!previous) throw lineError(line, `"previous" names nothing: this is the first of its list`, "not_found");
    return itemsOf(previous, line);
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

/** An item itself, or the outermost items under a heading. */
function itemsOf(entry: Entry, line: number): Entry[] {
  const under = (inner: Entry): Entry[] => inner.isHeading ? inner.children.flatMap(under) : inner.title ? [inner] : [];
  const items = under(entry);
  if (items.length === 0) throw lineError(line, `there is no item under ${quoted(entry.title)}`, "not_found");
  return items;
}
