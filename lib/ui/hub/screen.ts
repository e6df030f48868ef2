import type { Component, TuiMouseEvent, TuiMouseEventResult } from "@earendil-works/pi-tui/dist/tui.js";
import { FilterPrompt } from "./dialogs/filter_prompt.ts";
import type { Hub } from "./hub.ts";
import { type Exits, handleKey, keyHints } from "./keys.ts";
import type { Pane } from "./panes/pane.ts";
import { type Box, drawBoxes } from "./view/box.ts";
import { cut } from "./view/cells.ts";
import { keysLine, statusLines } from "./view/footer.ts";
import { headerLines } from "./view/header.ts";
import { WELCOME } from "./view/help.ts";
import { type Claim, shareRows, WIDE_COLUMNS } from "./view/layout.ts";

const MIN_COLUMNS = 40;
const MIN_ROWS = 12;
/** With fewer rows than this, only one list or the detail is shown. */
const ALL_PANES_MIN_ROWS = 14;
const LISTS_MAX_COLUMNS = 110;
const WHEEL_ROWS = 3;

/** Where a list was drawn: its top border's row, the rows below that, and its width. */
interface Place {
  pane: Pane;
  y: number;
  height: number;
  width: number;
}

/** The hub as one component: it lays the frame out, and passes keys and the mouse on. */
export class Screen implements Component {
  /** The page keys are the hub's, and not the library's. */
  readonly capturesViewportInput = true;
  #places: Place[] = [];

  constructor(private readonly hub: Hub, private readonly exits: Exits, private readonly rowCount: () => number) {}

  invalidate(): void {}

  handleInput(data: string): void {
    handleKey(data, this.hub, this.exits);
  }

  handleMouse({ type, button, x, y, wheelDelta = 0 }: TuiMouseEvent): TuiMouseEventResult | undefined {
    const { hub } = this;
    const place = this.#places.find((place) => x < place.width && y >= place.y && y <= place.y + place.height);
    if (type === "wheel") {
      if (!place) hub.detail.scrollBy(wheelDelta * WHEEL_ROWS);
      else if (!hub.dialog) {
        hub.focus(place.pane);
        place.pane.move(wheelDelta);
      }
      return { handled: true };
    }
    if (type !== "click" || button !== "left" || !place || hub.dialog) return undefined;
    hub.focus(place.pane);
    if (y > place.y) place.pane.selectRow(y - place.y - 1);
    return { handled: true };
  }

  render(width: number): string[] {
    const { hub } = this;
    const height = this.rowCount();
    this.#places = [];
    if (width < MIN_COLUMNS || height < MIN_ROWS) return [cut(`Too small: ${MIN_COLUMNS}×${MIN_ROWS} at least`, width)];
    const header = headerLines(hub.live, width);
    const status = statusLines(hub, width);
    const room = height - header.length - status.length - 1;
    const dialog = hub.dialog ? drawBoxes([hub.dialog.box(width, room - 2)], width) : [];
    // A dialog's keys may depend on how much of it has found room.
    const { hints, always } = keyHints(hub);
    const body = this.#body(width, room - dialog.length, header.length);
    return [...header, ...body, ...dialog, ...status, keysLine(hints, always, width)];
  }

  #body(width: number, height: number, y: number): string[] {
    const { hub } = this;
    if (height < 3) return Array(height).fill("");
    const isCramped = height < ALL_PANES_MIN_ROWS;
    if (hub.isZoomed || (isCramped && hub.dialog && !(hub.dialog instanceof FilterPrompt))) {
      return drawBoxes([{ ...this.#detail(width, height - 2), isFocused: !hub.dialog }], width);
    }
    if (isCramped) return drawBoxes(this.#lists([hub.pane], [height - 2], width, y, 2), width);
    return width >= WIDE_COLUMNS ? this.#sideBySide(width, height, y) : this.#stacked(width, height, y);
  }

  #sideBySide(width: number, height: number, y: number): string[] {
    const { panes, feed } = this.hub;
    const listsWidth = Math.min(LISTS_MAX_COLUMNS, Math.floor(width * 0.54));
    const isJoined = height < 32;
    const borders = isJoined ? panes.length + 1 : 2 * panes.length;
    const heights = shareRows(panes.map((pane) => this.#claim(pane, Infinity)), height - borders, panes.indexOf(feed));
    const lists = drawBoxes(this.#lists(panes, heights, listsWidth, y, isJoined ? 1 : 2), listsWidth, isJoined);
    const detail = drawBoxes([this.#detail(width - listsWidth, height - 2)], width - listsWidth);
    return lists.map((line, row) => line + detail[row]);
  }

  #stacked(width: number, height: number, y: number): string[] {
    const { panes, feed, pane } = this.hub;
    const shown = height < 26 && pane !== feed ? panes.filter((other) => other !== feed) : panes;
    const rows = height - shown.length - 2;
    const detail: Claim = { least: Math.floor(rows * (pane === feed ? 0.2 : 0.45)), wanted: 0, weight: 4 };
    const heights = shareRows(
      [...shown.map((other) => this.#claim(other, Math.floor(rows / 6))), detail],
      rows,
      shown.length,
    );
    return drawBoxes([...this.#lists(shown, heights, width, y, 1), this.#detail(width, heights.at(-1)!)], width, true);
  }

  /** @param glanceRows The most that a list gets while it does not have the keys. */
  #claim(pane: Pane, glanceRows: number): Claim {
    const isFeed = pane === this.hub.feed;
    const rows = isFeed ? Infinity : pane.list.items.length;
    return pane.isFocused
      ? { least: 1, wanted: rows, weight: 4 }
      : { least: 1, wanted: Math.min(rows, glanceRows), weight: isFeed ? 1 : 2 };
  }

  /** @param borderRows What lies between one list's rows and the next's. */
  #lists(panes: Pane[], heights: number[], width: number, y: number, borderRows: number): Box[] {
    return panes.map((pane, index) => {
      const height = heights[index]!;
      this.#places.push({ pane, y, height, width });
      y += height + borderRows;
      return pane.box(width, height);
    });
  }

  #detail(width: number, height: number): Box {
    const { hub } = this;
    return hub.detail.box(hub.zoomed ?? hub.selectedSubject ?? WELCOME, width, height);
  }
}
