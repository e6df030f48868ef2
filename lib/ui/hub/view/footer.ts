import { counted } from "../../../protocol/text.ts";
import { totalOf } from "../../text/facts.ts";
import { bold, dim, green, plain, red, yellow } from "../../text/style.ts";
import { poolToResume } from "../actions/pools.ts";
import type { Hub } from "../hub.ts";
import { cut, grouped, keyCap, spread, visibleWidth, wrap } from "./cells.ts";

const MESSAGE_MAX_ROWS = 4;
const TONES = { good: green, bad: red, plain };

export type KeyHint = [key: string, label: string];

/** As many of `hints` as fit, and then all of `always`. */
export function keysLine(hints: KeyHint[], always: KeyHint[], width: number): string {
  const shown = ([key, label]: KeyHint): string => `${keyCap(key)} ${label}`;
  const right = always.map(([key, label]) => `${keyCap(key)} ${dim(label)} `).join(" ");
  let left = "";
  for (const hint of hints) {
    const longer = `${left}${left ? "  " : " "}${shown(hint)}`;
    if (visibleWidth(longer) + visibleWidth(right) + 2 > width) break;
    left = longer;
  }
  return spread(left, right, width);
}

/** What to do next, when there is something. */
function advice(hub: Hub): string {
  const { live, pane, inbox, isZoomed } = hub;
  const { tasks, stalls, inbox: needs } = live.overview;
  const press = (key: string, what: string): string => `Press ${keyCap(key)} to ${what}`;
  if (isZoomed) return "";
  if (needs > 0 && pane !== inbox) {
    return `${yellow(needs === 1 ? "1 thing needs you." : `${grouped(needs)} things need you.`)} ${
      press("I", "see the inbox")
    }`;
  }
  const held = poolToResume(hub);
  if (held) return press("U", `resume pool ${held.id}`);
  if (totalOf(tasks) === 0) return press("a", "add a task");
  if (stalls.some(({ next }) => next.startsWith("roost work"))) return press("w", "start workers");
  return "";
}

/** The rows above the keys: the daemon's absence, else the outcome of the last key, else advice. */
export function statusLines(hub: Hub, width: number): string[] {
  const { message, absence, unanswered } = hub;
  if (absence) {
    const next = absence === "shut down" ? `Press ${keyCap("D")} to start it` : "The agents go on. Reconnecting…";
    const waiting = unanswered > 0 ? ` (${counted(unanswered, "change")} to send)` : "";
    return [cut(` ${bold(yellow(`The daemon is ${absence}.`))} ${next}${waiting}`, width)];
  }
  if (!message) return [cut(` ${hub.dialog ? "" : advice(hub)}`, width)];
  const rows = wrap(` ${TONES[message.tone](message.text)}`, width);
  return rows.slice(0, MESSAGE_MAX_ROWS);
}
