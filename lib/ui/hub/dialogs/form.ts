import type { TUI } from "@earendil-works/pi-tui/dist/tui.js";
import { messageOf } from "../../../protocol/errors.ts";
import { excerpt, oneLine } from "../../../protocol/text.ts";
import { dim, red } from "../../text/style.ts";
import type { Box } from "../view/box.ts";
import { keyCap, wrap } from "../view/cells.ts";
import type { KeyHint } from "../view/footer.ts";
import { type Dialog, keyOf } from "./dialog.ts";
import { createField, type Field, type FieldSpec } from "./field.ts";

const ERROR_MAX_CHARS = 400;

export interface FormSpec<Name extends string> {
  title: string;
  intro?: string;
  /** What enter does. */
  verb: string;
  fields: FieldSpec<Name>[];
  /** Resolves to what to tell the user. If it throws, the form stays open with all that was typed. */
  submit(values: Record<Name, string>, changed: Partial<Record<Name, string>>): Promise<string>;
}

export interface FormHost {
  tui: TUI;
  close(): void;
  /** Told even if the form was closed while it was being sent. */
  report(text: string, tone: "good" | "bad"): void;
}

interface Entry<Name extends string> {
  spec: FieldSpec<Name>;
  field: Field;
  initial: string;
}

export class Form<Name extends string> implements Dialog {
  readonly #entries: Entry<Name>[];
  #current: Entry<Name>;
  #error = "";
  #isSending = false;
  #isClosed = false;

  constructor(private readonly spec: FormSpec<Name>, private readonly host: FormHost) {
    this.#entries = spec.fields.map((spec) => {
      const field = createField(spec, host.tui);
      return { spec, field, initial: field.value() };
    });
    this.#current = this.#shown().find(({ spec }) => !spec.isSkipped)!;
  }

  handleInput(data: string): void {
    const key = keyOf(data);
    if (key === "escape" || key === "ctrl+c") return this.#close();
    if (this.#isSending) return;
    if (key === "enter" && data !== "\n") return void this.#submit();
    const { spec, field } = this.#current;
    const keepsArrows = spec.isLong && field.value() !== "";
    const step = key === "tab" || (key === "down" && !keepsArrows)
      ? 1
      : key === "shift+tab" || (key === "up" && !keepsArrows)
      ? -1
      : 0;
    if (step === 0) return field.handleInput(data);
    const shown = this.#shown();
    this.#current = shown.at((shown.indexOf(this.#current) + step) % shown.length)!;
  }

  box(width: number, maxHeight: number): Box {
    const shown = this.#shown();
    const labelWidth = Math.max(...this.#entries.map(({ spec }) => spec.label.length));
    const fields = shown.map((entry) => {
      const isCurrent = entry === this.#current;
      const label = (isCurrent ? keyCap : dim)(`${isCurrent ? "▸" : " "} ${entry.spec.label.padEnd(labelWidth)}  `);
      return entry.field.rows(width - labelWidth - 7, isCurrent)
        .map((row, index) => (index === 0 ? label : " ".repeat(labelWidth + 4)) + row);
    });
    const intro = this.spec.intro ? wrap(`  ${oneLine(this.spec.intro)}`, width - 3) : [];
    const error = this.#error ? wrap(`  ${red(this.#error)}`, width - 3) : [];
    const above = intro.length + fields.slice(0, shown.indexOf(this.#current)).flat().length;
    const all = [...intro, ...fields.flat(), ...error];
    const rows = all.slice(Math.max(0, Math.min(above, all.length - maxHeight))).slice(0, maxHeight);
    const note = this.#isSending ? dim("sending…") : "";
    return { title: oneLine(this.spec.title), note, rows, height: rows.length, isFocused: true };
  }

  keys(): KeyHint[] {
    if (this.#isSending) return [["esc", "close; it is still sent"]];
    const { choices, isLong } = this.#current.spec;
    const hints: (KeyHint | false | undefined)[] = [
      ["enter", this.spec.verb],
      this.#entries.length > 1 && ["tab", "next field"],
      choices && ["←→", "choose"],
      isLong && ["ctrl+j", "new line"],
      ["esc", "cancel"],
    ];
    return hints.filter((hint): hint is KeyHint => Boolean(hint));
  }

  #values(entries: Entry<Name>[] = this.#entries): Record<Name, string> {
    return Object.fromEntries(entries.map(({ spec, field }) => [spec.name, field.value()])) as Record<Name, string>;
  }

  #shown(): Entry<Name>[] {
    const values = this.#values();
    return this.#entries.filter(({ spec }) => spec.shows?.(values) ?? true);
  }

  #close(): void {
    if (!this.#isClosed) this.host.close();
    this.#isClosed = true;
  }

  async #submit(): Promise<void> {
    this.#isSending = true;
    this.#error = "";
    try {
      const changed = this.#values(this.#entries.filter(({ field, initial }) => field.value() !== initial));
      const outcome = await this.spec.submit(this.#values(), changed);
      this.#close();
      this.host.report(outcome, "good");
    } catch (error) {
      this.#error = excerpt(messageOf(error), ERROR_MAX_CHARS);
      if (this.#isClosed) this.host.report(this.#error, "bad");
    }
    this.#isSending = false;
    this.host.tui.requestRender();
  }
}
