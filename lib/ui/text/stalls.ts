import type { Stall } from "../../protocol/stalls.ts";
import { oneLine } from "../../protocol/text.ts";
import { dim, type Paint, plain, yellow } from "./style.ts";
import { clock } from "./text.ts";

/** The end comes first, so that it survives on a line that is cut. */
export function stallText({ text, until }: Stall): string {
  return oneLine(until ? `Until ${clock(until)}: ${text}` : text);
}

export function stallPaint({ kind }: Stall): Paint {
  return kind === "empty" ? plain : yellow;
}

/** The reason, and below it the command to run next. */
export function stallLines(stall: Stall): [string, string] {
  const remark = stall.until ? " tries sooner" : "";
  return [stallPaint(stall)(stallText(stall)), dim(`  → ${oneLine(stall.next)}${remark}`)];
}
