export const PAGE_ITEMS = 100;
/** The window slides when the selection comes this near to an end of it. */
const MARGIN_ITEMS = 30;

export interface Page<Item, Cursor> {
  items: Item[];
  cursor: Cursor | null;
}

/** Two pages of a list of any length, which slide along with the selection. */
export class PageWindow<Item, Cursor> {
  /** Where each earlier page ended, and how many items it had. */
  #passed: { cursor: Cursor; count: number }[] = [];
  /** Where the window's first page ends, if the list goes on behind the window. */
  #next: Cursor | undefined;
  /** Pages of long texts hold few items, and a slide must keep the page that has the selection. */
  #firstCount = 0;
  #isSliding = false;

  constructor(private readonly fetchPage: (cursor: Cursor | undefined) => Promise<Page<Item, Cursor>>) {}

  /** How many items lie before the window. */
  get offset(): number {
    return this.#passed.reduce((sum, { count }) => sum + count, 0);
  }

  rewind(): void {
    this.#passed = [];
    this.#next = undefined;
  }

  /** An item that moves between the two requests may come twice. */
  async load(): Promise<Item[]> {
    const start = this.#passed.at(-1);
    const first = await this.fetchPage(start?.cursor);
    const second = first.cursor === null ? undefined : await this.fetchPage(first.cursor);
    if (start !== this.#passed.at(-1)) return this.load();
    if (first.items.length === 0 && this.#passed.pop()) return this.load();
    this.#next = second?.cursor ? first.cursor! : undefined;
    this.#firstCount = first.items.length;
    this.#isSliding = false;
    return [...first.items, ...second?.items ?? []];
  }

  /** Follows a selection that has moved by `step` to `index`. Returns whether the window has to be loaded again. */
  slide(index: number, length: number, step: number): boolean {
    if (this.#isSliding) return false;
    if (step > 0 && this.#next && index >= Math.max(this.#firstCount, length - MARGIN_ITEMS)) {
      this.#passed.push({ cursor: this.#next, count: this.#firstCount });
    } else if (step >= 0 || index >= Math.min(this.#firstCount, MARGIN_ITEMS) || !this.#passed.pop()) return false;
    return this.#isSliding = true;
  }
}
