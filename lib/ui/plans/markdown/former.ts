import { fingerprint } from "../../../protocol/plan.ts";
import { folded, formerKey, itemName } from "../../../protocol/plan_names.ts";
import { tidyLine } from "../plan.ts";
import { splitAttributes } from "./attributes.ts";
import type { Entry } from "./outline.ts";

/** How 0.1.0 knew each list item, all of which it took for tasks. A board that it imported remembers them so. */
export class FormerNames {
  readonly #places = new Map<Entry | undefined, string>();

  /** @param idOf The `id:` of an entry that has one. */
  constructor(entries: Entry[], idOf: (entry: Entry) => string | undefined) {
    for (const entry of entries) {
      if (entry.children.length === 0) continue;
      if (entry.isBold) {
        this.#places.set(entry, this.placeOf(entry));
        continue;
      }
      const id = idOf(entry);
      const name = id ? `id:${folded(id)}` : folded(titleOf(entry));
      this.#places.set(entry, fingerprint(`${this.placeOf(entry)}\n${name}`));
    }
  }

  placeOf({ parent }: Entry): string {
    return this.#places.get(parent) ?? "";
  }

  keyOf(entry: Entry): string {
    return formerKey(this.placeOf(entry), itemName(titleOf(entry)));
  }
}

function titleOf({ text, isOptional }: Entry): string {
  return (isOptional ? "* " : "") + splitAttributes(tidyLine(text)).title;
}
