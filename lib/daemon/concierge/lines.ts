/**
 * The lines of a digest. Each renderer gives one line that starts with "- ", whatever it is given, so no text can open
 * a line or a section. Others' words are also in quotes, so that they cannot pass for the rest of their own line.
 */
import type { Order } from "../../protocol/ops/concierge.ts";
import type { Delivery, FeedEntry, Question, Session, Task } from "../../protocol/shapes.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";

/** Characters of what the user says that reach the concierge. */
export const ASK_MAX = 4000;
const NAME_SHOWN = 60;
const TEXT_SHOWN = 160;
const QUESTION_SHOWN = 600;
const MESSAGE_SHOWN = 1000;
const CHOICES_SHOWN = 10;

type Part = string | number | false | null | undefined;

export function item(...parts: Part[]): string {
  return `- ${oneLine(parts.filter(Boolean).join(" "))}`;
}

export function inQuotes(text: string, max: number = TEXT_SHOWN): string {
  return JSON.stringify(excerpt(text, max));
}

function name(text: string): string {
  return /^[\w.-]+$/.test(text) ? excerpt(text, NAME_SHOWN) : inQuotes(text, NAME_SHOWN);
}

export function taskLine({ id, phase, title, holder, hold, reason }: Task): string {
  return item(
    `#${id} ${phase}`,
    inQuotes(title),
    holder && `held by ${name(holder)}`,
    hold && `waits on ${excerpt(hold, NAME_SHOWN)}`,
    phase === "failed" && reason && `because ${inQuotes(reason)}`,
  );
}

/** An order is meant to be obeyed, so it is whole and bare. */
export function orderLine({ id, by, when, text }: Order): string {
  return item(`order ${id} (${by === "user" ? "the user's" : "your own"}${when ? `, ${when}` : ""}):`, text);
}

export function eventLine({ kind, why, who, task, session, subject, text }: FeedEntry): string {
  return item(
    `${kind} ${why} by ${name(who)}:`,
    kind === "task" ? task && `#${task}` : session,
    subject && inQuotes(subject),
    text && `(${inQuotes(text)})`,
  );
}

export function sessionLine(session: Session): string {
  const { id, state, task, summary, command, capabilities } = session;
  const doing = summary ?? command;
  const isDeaf = !capabilities.includes("messages");
  return item(
    id,
    name(session.name),
    state,
    task && `on #${task}`,
    doing && inQuotes(doing),
    isDeaf && "(no messages)",
  );
}

export interface OpenQuestion extends Question {
  asker: string;
  /** Whether the policy lets the concierge answer it. */
  mayAnswer: boolean;
}

export function questionLine(question: OpenQuestion): string {
  const { id, kind, session, asker, task, text, choices, suggestion, mayAnswer } = question;
  const shown = choices.slice(0, CHOICES_SHOWN).map((choice) => inQuotes(choice, 100));
  if (choices.length > shown.length) shown.push("…");
  return item(
    `question ${id} (${kind === "permission" ? "permission, " : ""}${mayAnswer ? "you may answer" : "suggest only"})`,
    `from ${session} ${name(asker)}${task ? ` on #${task}` : ""}:`,
    inQuotes(text, QUESTION_SHOWN),
    shown.length > 0 && `choices ${shown.join(", ")}`,
    suggestion && `you suggested ${inQuotes(suggestion)}`,
  );
}

export function messageLine({ from, fromSession, fromUser, text }: Delivery): string {
  return fromUser ? item(excerpt(text, ASK_MAX)) : item(fromSession, `${name(from)}:`, inQuotes(text, MESSAGE_SHOWN));
}
