import { PAGE_MAX_CHARS, PAGE_MAX_ITEMS } from "../../protocol/limits.ts";

/** Collects items until a page is full, by their number or by their size. It always takes one. */
export class Page<Item> {
  readonly items: Item[] = [];
  readonly #maxItems: number;
  #chars = 0;

  constructor(limit: number = PAGE_MAX_ITEMS) {
    this.#maxItems = Math.min(limit, PAGE_MAX_ITEMS);
  }

  /** How many more items may fit. */
  get room(): number {
    return this.#chars >= PAGE_MAX_CHARS ? 0 : this.#maxItems - this.items.length;
  }

  /** @param chars The size of the item's variable parts. */
  add(item: Item, chars: number): void {
    this.items.push(item);
    this.#chars += chars;
  }
}
