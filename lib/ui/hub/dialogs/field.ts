import { Editor, type EditorTheme } from "@earendil-works/pi-tui/dist/components/editor.js";
import { Input } from "@earendil-works/pi-tui/dist/components/input.js";
import type { TUI } from "@earendil-works/pi-tui/dist/tui.js";
import { excerpt, oneLine, plainText } from "../../../protocol/text.ts";
import { bold, cyan, dim, plain } from "../../text/style.ts";
import { cut, HAS_COLOUR, inverse, visibleWidth } from "../view/cells.ts";
import { keyOf } from "./dialog.ts";

export interface FieldSpec<Name extends string = string> {
  name: Name;
  label: string;
  value?: string;
  /** Shown while it is empty, or beside its choices. */
  hint?: string;
  /** It holds one of these, and not text. */
  choices?: string[];
  /** It holds any number of lines. */
  isLong?: boolean;
  /** The form opens on the field after it. */
  isSkipped?: boolean;
  shows?(values: Record<string, string>): boolean;
}

export interface Field {
  value(): string;
  handleInput(data: string): void;
  rows(width: number, isFocused: boolean): string[];
}

type Start = Pick<FieldSpec, "value" | "hint">;

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** Pasted text is made as safe as any other before a field shows it. */
function cleaned(data: string, clean: (text: string) => string): string {
  if (!data.startsWith(PASTE_START)) return data;
  return PASTE_START + clean(plainText(data.slice(PASTE_START.length, -PASTE_END.length))) + PASTE_END;
}

export function lineField({ value = "", hint = "" }: Start): Field {
  const input = new Input({ prompt: "", placeholder: oneLine(hint), placeholderStyle: dim });
  input.setValue(oneLine(value));
  return {
    value: () => input.getValue().trim(),
    handleInput: (data) => input.handleInput(cleaned(data, (text) => text.replace(/\n+/g, " "))),
    rows(width, isFocused) {
      input.focused = isFocused;
      return isFocused ? input.render(width) : [cut(input.getValue() || dim(oneLine(hint)), width)];
    },
  };
}

function longField({ value = "", hint = "" }: Start, tui: TUI): Field {
  const editor = new Editor(tui, { borderColor: plain } as EditorTheme);
  editor.setText(value);
  return {
    value: () => editor.getExpandedText().trim(),
    handleInput: (data) =>
      keyOf(data) === "alt+enter" ? editor.insertTextAtCursor("\n") : editor.handleInput(cleaned(data, plain)),
    rows(width, isFocused) {
      editor.focused = isFocused;
      if (!isFocused) return [cut(excerpt(editor.getText(), 2 * width), width)];
      // Without the editor's own borders.
      const rows = editor.render(width).slice(1, -1);
      return editor.getText() || !hint ? rows : [cut(`${rows[0]!.trimEnd()} ${dim(oneLine(hint))}`, width)];
    },
  };
}

function choiceField(choices: string[], { value, hint = "" }: Start): Field {
  let chosen = Math.max(0, choices.indexOf(value ?? ""));
  return {
    value: () => choices[chosen]!,
    handleInput(data) {
      const key = keyOf(data);
      const step = key === "left" ? -1 : key === "right" || key === "space" ? 1 : 0;
      const rotated = choices.map((_, offset) => (chosen + 1 + offset) % choices.length);
      const typed = rotated.find((index) => key.length === 1 && choices[index]!.startsWith(key));
      chosen = typed ?? (chosen + step + choices.length) % choices.length;
    },
    rows(width, isFocused) {
      const chips = choices.map((choice, index) => {
        const text = oneLine(choice);
        if (index !== chosen) return dim(` ${text} `);
        return HAS_COLOUR ? (isFocused ? cyan : bold)(inverse(` ${text} `)) : `[${text}]`;
      });
      let first = 0;
      while (first < chosen && visibleWidth(chips.slice(first, chosen + 1).join("")) > width - 4) first++;
      return [cut(`${first > 0 ? "…" : ""}${chips.slice(first).join("")}${hint && `  ${dim(hint)}`}`, width)];
    },
  };
}

export function createField(spec: FieldSpec, tui: TUI): Field {
  return spec.choices ? choiceField(spec.choices, spec) : spec.isLong ? longField(spec, tui) : lineField(spec);
}
