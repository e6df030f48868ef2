import { isTerminal } from "../../platform/stdio.ts";
import type { Phase, SessionState } from "../../protocol/shapes.ts";

export type Paint = (text: string) => string;

let hasColour: boolean | undefined;

function sgr(on: number, off: number): Paint {
  return (text) => {
    hasColour ??= !process.env.NO_COLOR && process.env.TERM !== "dumb" && isTerminal(1);
    return hasColour && text ? `\x1b[${on}m${text}\x1b[${off}m` : text;
  };
}

export const plain: Paint = (text) => text;
export const bold = sgr(1, 22);
export const dim = sgr(2, 22);
export const red = sgr(31, 39);
export const green = sgr(32, 39);
export const yellow = sgr(33, 39);
export const magenta = sgr(35, 39);
export const cyan = sgr(36, 39);

/** One colour for each state, wherever it is shown. */
export const STATE_PAINT: Record<Phase | SessionState, Paint> = {
  claimed: cyan,
  working: cyan,
  review: magenta,
  waiting: yellow,
  ready: plain,
  idle: plain,
  blocked: dim,
  failed: red,
  done: green,
  dropped: dim,
  stopped: dim,
};

/** Each phase has its own mark, so that a board reads without colour. */
export const PHASE_MARKS: Record<Phase, string> = {
  claimed: "●",
  review: "◆",
  ready: "○",
  blocked: "◌",
  failed: "✗",
  done: "✓",
  dropped: "–",
};

export function paintState(state: Phase | SessionState): string {
  return (STATE_PAINT[state] ?? plain)(state);
}
