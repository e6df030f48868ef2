/** About as long as it takes to see that the screen has changed and to hold a finger back. */
const SETTLE_MS = 600;
const EXPECTED_MS = 3000;

/** A list with one item selected. The selection belongs to the item, wherever a new list puts it. */
export class Selection<Item> {
  #items: Item[] = [];
  #index = 0;
  #top = 0;
  #displacedAt = -Infinity;
  #expected = { key: undefined as unknown, until: 0 };

  constructor(private readonly keyOf: (item: Item) => unknown) {}

  get items(): readonly Item[] {
    return this.#items;
  }

  get index(): number {
    return this.#index;
  }

  get selected(): Item | undefined {
    return this.#items[this.#index];
  }

  /** Whether the selected item has only just left by itself, so that a key was probably still meant for it. */
  get isDisplaced(): boolean {
    return performance.now() - this.#displacedAt < SETTLE_MS;
  }

  /** The user has acted on the selected item, and will not be surprised if it goes. */
  expectToLeave(): void {
    this.#expected = { key: this.#selectedKey(), until: performance.now() + EXPECTED_MS };
  }

  /** Takes a new list. If the selected item is not in it, the one that has its place is selected. */
  replace(items: Item[]): void {
    const key = this.#selectedKey();
    const found = items.findIndex((item) => this.keyOf(item) === key);
    const isExpected = key === this.#expected.key && performance.now() < this.#expected.until;
    if (found < 0 && key !== undefined && !isExpected) this.#displacedAt = performance.now();
    const index = found < 0 ? Math.max(0, Math.min(this.#index, items.length - 1)) : found;
    // The selected row stays where the eye is, unless the list is at its start.
    if (this.#top > 0) this.#top += index - this.#index;
    this.#items = items;
    this.#index = index;
  }

  moveTo(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.#items.length - 1));
    this.#displacedAt = -Infinity;
  }

  /** Returns whether the list has it. */
  select(key: unknown): boolean {
    const index = this.#items.findIndex((item) => this.keyOf(item) === key);
    if (index >= 0) this.moveTo(index);
    return index >= 0;
  }

  /** The index of the first row to show in `height` rows, scrolled no further than the selection needs. */
  topFor(height: number): number {
    const lowest = Math.max(0, this.#index - Math.max(1, height) + 1);
    return this.#top = Math.max(lowest, Math.min(this.#top, this.#index, this.#items.length - height));
  }

  #selectedKey(): unknown {
    return this.selected === undefined ? undefined : this.keyOf(this.selected);
  }
}
