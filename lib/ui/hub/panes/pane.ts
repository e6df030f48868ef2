import type { FeedEntry } from "../../../protocol/shapes.ts";
import { oneLine } from "../../../protocol/text.ts";
import type { Live } from "../../app/live/live.ts";
import type { Selection } from "../../app/live/selection.ts";
import { dim } from "../../text/style.ts";
import type { Column } from "../../text/table.ts";
import type { Binding } from "../actions/action.ts";
import type { Subject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import type { Box } from "../view/box.ts";
import { grouped, tableRows } from "../view/cells.ts";

/** One of the hub's lists. Without an item type: any of them. */
// deno-lint-ignore no-explicit-any
export abstract class Pane<Item = any> {
  abstract readonly title: string;
  abstract readonly list: Selection<Item>;
  protected abstract readonly columns: Column<Item>[];
  /** Shown in place of an empty list. */
  protected abstract readonly emptyText: string;
  /** What can be typed as its filter. */
  readonly filterHint: string = "words to look for";
  /** Whether the selection is the user's. Until then the pane opens on its first item. */
  protected keepsSelection = false;
  #isFocused = false;
  /** The index of the item in the first row that was drawn. */
  #top = 0;
  #filter = "";
  #words: string[] = [];

  constructor(protected readonly live: Live) {}

  /** Loads the list again, at once. */
  abstract reload(): Promise<void>;
  /** Called for every entry of the feed, so it only notes what is stale. */
  abstract hear(entry: FeedEntry): void;
  abstract subjectOf(item: Item): Subject;
  abstract bindingsOf(item: Item, hub: Hub): Binding[];
  /** For the right end of its border. */
  protected abstract note(): string;

  get isFocused(): boolean {
    return this.#isFocused;
  }

  setFocus(isFocused: boolean): void {
    if (isFocused && !this.#isFocused && !this.keepsSelection) this.list.moveTo(0);
    this.#isFocused = isFocused;
    this.keepsSelection ||= isFocused;
  }

  get filter(): string {
    return this.#filter;
  }

  setFilter(typed: string): void {
    this.#filter = oneLine(typed);
    this.#words = this.#filter.toLowerCase().split(" ").filter(Boolean);
    this.list.expectToLeave();
    this.refilter();
  }

  /** Either infinity goes to that end. */
  move(step: number): void {
    this.list.moveTo(this.list.index + step);
  }

  /** Selects the item that was drawn in this row. */
  selectRow(row: number): void {
    this.move(this.#top + row - this.list.index);
  }

  /** Without the keys it shows its start, where the most pressing items are. */
  box(width: number, height: number): Box {
    const { isFocused, list: { items, index } } = this;
    const top = this.#top = isFocused ? this.list.topFor(height) : 0;
    const rows = items.length === 0
      ? [`  ${dim(this.filter ? "Nothing matches. esc clears the filter" : this.emptyText)}`]
      : tableRows(items.slice(top, top + height), this.columns, width - 2, isFocused ? index - top : -1);
    const title = this.filter ? `${this.title} /${this.filter}` : this.title;
    return { title, note: this.note(), rows, height, isFocused };
  }

  /** Makes the list afresh, after a change to what it is made from. */
  refilter(): void {
    this.reload();
  }

  /** Whether the texts hold every word of the filter between them. */
  protected matches(texts: () => unknown[]): boolean {
    if (this.#words.length === 0) return true;
    const text = texts().join(" ").toLowerCase();
    return this.#words.every((word) => text.includes(word));
  }

  /** Such as `3 of 12`, or `12` while it does not have the keys. */
  protected position(total: number, offset: number = 0): string {
    if (total === 0) return "";
    return !this.isFocused
      ? grouped(total)
      : `${grouped(Math.min(total, offset + this.list.index + 1))} of ${grouped(total)}`;
  }
}
