import type { ConciergeStatus } from "../../protocol/ops/concierge.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Concierge } from "./concierge.ts";
import { countUnread } from "./mail.ts";
import { newsAfter, WEIGHT, weightOf } from "./news.ts";
import type { Parts } from "./parts.ts";
import { loadConcierge } from "./settings.ts";

export function conciergeStatus(
  { store, feed, sessions }: Parts,
  { budget, orders, waker }: Concierge,
): ConciergeStatus {
  const row = loadConcierge(store);
  const { session, answer, lineAt, wakesPerHour, budgetUsd, heartbeatMs } = row;
  const on = row.onSince !== null;
  const limit = on ? waker.heldBack(row) : undefined;
  const news = on ? newsAfter({ store, feed }, row.cursor) : undefined;
  const folded = (text: string | null): string | null => text && oneLine(text);
  return {
    on,
    session,
    state: sessions.byId(session ?? "")?.state ?? null,
    agent: folded(row.agent),
    model: folded(row.model),
    answer,
    act: row.act === 1,
    line: folded(row.line),
    lineAt,
    wakesLastHour: budget.wakesLastHour(),
    wakesPerHour,
    spentTodayUsd: budget.spentTodayUsd(row),
    budgetUsd,
    heartbeatMs,
    pending: {
      events: news ? news.unread + news.entries.filter((entry) => weightOf(entry) >= WEIGHT.routine).length : 0,
      orders: orders.due(store.now()).length,
      messages: countUnread(store, session).all,
    },
    heldBack: limit ? { ...limit, reason: oneLine(limit.reason) } : null,
    orders: orders.all().length,
  };
}
