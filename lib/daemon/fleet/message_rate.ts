import { formatDuration } from "../../protocol/duration.ts";
import { RoostError } from "../../protocol/errors.ts";
import { EXCHANGES_MAX_PER_WINDOW, MESSAGE_WINDOW_MS, MESSAGES_MAX_PER_WINDOW } from "../../protocol/limits.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import type { Notices } from "./notices.ts";
import type { SessionRow } from "./session_row.ts";

interface Exchange {
  since: number;
  messages: number;
  turns: number;
  lastSender: string;
}

/**
 * Counts a message between two sessions, and refuses it past the cap. Turns have a much lower cap than messages: a
 * stream one way may be honest work, but two agents that keep answering each other are a loop that the user pays for.
 */
export function countMessage(store: Store, notices: Notices, from: Actor, to: SessionRow): void {
  const now = store.now();
  store.run("DELETE FROM exchanges WHERE since <= ?", now - MESSAGE_WINDOW_MS);
  const pair = [from.id, to.id].sort().join(" ");
  const past = store.get<Exchange>("SELECT * FROM exchanges WHERE pair = ?", pair);
  const since = past?.since ?? now;
  const messages = (past?.messages ?? 0) + 1;
  const turns = (past?.turns ?? 0) + Number(past?.lastSender !== from.id || from.id === to.id);
  if (messages <= MESSAGES_MAX_PER_WINDOW && turns <= EXCHANGES_MAX_PER_WINDOW) {
    store.run("INSERT OR REPLACE INTO exchanges VALUES (?, ?, ?, ?, ?)", pair, since, messages, turns, from.id);
    return;
  }
  const names = [from.name, to.name].sort().join(" and ");
  const text = `${names} hit the cap on messages between two sessions, and may be in a loop`;
  // The refusal undoes this change, so the user is told in one of its own.
  queueMicrotask(() => store.background("tell of a message loop", () => notices.add(ROOST, { text })));
  const wait = formatDuration(since + MESSAGE_WINDOW_MS - now);
  throw new RoostError("limit", `Too many messages between ${names}. Go on with your work; more are taken in ${wait}`);
}
