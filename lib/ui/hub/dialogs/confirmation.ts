import { oneLine } from "../../../protocol/text.ts";
import { bold } from "../../text/style.ts";
import type { Box } from "../view/box.ts";
import { wrap } from "../view/cells.ts";
import type { KeyHint } from "../view/footer.ts";
import { type Dialog, keyOf } from "./dialog.ts";

/** Only `y` agrees, so that neither a repeated key nor a stray enter can. */
export class Confirmation implements Dialog {
  constructor(
    private readonly question: string,
    private readonly verb: string,
    private readonly onAnswer: (isAgreed: boolean) => void,
  ) {}

  handleInput(data: string): void {
    const key = keyOf(data).toLowerCase();
    if (["y", "n", "q", "escape", "ctrl+c"].includes(key)) this.onAnswer(key === "y");
  }

  box(width: number, maxHeight: number): Box {
    const rows = wrap(` ${bold(oneLine(this.question))}`, width - 3);
    return { title: "Are you sure?", rows, height: Math.min(rows.length, maxHeight), isFocused: true };
  }

  keys(): KeyHint[] {
    return [["y", this.verb], ["n", "cancel"]];
  }
}
