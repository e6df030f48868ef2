export const FLEET_SCHEMA = `
  CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT GENERATED ALWAYS AS ('s' || number) STORED,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    role TEXT,
    state TEXT NOT NULL,
    board TEXT NOT NULL,
    cwd TEXT,
    command TEXT,
    agent TEXT,
    pool INTEGER,
    capabilities TEXT NOT NULL,
    run INTEGER NOT NULL DEFAULT 1,
    token TEXT NOT NULL,
    keeperToken TEXT NOT NULL,
    pid INTEGER,
    pidStart TEXT,
    keeperPid INTEGER,
    keeperStart TEXT,
    stopping TEXT,
    stoppedBy TEXT,
    restartsMax INTEGER NOT NULL,
    restarts INTEGER NOT NULL DEFAULT 0,
    restartAt INTEGER,
    exitCode INTEGER,
    reason TEXT,
    summary TEXT,
    pinned INTEGER NOT NULL DEFAULT 0,
    position INTEGER,
    tokens INTEGER NOT NULL DEFAULT 0,
    costUsd REAL NOT NULL DEFAULT 0,
    startedAt INTEGER NOT NULL,
    endedAt INTEGER
  );
  CREATE UNIQUE INDEX sessions_by_id ON sessions (id);
  CREATE INDEX sessions_by_name ON sessions (name);
  CREATE INDEX sessions_by_end ON sessions (endedAt);

  -- Apart from the sessions, since an environment is large and secret.
  CREATE TABLE launches (session TEXT PRIMARY KEY, launch TEXT NOT NULL);

  CREATE TABLE spend (day TEXT PRIMARY KEY, costUsd REAL NOT NULL) WITHOUT ROWID;

  CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    sender TEXT NOT NULL,
    senderSession TEXT,
    fromUser INTEGER NOT NULL,
    task INTEGER,
    question INTEGER,
    at INTEGER NOT NULL,
    deliveredAt INTEGER,
    text TEXT NOT NULL
  );
  CREATE INDEX deliveries_queued ON deliveries (session) WHERE deliveredAt IS NULL;

  CREATE TABLE exchanges (
    pair TEXT PRIMARY KEY,
    since INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    lastSender TEXT NOT NULL
  ) WITHOUT ROWID;

  CREATE TABLE watches (watched TEXT NOT NULL, watcher TEXT NOT NULL, PRIMARY KEY (watched, watcher)) WITHOUT ROWID;

  CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'open',
    requestKey TEXT,
    task INTEGER,
    at INTEGER NOT NULL,
    answeredBy TEXT,
    choices TEXT NOT NULL,
    text TEXT NOT NULL,
    suggestion TEXT,
    answer TEXT
  );
  CREATE INDEX questions_by_session ON questions (session, state);
  CREATE INDEX questions_by_key ON questions (session, requestKey);
  CREATE INDEX questions_open ON questions (id) WHERE state = 'open';

  CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    author TEXT NOT NULL,
    session TEXT,
    task INTEGER,
    text TEXT NOT NULL
  );`;
