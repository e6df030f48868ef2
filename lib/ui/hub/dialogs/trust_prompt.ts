import { bold, yellow } from "../../text/style.ts";
import type { Box } from "../view/box.ts";
import { wrap } from "../view/cells.ts";
import type { KeyHint } from "../view/footer.ts";
import { type Dialog, keyOf } from "./dialog.ts";

/** Asks the user to trust the project file, but only while the screen has room for all of its settings. */
export class TrustPrompt implements Dialog {
  #isAllShown = false;

  constructor(
    private readonly heading: string,
    private readonly settings: string[],
    private readonly onAnswer: (isAgreed: boolean) => void,
  ) {}

  handleInput(data: string): void {
    const key = keyOf(data).toLowerCase();
    if (key === "y" && this.#isAllShown) this.onAnswer(true);
    else if (["n", "q", "escape", "ctrl+c"].includes(key)) this.onAnswer(false);
  }

  box(width: number, maxHeight: number): Box {
    const rowsOf = (lines: string[]): string[] => lines.flatMap((line) => wrap(` ${line}`, width - 3));
    const all = rowsOf([bold(this.heading), ...this.settings.flatMap((setting) => setting.split("\n"))]);
    this.#isAllShown = all.length <= maxHeight;
    const rows = this.#isAllShown
      ? all
      : rowsOf([bold(this.heading), yellow("It is too long to show here. Read it, then run `roost trust`")]);
    return { title: "Trust it?", rows, height: Math.min(rows.length, maxHeight), isFocused: true };
  }

  keys(): KeyHint[] {
    return this.#isAllShown ? [["y", "trust"], ["n", "cancel"]] : [["n", "cancel"]];
  }
}
