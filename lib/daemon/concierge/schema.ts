import type { AnswerPolicy } from "../../protocol/ops/concierge.ts";
import { APPROVAL_HOLD } from "../../protocol/shapes.ts";

/** As SQL. An index on a condition serves only the queries that spell it the same. */
export const AWAITS_APPROVAL = `hold = '${APPROVAL_HOLD.replaceAll("'", "''")}'`;

export const CONCIERGE_SCHEMA = `
  CREATE TABLE concierge (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    onSince INTEGER,
    session TEXT,
    agent TEXT,
    model TEXT,
    answer TEXT NOT NULL DEFAULT 'never',
    act INTEGER NOT NULL DEFAULT 0,
    wakesPerHour INTEGER NOT NULL DEFAULT 60,
    budgetUsd REAL NOT NULL DEFAULT 1,
    heartbeatMs INTEGER NOT NULL DEFAULT ${15 * 60_000},
    cursor INTEGER NOT NULL DEFAULT 0,
    wake TEXT,
    spentDay TEXT,
    spentUsd REAL NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    failure TEXT,
    retryAt INTEGER,
    line TEXT,
    lineAt INTEGER,
    launch TEXT
  );
  INSERT INTO concierge (id) VALUES (1);

  -- Those of the last hour, and always the latest.
  CREATE TABLE concierge_wakes (at INTEGER NOT NULL);

  -- The id is that of the delivery that holds the user's words.
  CREATE TABLE concierge_asks (id INTEGER PRIMARY KEY, failure TEXT, answer TEXT);

  CREATE TABLE concierge_answers (
    id INTEGER PRIMARY KEY,
    question INTEGER NOT NULL UNIQUE,
    run INTEGER NOT NULL,
    attempt INTEGER,
    undone INTEGER NOT NULL DEFAULT 0
  );

  CREATE TABLE orders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    author TEXT NOT NULL,
    rule TEXT,
    timeZone TEXT,
    nextAt INTEGER,
    createdAt INTEGER NOT NULL,
    text TEXT NOT NULL
  );

  CREATE INDEX tasks_awaiting_approval ON tasks (id) WHERE ${AWAITS_APPROVAL};`;

export interface ConciergeRow {
  id: 1;
  /** Null while it is off. */
  onSince: number | null;
  session: string | null;
  agent: string | null;
  model: string | null;
  answer: AnswerPolicy;
  act: number;
  wakesPerHour: number;
  budgetUsd: number;
  heartbeatMs: number;
  /** The last feed entry that has reached it. */
  cursor: number;
  /** The JSON of the `Wake` that it is busy with. */
  wake: string | null;
  spentDay: string | null;
  spentUsd: number;
  /** Wakes and runs that have failed in a row, the last one's cause, and when to try again. */
  failures: number;
  failure: string | null;
  retryAt: number | null;
  line: string | null;
  lineAt: number | null;
  /** The JSON of its `Launch` less the environment, which outlasts any one session. */
  launch: string | null;
}
