/** Lays a digest out. Every section is bounded, so its size follows neither the board nor the feed. */
import type { AnswerPolicy, Order } from "../../protocol/ops/concierge.ts";
import { type Delivery, type PhaseCounts, PHASES, type Session, type Task } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import {
  eventLine,
  inQuotes,
  item,
  messageLine,
  type OpenQuestion,
  orderLine,
  questionLine,
  sessionLine,
  taskLine,
} from "./lines.ts";
import { type News, weightOf } from "./news.ts";

const EVENTS_SHOWN = 30;
const TALLIES_SHOWN = 8;

/** The first few of something, and how many there are. */
export interface Sample<Item> {
  items: Item[];
  total: number;
}

export interface BoardFacts {
  path: string;
  counts: PhaseCounts;
  tasks: Task[];
}

export interface DigestFacts {
  at: number;
  answer: AnswerPolicy;
  act: boolean;
  news: News;
  questions: Sample<OpenQuestion>;
  sessions: Sample<Session>;
  boards: Sample<BoardFacts>;
  messages: Delivery[];
  due: Order[];
  orders: Order[];
}

export function renderDigest(facts: DigestFacts): string {
  const { at, answer, act, news, questions, sessions, boards, messages, due, orders } = facts;
  const saidBy = (isUser: boolean): string[] => messages.filter(({ fromUser }) => fromUser === isUser).map(messageLine);
  return [
    oneLine(`Digest of ${new Date(at).toString().slice(0, 21)}. Policy: answer ${answer}, act ${act ? "on" : "off"}.`),
    section("What happened:", eventLines(news), "nothing"),
    section("Open questions:", sampled(questions, questionLine)),
    section("Fleet:", sampled(sessions, sessionLine), "no live session"),
    section("Board:", sampled(boards, boardLines), "no unfinished task"),
    section("Messages from sessions:", saidBy(false)),
    section("Standing orders:", orders.map(orderLine)),
    section("Due now:", due.map(orderLine)),
    section("The user says:", saidBy(true)),
  ].filter(Boolean).join("\n\n");
}

/** Without lines and without `ifEmpty`, the section is left out. */
function section(heading: string, lines: string[], ifEmpty?: string): string {
  return lines.length > 0 ? [heading, ...lines].join("\n") : ifEmpty ? section(heading, [item(ifEmpty)]) : "";
}

function sampled<Item>({ items, total }: Sample<Item>, render: (item: Item) => string | string[]): string[] {
  const more = total > items.length ? [item(`and ${total - items.length} more`)] : [];
  return [...items.flatMap((one) => render(one)), ...more];
}

function boardLines({ path, counts, tasks }: BoardFacts): string[] {
  const tally = PHASES.filter((phase) => counts[phase] > 0).map((phase) => `${counts[phase]} ${phase}`);
  return [item(path ? `board ${inQuotes(path, 300)}:` : "default board:", tally.join(", ")), ...tasks.map(taskLine)];
}

/** The weightiest and newest entries, in their order, and a count of the rest. */
function eventLines({ entries, unread }: News): string[] {
  const ranked = entries.toSorted((a, b) => weightOf(b) - weightOf(a) || b.seq - a.seq);
  const tallies = [...Map.groupBy(ranked.slice(EVENTS_SHOWN), ({ kind, why }) => `${kind} ${why}`)];
  const rest = tallies.slice(0, TALLIES_SHOWN).map(([what, alike]) => `${alike.length} ${what}`);
  const untold = unread + tallies.slice(TALLIES_SHOWN).reduce((sum, [, alike]) => sum + alike.length, 0);
  if (untold > 0) rest.push(`${untold} other entries`);
  const shown = ranked.slice(0, EVENTS_SHOWN).sort((a, b) => a.seq - b.seq).map(eventLine);
  return rest.length > 0 ? [...shown, item("not shown:", rest.join(", "))] : shown;
}
