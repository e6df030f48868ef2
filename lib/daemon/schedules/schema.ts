export const SCHEDULES_SCHEMA = `
  CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    rule TEXT NOT NULL,
    timeZone TEXT NOT NULL,
    createdAt INTEGER NOT NULL,
    nextAt INTEGER,
    lastAt INTEGER,
    runs INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    launch TEXT NOT NULL
  );

  CREATE TABLE schedule_runs (
    schedule INTEGER NOT NULL,
    run INTEGER NOT NULL,
    session TEXT NOT NULL UNIQUE,
    PRIMARY KEY (schedule, run)
  ) WITHOUT ROWID;`;

export interface ScheduleRow {
  id: number;
  name: string;
  rule: string;
  timeZone: string;
  createdAt: number;
  /** Null while it is paused. */
  nextAt: number | null;
  lastAt: number | null;
  runs: number;
  skipped: number;
  /** The JSON of its `Launch`, less the environment. */
  launch: string;
}
