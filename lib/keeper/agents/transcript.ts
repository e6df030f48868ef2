import { excerpt, plainText } from "../../protocol/text.ts";

const LINE_MAX = 200;
const OUTPUT_LINES = 6;
/** Enough of the agent's latest words for a summary or the reason of a failed attempt. */
const WORDS_KEPT = 2000;

/** Writes a conversation as text for people: `>` is what the agent was told, `*` a tool call, `!` a remark of roost's. */
export class Transcript {
  readonly #write: (text: string) => void;
  #atLineStart = true;
  #speaking = false;
  #message: string | undefined;
  #words = "";
  #activity = "";

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  /** The start of what the agent said last in this turn. */
  get lastWords(): string {
    return this.#words.trim();
  }

  /** One line on what the agent is doing, or on what it said last. */
  get summary(): string {
    return excerpt(this.#speaking ? this.lastWords.split("\n")[0]! : this.#activity, LINE_MAX);
  }

  told(text: string): void {
    this.#words = "";
    this.#block("> ", text, "> ");
  }

  said(piece: string, message?: string): void {
    if (message !== this.#message) {
      this.endLine();
      this.#speaking = false;
      this.#message = message;
    }
    const text = plainText(this.#speaking ? piece : piece.trimStart());
    if (text === "") return;
    this.#words = ((this.#speaking ? this.#words : "") + text).slice(0, WORDS_KEPT);
    this.#speaking = true;
    // Indented, so that nothing the agent says can pass for a line of the user's or of roost's.
    this.#write(text.replace(/(^|\n)(?=[^\n])/g, (start) => start || this.#atLineStart ? `${start}  ` : ""));
    this.#atLineStart = text.endsWith("\n");
  }

  toolStarted(title: string): void {
    this.#activity = title;
    this.#block("* ", excerpt(title, 5 * LINE_MAX));
  }

  toolEnded(output: string, failed: boolean): void {
    const lines = plainText(output).trimEnd().split("\n");
    const shown = lines.slice(0, OUTPUT_LINES).map((line) => line.slice(0, LINE_MAX).toWellFormed());
    if (lines.length > OUTPUT_LINES) shown.push(`… ${lines.length - OUTPUT_LINES} more`);
    if (failed || output.trim()) this.#block(failed ? "  | failed: " : "  | ", shown.join("\n"), "  | ");
  }

  noted(text: string): void {
    this.#activity = text;
    this.#block("! ", text);
  }

  endLine(): void {
    if (!this.#atLineStart) this.#write("\n");
    this.#atLineStart = true;
  }

  #block(mark: string, text: string, laterMark = "  "): void {
    this.endLine();
    this.#speaking = false;
    this.#write(`${mark}${plainText(text).trimEnd().replaceAll("\n", `\n${laterMark}`)}\n`);
  }
}
