/** Which feed entries the concierge is shown, and which of them wake it. */
import type { Feed, NewEntry } from "../feed/feed.ts";
import type { FeedEntry } from "../protocol/shapes.ts";
import { CONCIERGE_NAME } from "./settings.ts";

/** `quiet` entries are in a digest but cause none. `routine` ones give way when wakes run short. */
export const WEIGHT = { hidden: 0, quiet: 1, routine: 2, urgent: 3 } as const;
export type Weight = typeof WEIGHT[keyof typeof WEIGHT];

/** Entries that are looked at for one digest, however many there are. */
const SCANNED_MAX = 2000;

/** Whatever is not named here is quiet. */
const ENTRIES: Record<Exclude<keyof typeof WEIGHT, "quiet">, Record<string, string>> = {
  urgent: { question: "ask", task: "fail review", session: "failed crash", pool: "halt" },
  routine: {
    task: "add import done drop reopen retry back",
    session: "start join done stopped",
    pool: "finish pause",
    schedule: "skip",
    notice: "tell",
    order: "add",
  },
  hidden: {
    session: "working waiting report spawn pin unpin reorder",
    message: "deliver",
    notice: "dismiss",
    concierge: "wake rest fail",
  },
};

const WEIGHTS = new Map(
  Object.entries(ENTRIES).flatMap(([weight, kinds]) =>
    Object.entries(kinds).flatMap(([kind, whys]) =>
      whys.split(" ").map((why) => [`${kind} ${why}`, WEIGHT[weight as keyof typeof WEIGHT]] as const)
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

export function newsAfter(feed: Feed, after: number): News {
  const cursor = feed.head();
  const from = feed.nearestCursor(Math.max(after, cursor - SCANNED_MAX));
  const entries: FeedEntry[] = [];
  for (let page = { cursor: from, more: true }; page.more;) {
    const read = page = feed.read(page.cursor);
    entries.push(...read.events.filter((entry) => weightOf(entry) > WEIGHT.hidden));
  }
  return { entries, unread: Math.max(0, from - after), cursor };
}
