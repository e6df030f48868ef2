import { spelledOut } from "./patch_text.ts";
import { bold, cyan, green, type Paint, plain, red } from "./style.ts";

/** A patch that is safe to print. */
export function renderPatch(patch: string): string {
  let isInHunk = false;
  return spelledOut(patch).replace(/\n$/, "").split("\n").map((line) => {
    if (line.startsWith("diff ")) isInHunk = false;
    if (line.startsWith("@@")) isInHunk = true;
    const paints: Record<string, Paint> = { "@": cyan, "+": green, "-": red };
    return (isInHunk ? paints[line[0]!] ?? plain : bold)(line);
  }).join("\n");
}
