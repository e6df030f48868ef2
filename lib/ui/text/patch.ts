import type { TaskDiff } from "../../protocol/ops/gate.ts";
import { oneLine } from "../../protocol/text.ts";
import { bold, cyan, green, type Paint, plain, red } from "./style.ts";

/** Controls and marks that reorder text, but not a tab or the line ends LF and CRLF. */
// deno-lint-ignore no-control-regex
const HIDDEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/** A patch that is safe to print. Control characters are spelled out, not dropped: a reviewer should see them. */
export function renderPatch(patch: string): string {
  const spelled = patch.replace(
    HIDDEN,
    (char) => `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
  let isInHunk = false;
  return spelled.replace(/\n$/, "").split("\n").map((line) => {
    if (line.startsWith("diff ")) isInHunk = false;
    if (line.startsWith("@@")) isInHunk = true;
    const paints: Record<string, Paint> = { "@": cyan, "+": green, "-": red };
    return (isInHunk ? paints[line[0]!] ?? plain : bold)(line);
  }).join("\n");
}

/** Says how to read the rest of a patch that was cut. */
export function cutNote({ fork, commit, worktree }: TaskDiff): string {
  const way = commit
    ? `For all of it: git diff ${fork!.slice(0, 12)} ${commit.slice(0, 12)}`
    : `The rest is in ${worktree}`;
  return oneLine(`The patch is cut here. ${way}`);
}
