import type { Pane } from "../panes/pane.ts";
import type { Box } from "../view/box.ts";
import type { KeyHint } from "../view/footer.ts";
import { type Dialog, keyOf } from "./dialog.ts";
import { type Field, lineField } from "./field.ts";

/** Filters a list as the user types. */
export class FilterPrompt implements Dialog {
  readonly #field: Field;

  constructor(private readonly pane: Pane, private readonly close: () => void) {
    this.#field = lineField({ value: pane.filter, hint: pane.filterHint });
  }

  handleInput(data: string): void {
    const key = keyOf(data);
    if (key === "up" || key === "down") return this.pane.move(key === "up" ? -1 : 1);
    if (key === "enter") return this.close();
    const isCancelled = key === "escape" || key === "ctrl+c";
    if (isCancelled) this.close();
    else this.#field.handleInput(data);
    const filter = isCancelled ? "" : this.#field.value();
    if (filter !== this.pane.filter) this.pane.setFilter(filter);
  }

  box(width: number): Box {
    const rows = this.#field.rows(width - 4, true).map((row) => ` ${row}`);
    return { title: `Filter the ${this.pane.title.toLowerCase()}`, rows, height: 1, isFocused: true };
  }

  keys(): KeyHint[] {
    return [["enter", "keep"], ["↑↓", "select"], ["esc", "clear"]];
  }
}
