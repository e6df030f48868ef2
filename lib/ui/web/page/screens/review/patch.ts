/** A patch as files, and each file as blocks of lines that can be coloured and drawn one at a time. */
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { codePointOf, spelledOut } from "../../../../text/patch_text.ts";

/** A block ends at the first line at the margin that follows a blank one, where no comment or string is likely open. */
const BLOCK_MIN_LINES = 30;
const BLOCK_MAX_LINES = 80;

export interface Line {
  kind: "same" | "added" | "removed";
  text: string;
  /** Its numbers before and after the change. A line that one side lacks has the number of that side's next. */
  old: number;
  new: number;
  /** What cannot be seen of it, such as its line end. */
  remark?: string;
  /** The line that it replaces, or is replaced by. */
  twin?: Line;
}

export interface Block {
  /** Set on the first block of a hunk: how many lines are left out before it. */
  skipped?: number;
  lines: Line[];
}

export interface FileChange {
  path: string;
  /** Such as `new`, `deleted` or `renamed from a.ts`. */
  notes: string[];
  added: number;
  removed: number;
  blocks: Block[];
}

function linesOf(hunk: StructuredPatchHunk): Line[] {
  const lines: Line[] = [];
  let [old, next] = [hunk.oldStart, hunk.newStart];
  for (const raw of hunk.lines) {
    if (raw.startsWith("\\")) {
      lines.at(-1)!.remark = "no newline at the end";
      continue;
    }
    const kind = raw.startsWith("+") ? "added" : raw.startsWith("-") ? "removed" : "same";
    const hasReturn = raw.endsWith("\r");
    const text = spelledOut(raw.slice(1, hasReturn ? -1 : undefined));
    lines.push({ kind, text, old, new: next, remark: hasReturn ? "CRLF" : undefined });
    if (kind !== "added") old++;
    if (kind !== "removed") next++;
  }
  // A file's usual line end is worth no remark.
  if (lines.every(({ remark }) => remark)) {
    for (const line of lines) if (line.remark === "CRLF") line.remark = undefined;
  }
  return lines;
}

function pairUp(lines: Line[]): void {
  let removed: Line[] = [];
  lines.forEach((line, at) => {
    if (line.kind !== "added" && lines[at - 1]?.kind !== "removed") removed = [];
    if (line.kind === "removed") removed.push(line);
    else if (line.kind === "same") removed = [];
    else if ((line.twin = removed.shift())) line.twin.twin = line;
  });
}

function blocksOf(hunks: StructuredPatchHunk[]): Block[] {
  let shownUpTo = 1;
  return hunks.flatMap((hunk) => {
    const lines = linesOf(hunk);
    pairUp(lines);
    const blocks: Block[] = [{ skipped: Math.max(0, hunk.newStart - shownUpTo), lines: [] }];
    shownUpTo = hunk.newStart + hunk.newLines;
    lines.forEach((line, at) => {
      const { length } = blocks.at(-1)!.lines;
      const isSeam = lines[at - 1]?.text === "" && /^\S/.test(line.text);
      if (length >= BLOCK_MAX_LINES || (length >= BLOCK_MIN_LINES && isSeam)) blocks.push({ lines: [] });
      blocks.at(-1)!.lines.push(line);
    });
    return blocks;
  });
}

function fileOf(file: StructuredPatch): FileChange {
  const { oldFileName = "", newFileName = "", oldMode, newMode, isCreate, isDelete } = file;
  const blocks = blocksOf(file.hunks);
  const count = (wanted: Line["kind"]): number =>
    blocks.reduce((sum, { lines }) => sum + lines.filter(({ kind }) => kind === wanted).length, 0);
  const modes: Record<string, string> = { 100755: "executable", 120000: "symbolic link", 160000: "submodule" };
  const notes = [
    isCreate && "new",
    isDelete && "deleted",
    file.isRename && `renamed from ${shownPath(oldFileName.slice(2))}`,
    file.isBinary && "binary",
    newMode && (modes[newMode] ?? (oldMode && `mode ${oldMode} → ${newMode}`)),
  ].filter((note) => typeof note === "string");
  return {
    path: (isDelete ? oldFileName : newFileName).slice(2),
    notes,
    added: count("added"),
    removed: count("removed"),
    blocks,
  };
}

/** White space is spelled out too, except for single spaces between words, so that no file looks like another. */
export function shownPath(path: string): string {
  return spelledOut(path).replace(/[^\S ]|(?<=^|[/ ]) | (?=$|\/)/g, codePointOf);
}

/** A patch that was cut ends inside a hunk, whose header is made to agree with the lines that are left. */
function mended(patch: string): string {
  const whole = patch.slice(0, patch.lastIndexOf("\n") + 1);
  const [start, lastFile] = [whole.lastIndexOf("\n@@ ") + 1, whole.lastIndexOf("\ndiff --git ") + 1];
  if (start <= lastFile) return whole.slice(0, lastFile);
  const [header, ...lines] = whole.slice(start, -1).split("\n");
  const count = (other: string): number => lines.filter((line) => line[0] !== other && line[0] !== "\\").length;
  const fitted = header!.replace(/^@@ -(\d+)\S* \+(\d+)\S*/, `@@ -$1,${count("+")} +$2,${count("-")}`);
  return `${whole.slice(0, start)}${[fitted, ...lines].join("\n")}\n`;
}

/** Git leaves a name with spaces unquoted, and the parser would take a space or a line separator for its end. */
function withNamesQuoted(patch: string): string {
  const quoted = (name: string): string =>
    `"${name.replaceAll("\u2028", "\\342\\200\\250").replaceAll("\u2029", "\\342\\200\\251")}"`;
  return patch.replace(
    /(?<=^|\n)diff --git [^]*?(?=\n@@ |$)/g,
    (headers) =>
      headers.replace(
        /(\n--- |\n\+\+\+ |\nrename from |\nrename to )([^"\n][^\t\n]*)\t?/g,
        (_, lead, name) => lead + quoted(name),
      ),
  );
}

export function filesOf(patch: string, isCut: boolean): FileChange[] {
  const whole = isCut ? mended(patch) : patch;
  return whole ? parsePatch(withNamesQuoted(whole)).map(fileOf) : [];
}
