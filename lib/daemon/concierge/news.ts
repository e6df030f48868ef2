/** Which feed entries the concierge is shown, and which of them wake it. */
import type { FeedKind, Why } from "../../protocol/feed_events.ts";
import { TITLE_MAX } from "../../protocol/limits.ts";
import type { FeedEntry } from "../../protocol/shapes.ts";
import type { NewEntry } from "../feed/feed.ts";
import type { Parts } from "./parts.ts";
import { CONCIERGE_NAME } from "./settings.ts";

/** `quiet` entries are in a digest but cause none. `routine` ones give way when wakes run short. */
export const WEIGHT = { hidden: 0, quiet: 1, routine: 2, urgent: 3 } as const;
export type Weight = typeof WEIGHT[keyof typeof WEIGHT];

/** The newest entries that are looked at for one digest, and those of them that are read, however many there are. */
const SCANNED_MAX = 50_000;
const READ_MAX = 2000;

/** Whatever is not named here is quiet. */
const ENTRIES: Record<Exclude<keyof typeof WEIGHT, "quiet">, { [Kind in FeedKind]?: Why<Kind>[] }> = {
  urgent: {
    question: ["ask"],
    task: ["fail", "review"],
    session: ["failed", "crash"],
    pool: ["halt"],
    concierge: ["entrust"],
  },
  routine: {
    task: ["add", "done", "drop", "reopen", "retry", "back"],
    session: ["start", "join", "idle", "done", "stopped"],
    pool: ["finish", "pause"],
    schedule: ["skip"],
    notice: ["tell"],
  },
  hidden: {
    session: ["working", "waiting", "report", "spawn", "pin", "unpin", "reorder"],
    message: ["deliver"],
    notice: ["dismiss"],
    concierge: ["wake", "rest", "fail"],
  },
};

const WEIGHTS = new Map(
  Object.entries(ENTRIES).flatMap(([weight, kinds]) =>
    Object.entries(kinds).flatMap(([kind, whys]) =>
      whys.map((why): [string, Weight] => [`${kind} ${why}`, WEIGHT[weight as keyof typeof WEIGHT]])
    )
  ),
);

export function weightOf({ kind, why, who, subject }: NewEntry): Weight {
  // The life of its own session is no news to it, and its messages have a section of their own.
  if (subject === CONCIERGE_NAME && (kind === "session" || kind === "message")) return WEIGHT.hidden;
  const weight = WEIGHTS.get(`${kind} ${why}`) ?? WEIGHT.quiet;
  return who === CONCIERGE_NAME && weight > WEIGHT.quiet ? WEIGHT.quiet : weight;
}

export interface News {
  /** What a digest may show, oldest first. */
  entries: FeedEntry[];
  /** Older entries that were not looked at. */
  unread: number;
  /** The newest entry that this covers. */
  cursor: number;
}

/** Busy agents report every second, so the hidden entries are passed over in SQL and take up none of the room. */
const SELECT_NEWS = `SELECT seq, at, kind, why, who, task, session, subject, substr(text, 1, ${TITLE_MAX}) AS text
  FROM feed WHERE seq > ? AND NOT (kind = 'session' AND why IN ('working', 'report')) ORDER BY seq DESC LIMIT ?`;

export function newsAfter({ store, feed }: Pick<Parts, "store" | "feed">, after: number): News {
  const cursor = feed.head();
  const start = feed.nearestCursor(Math.max(after, cursor - SCANNED_MAX));
  const rows = store.all<FeedEntry>(SELECT_NEWS, start, READ_MAX).reverse();
  const from = rows.length < READ_MAX ? start : rows[0]!.seq - 1;
  return { entries: rows.filter((row) => weightOf(row) > WEIGHT.hidden), unread: Math.max(0, from - after), cursor };
}
