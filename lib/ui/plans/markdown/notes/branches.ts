/** Drawings in which lines branch off to what waits, as in "└── Phase 3" under "Phase 2". */
import type { Note } from "./note_text.ts";

/** A name in a drawing, and the column that it starts in. */
interface Label {
  text: string;
  column: number;
}

const BRANCH = /^[ │|]*(?=[├└╰`+]-?[─>→-]|─+[►▶>])/;
/** Where branches meet again, what follows waits on more than the name that it hangs from. */
const JOIN = /[┐┘┤╮╯┴^↑]/;
const LABEL = /[\p{L}\d][^─→►▶│├└┬]*/gu;

/** Each branch, as the text that it hangs from and its own. */
export function findBranches(notes: Note[]): [string, string][] {
  return blocksOf(notes).filter((block) => !block.some(({ line }) => JOIN.test(line.text))).flatMap((block) => {
    const rows: Label[][] = [];
    return block.flatMap(({ line }): [string, string][] => {
      const text = " ".repeat(line.indent) + line.text.replace(/-+>/g, (arrow) => "→".repeat(arrow.length));
      const labels = [...text.matchAll(LABEL)].map(({ 0: text, index }) => ({ text, column: index }));
      const fork = BRANCH.exec(text.replaceAll("→", "-"))?.[0].length;
      const isAbove = ({ column }: Label): boolean => column <= fork!;
      const stem = fork === undefined ? undefined : rows.findLast((row) => row.some(isAbove))?.findLast(isAbove);
      rows.push(labels);
      return stem && labels[0] ? [[stem.text, labels[0].text]] : [];
    });
  });
}

function blocksOf(notes: Note[]): Note[][] {
  const blocks: Note[][] = [];
  let block: Note[] | undefined;
  for (const note of notes) {
    if (!note.line.continues) block = note.line.kind === "literal" ? blocks[blocks.push([]) - 1] : undefined;
    else block?.push(note);
  }
  return blocks;
}
