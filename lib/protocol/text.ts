// deno-lint-ignore-file no-control-regex
const BREAKS = /[\t\n\v\f\r\u0085\u2028\u2029]+/g;
/** C0 and C1 controls, and the marks that reorder the text around them. */
const CONTROLS = /[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]/g;
/** CSI and terminated OSC sequences. The bounds keep the scan linear. */
const ESCAPE_SEQUENCES = /\x1b\[[0-?]{0,64}[ -/]{0,8}[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)/g;
const OTHER_LINE_ENDS = /\r+\n?|[\v\f\u0085\u2028\u2029]/g;
const UNSAFE_IN_JSON = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Folds text to one line: each run of line breaks and tabs becomes one space, and other controls go. */
export function oneLine(text: string): string {
  return text.replace(CONTROLS, "").replace(BREAKS, " ").trim();
}

/** Text that keeps its lines and tabs but can neither move a terminal's cursor nor recolour it. */
export function plainText(text: string): string {
  return text.replace(ESCAPE_SEQUENCES, "").replace(OTHER_LINE_ENDS, "\n").replace(CONTROLS, "");
}

/** One line of at most `max` characters, with an ellipsis where it was cut. */
export function excerpt(text: string, max: number): string {
  const line = oneLine(plainText(text.trimStart().slice(0, max * 8)));
  return line.length <= max ? line : `${line.slice(0, max - 1).toWellFormed()}…`;
}

/** JSON that is safe to print: `JSON.stringify` leaves C1 controls as they are, and terminals obey them. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value).replace(
    UNSAFE_IN_JSON,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** `1 task`, `2 tasks`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Text as a Markdown quotation, so that none of its lines can pass for a line of the prompt around it. */
export function quoted(text: string): string {
  return plainText(text).trim().replace(/^/gm, "> ");
}

/** What a board is called on one short line: its repository's folder. It is empty for the default board. */
export function repositoryName(board: string): string {
  return oneLine(board.slice(board.lastIndexOf("/") + 1));
}

/** A failure without its command and output. A check's failure states its error first, and then repeats it below those. */
export function gistOf(failure: string): string {
  return failure.split("\n$ ")[0]!;
}
