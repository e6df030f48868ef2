import type { FeedEvent } from "../../protocol/feed_events.ts";
import { FEED_MAX, TITLE_MAX } from "../../protocol/limits.ts";
import type { FeedEntry, FeedFacts } from "../../protocol/shapes.ts";
import { excerpt, gistOf, oneLine } from "../../protocol/text.ts";
import { Page } from "../store/page.ts";
import type { Store } from "../store/store.ts";

export const FEED_SCHEMA = `
  CREATE TABLE feed (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    why TEXT NOT NULL,
    who TEXT NOT NULL,
    task INTEGER,
    session TEXT,
    board TEXT,
    subject TEXT,
    previous INTEGER,
    text TEXT
  );
  CREATE INDEX notes_by_task ON feed (task) WHERE why = 'note';`;

const TRIM_EVERY = 256;

type Nullable<Fields> = { [Name in keyof Fields]: Fields[Name] | (undefined extends Fields[Name] ? null : never) };
export type NewEntry = FeedEvent & Nullable<Omit<FeedFacts, "seq" | "at">>;
type FeedRow = FeedEvent & Nullable<FeedFacts>;

export interface FeedPage {
  events: FeedEntry[];
  cursor: number;
  more: boolean;
}

/** The numbered log of what happened. The newest entries can be read, and their numbers have no holes. */
export class Feed {
  /** @param publish Is told of each entry, inside the change, once what the entry is about is complete. */
  constructor(
    private readonly store: Store,
    readonly publish: (entry: NewEntry) => void,
    private readonly entriesMax: number = FEED_MAX,
  ) {}

  append(entry: NewEntry): void {
    this.record(entry);
    this.publish(entry);
  }

  /**
   * Stores an entry and returns its number.
   *
   * @param previous Chains the entry to an earlier one, or to 0. A chained entry is some task's history: it is stored
   * with its whole text, and stays when the feed has moved past it.
   */
  record(entry: NewEntry, previous?: number): number {
    const { kind, why, who, task = null, session = null, board = null, subject = null, text = null } = entry;
    const stored = text && previous === undefined ? excerpt(text, TITLE_MAX) : text;
    const seq = this.store.insert(
      `INSERT INTO feed (at, kind, why, who, task, session, board, subject, previous, text)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      this.store.now(),
      kind,
      why,
      who,
      task,
      session,
      board,
      subject,
      previous ?? null,
      stored,
    );
    if (seq % TRIM_EVERY === 0) {
      const passed = seq - this.entriesMax;
      this.store.run("DELETE FROM feed WHERE seq > ? AND seq <= ? AND previous IS NULL", passed - TRIM_EVERY, passed);
    }
    return seq;
  }

  /** The newest entry's number, or 0. */
  head(): number {
    return this.store.value<number>("SELECT max(seq) AS value FROM feed") ?? 0;
  }

  /** The nearest cursor from which the feed can be read. It differs if entries were trimmed or a backup was restored. */
  nearestCursor(cursor: number): number {
    const head = this.head();
    return Math.min(Math.max(cursor, head - this.entriesMax, 0), head);
  }

  /** One page of the entries after `cursor`, oldest first. */
  read(cursor: number, limit?: number): FeedPage {
    const page = new Page<FeedEntry>(limit);
    const sql = `SELECT seq, at, kind, why, who, task, session, board, subject, substr(text, 1, ${
      2 * TITLE_MAX
    }) AS text
      FROM feed WHERE seq > ? ORDER BY seq LIMIT ?`;
    const rows = this.store.all<FeedRow>(sql, this.nearestCursor(cursor), page.room + 1);
    for (const row of rows) {
      if (page.room > 0) page.add(toEntry(row), (row.subject?.length ?? 0) + (row.text?.length ?? 0));
    }
    return { events: page.items, cursor: page.items.at(-1)?.seq ?? cursor, more: rows.length > page.items.length };
  }
}

function toEntry({ seq, at, kind, why, who, task, session, board, subject, text }: FeedRow): FeedEntry {
  return {
    seq,
    at,
    ...{ kind: oneLine(kind), why: oneLine(why) } as FeedEvent,
    who: oneLine(who),
    task: task ?? undefined,
    session: session ?? undefined,
    board: board ?? undefined,
    subject: subject ? oneLine(subject) : undefined,
    text: text ? excerpt(why === "retry" || why === "fail" ? gistOf(text) : text, TITLE_MAX) : undefined,
  };
}
