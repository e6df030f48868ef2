/** The table of store format 1 that the step to format 2 replaces. */
export const WORKSPACES_SCHEMA = `
  CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY,
    board INTEGER NOT NULL,
    stage TEXT NOT NULL DEFAULT 'working',
    turn INTEGER NOT NULL DEFAULT 0,
    pool INTEGER NOT NULL DEFAULT 0,
    attemptsMax INTEGER NOT NULL DEFAULT 1,
    merges INTEGER NOT NULL DEFAULT 0,
    isSubmitted INTEGER NOT NULL DEFAULT 0,
    returns INTEGER NOT NULL DEFAULT 0,
    returnedAt TEXT,
    onto TEXT,
    candidate TEXT,
    settledTip TEXT,
    outcome TEXT,
    kept TEXT,
    gate TEXT NOT NULL DEFAULT '',
    origin TEXT
  );
  CREATE INDEX workspaces_in_queue ON workspaces (board, turn) WHERE stage IN ('submitted', 'queued', 'landing');
  CREATE INDEX workspaces_to_tidy ON workspaces (board) WHERE stage = 'tidy';
  CREATE INDEX workspaces_working ON workspaces (board) WHERE stage = 'working';
  CREATE INDEX workspaces_kept ON workspaces (board) WHERE stage = 'kept';`;

const GATE_HOLDS = "holderKind = 'roost'";
const HAS_CHECKOUT = "gate ->> '$.worktree' IS NOT NULL AND workspaces.stage != 'removed'";

/**
 * From format 1 to format 2. The SQL is one transaction. The linked worktrees of format 1 are marked `linked`, and
 * each board's clerk then turns them into checkouts, in steps that can be repeated.
 */
export const TO_FORMAT_2 = `
  CREATE TABLE board_marks (mark TEXT PRIMARY KEY, board INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TABLE environments (use TEXT NOT NULL, owner TEXT NOT NULL, file TEXT NOT NULL, PRIMARY KEY (use, owner)) WITHOUT ROWID;
  CREATE INDEX environments_by_file ON environments (file);
  -- Asks for scrubFormat1. A store that has never had a session or a schedule has never had an environment.
  INSERT INTO meta SELECT DISTINCT 'unscrubbed', '' FROM sqlite_sequence WHERE name IN ('sessions', 'schedules');

  ALTER TABLE pools ADD COLUMN launchTerms TEXT;
  ALTER TABLE pools ADD COLUMN workers INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE pools ADD COLUMN hasSurplus INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE pools ADD COLUMN isShelved INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE pools ADD COLUMN filedCommands TEXT NOT NULL DEFAULT '[]';
  CREATE INDEX pools_shelved ON pools (board) WHERE isShelved;
  UPDATE pools SET
    launchTerms = (SELECT json_remove(launches.launch, '$.env') FROM sessions JOIN launches ON session = sessions.id
      WHERE pool = pools.id LIMIT 1),
    workers = max(1, (SELECT count(*) FROM sessions WHERE pool = pools.id));
  ALTER TABLE sessions ADD COLUMN isLeaving INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE running_attempts ADD COLUMN raisedUsd REAL;
  ALTER TABLE notices ADD COLUMN pool INTEGER;

  ALTER TABLE request_keys ADD COLUMN bytesSoFar INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE key_texts (digest TEXT NOT NULL UNIQUE, lastKey INTEGER NOT NULL, bytes INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX key_texts_by_use ON key_texts (lastKey, bytes);

  CREATE TABLE origins (id INTEGER PRIMARY KEY AUTOINCREMENT, board INTEGER NOT NULL, origin TEXT NOT NULL);
  ALTER TABLE pools ADD COLUMN origin INTEGER;
  ALTER TABLE pools ADD COLUMN emptyAttempts INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE pools ADD COLUMN takesTurns INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE pools ADD COLUMN redBase TEXT;
  ALTER TABLE pools ADD COLUMN sandbox TEXT;
  ALTER TABLE sessions ADD COLUMN sandbox TEXT;
  ALTER TABLE sessions ADD COLUMN host TEXT;
  ALTER TABLE sessions ADD COLUMN trouble TEXT;
  CREATE INDEX sessions_by_host ON sessions (host, kind) WHERE endedAt IS NULL AND host IS NOT NULL;
  CREATE INDEX sessions_by_keeper ON sessions (keeperPid) WHERE endedAt IS NULL;
  INSERT INTO origins (board, origin) SELECT DISTINCT board, origin FROM workspaces WHERE origin IS NOT NULL;
  INSERT INTO origins (id, board, origin)
    SELECT (SELECT count(*) FROM workspaces) + pools.id, pools.board,
      json_object('cwd', launch ->> '$.cwd', 'env', launch -> '$.env', 'umask', coalesce(gate ->> '$.umask', 18))
    FROM pools JOIN launches ON session = (SELECT min(id) FROM sessions WHERE pool = pools.id AND endedAt IS NULL)
    WHERE endedAt IS NULL AND gate IS NOT NULL;
  UPDATE pools SET origin = (SELECT count(*) FROM workspaces) + id WHERE endedAt IS NULL AND gate IS NOT NULL;

  CREATE TABLE projects (board INTEGER PRIMARY KEY, text TEXT NOT NULL, terms TEXT NOT NULL);

  CREATE TABLE costs (
    id INTEGER PRIMARY KEY,
    board INTEGER NOT NULL,
    kind TEXT NOT NULL,
    session TEXT NOT NULL,
    task INTEGER,
    attempt INTEGER,
    meter TEXT,
    agent TEXT,
    model TEXT,
    conversation TEXT,
    tokens INTEGER NOT NULL DEFAULT 0,
    costUsd REAL NOT NULL DEFAULT 0,
    totalUsd REAL,
    isPriced INTEGER NOT NULL DEFAULT 0,
    merged INTEGER NOT NULL DEFAULT 0,
    day TEXT,
    startedAt INTEGER NOT NULL,
    endedAt INTEGER
  );
  CREATE INDEX costs_by_task ON costs (task);
  CREATE INDEX costs_by_board ON costs (board, task) WHERE day IS NOT NULL;
  CREATE INDEX costs_by_meter ON costs (meter) WHERE meter IS NOT NULL;
  CREATE INDEX costs_open ON costs (session) WHERE endedAt IS NULL;
  CREATE TABLE cost_days (
    board INTEGER NOT NULL,
    day TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    runs INTEGER NOT NULL,
    unpricedRuns INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    costUsd REAL NOT NULL,
    timeMs INTEGER NOT NULL,
    merged INTEGER NOT NULL,
    PRIMARY KEY (board, day, kind, agent, model)
  ) WITHOUT ROWID;

  CREATE TABLE work (
    id INTEGER PRIMARY KEY,
    board INTEGER NOT NULL,
    pool INTEGER NOT NULL DEFAULT 0,
    attemptsMax INTEGER NOT NULL DEFAULT 1,
    checksMax INTEGER NOT NULL DEFAULT 1,
    origin INTEGER,
    worker TEXT,
    presence TEXT NOT NULL DEFAULT 'none',
    chores INTEGER NOT NULL DEFAULT 0,
    kept TEXT,
    returns INTEGER NOT NULL DEFAULT 0,
    returnedAt TEXT,
    outcome TEXT,
    pass TEXT,
    accepted TEXT,
    hasLanded INTEGER NOT NULL DEFAULT 0,
    landed TEXT,
    checkout TEXT,
    gate TEXT NOT NULL DEFAULT '',
    change TEXT,
    files TEXT,
    resubmission TEXT,
    review TEXT,
    rejections INTEGER NOT NULL DEFAULT 0,
    sentBack TEXT,
    pull TEXT,
    passedTip TEXT
  );
  CREATE INDEX work_by_presence ON work (board, presence) WHERE presence != 'none';
  CREATE INDEX work_with_pull ON work (board) WHERE pull IS NOT NULL AND presence = 'live';
  CREATE INDEX work_by_origin ON work (origin) WHERE origin IS NOT NULL;

  INSERT INTO work (id, board, pool, attemptsMax, origin, presence, kept, returns, returnedAt, outcome, hasLanded, landed,
    checkout, gate, change)
  SELECT id, workspaces.board, pool, attemptsMax,
    (SELECT min(id) FROM origins WHERE origins.board = workspaces.board AND origins.origin = workspaces.origin),
    iif(${HAS_CHECKOUT}, 'linked', 'none'), kept, returns, returnedAt, outcome,
    state = 'done' AND settledTip IS NOT NULL,
    iif(state = 'done' AND candidate IS NOT NULL, json_object('onto', onto, 'commit', candidate), NULL),
    iif(gate ->> '$.worktree' IS NULL, NULL, json_remove(gate -> '$.worktree', '$.repository', '$.subfolder', '$.isBehind')),
    json_object(
      'setup', gate ->> '$.setup',
      'checks', json('[' || trim(
        iif(gate ->> '$.verify' IS NULL, '', json_object('kind', 'command', 'command', gate ->> '$.verify')) ||
        iif(gate ->> '$.worktree' IS NULL OR merges, '', ',{"kind":"user"}'), ',') || ']'),
      'landing', json(iif(gate ->> '$.worktree' IS NULL, NULL, json_object('kind', 'branch', 'base', gate ->> '$.worktree.base'))),
      'subfolder', coalesce(gate ->> '$.worktree.subfolder', ''),
      'cache', json_array(),
      'timeoutMs', gate ->> '$.timeoutMs'),
    iif(state = 'done' AND settledTip IS NOT NULL, json_object('fork', settledTip, 'tip', settledTip, 'message', title), NULL)
  FROM workspaces JOIN tasks USING (id);

  CREATE TABLE agent_limits (agent TEXT PRIMARY KEY, until INTEGER, reason TEXT NOT NULL, strikes INTEGER NOT NULL) WITHOUT ROWID;
  ALTER TABLE running_attempts ADD COLUMN agent TEXT;
  ALTER TABLE running_attempts ADD COLUMN model TEXT;
  ALTER TABLE running_attempts ADD COLUMN isRevoked INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE running_attempts ADD COLUMN isChanging INTEGER NOT NULL DEFAULT 0;
  UPDATE running_attempts SET isRevoked = (SELECT revokedBy IS NOT NULL FROM tasks WHERE id = task);

  -- The columns revokedBy and worker become stage and terms, since dropping a column would rewrite every task.
  UPDATE tasks SET revokedBy = CASE
    WHEN state != 'claimed' THEN NULL
    WHEN revokedBy IS NOT NULL THEN json_object('stage', 'recalled', 'by', revokedBy)
    ELSE json_object('stage', 'working', 'submission', json(iif(
      (SELECT isSubmitted FROM workspaces WHERE workspaces.id = tasks.id), '{"message":null,"noChange":false}', NULL)))
    END
  WHERE id IN (SELECT task FROM running_attempts);
  UPDATE tasks SET worker = NULL WHERE worker IS NOT NULL;
  UPDATE tasks SET revokedBy = (SELECT CASE stage
      WHEN 'submitted' THEN json_object(
        'stage', 'checking', 'turn', tasks.lastHistory, 'folder', origin ->> '$.cwd', 'then', 'done', 'concern', NULL)
      WHEN 'landing' THEN json_object(
        'stage', 'landing', 'turn', tasks.lastHistory, 'candidate', json_object('onto', onto, 'commit', candidate))
      ELSE json_object('stage', 'queued', 'turn', tasks.lastHistory) END
    FROM workspaces WHERE workspaces.id = tasks.id)
  WHERE id IN (SELECT id FROM workspaces) AND ${GATE_HOLDS};
  UPDATE tasks SET assigned = NULL WHERE assigned IS NOT NULL AND state != 'open';
  DROP TABLE workspaces;
  ALTER TABLE tasks RENAME COLUMN revokedBy TO stage;
  ALTER TABLE tasks RENAME COLUMN worker TO terms;
  CREATE INDEX tasks_at_gate ON tasks (board, stage ->> '$.turn') WHERE ${GATE_HOLDS};

  -- What is remembered of an item's own detail, without its context. It is null for an item that 0.1.0 imported.
  ALTER TABLE plan_items ADD COLUMN own TEXT;

  ALTER TABLE tasks ADD COLUMN chain INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE task_labels ADD COLUMN chain INTEGER NOT NULL DEFAULT 0;
  -- The indexes by rank set apart the tasks that name an agent, so that no claim walks past them or pays for another index.
  ALTER TABLE tasks ADD COLUMN forAgent TEXT GENERATED ALWAYS AS (terms ->> '$.agent');
  ALTER TABLE tasks ADD COLUMN namesAgent INTEGER GENERATED ALWAYS AS (forAgent IS NOT NULL);
  ALTER TABLE task_labels ADD COLUMN forAgent TEXT;
  ALTER TABLE task_labels ADD COLUMN namesAgent INTEGER GENERATED ALWAYS AS (forAgent IS NOT NULL);
  CREATE TRIGGER task_agent_changed AFTER UPDATE OF terms ON tasks WHEN new.forAgent IS NOT old.forAgent
  BEGIN UPDATE task_labels SET forAgent = new.forAgent WHERE task = new.id; END;
  DROP INDEX tasks_by_rank;
  DROP INDEX labels_by_rank;
  CREATE INDEX tasks_by_rank ON tasks (board, phase, namesAgent, priority);
  CREATE INDEX labels_by_rank ON task_labels (board, label, phase, namesAgent, priority, task);
  CREATE INDEX tasks_by_agent ON tasks (board, phase, forAgent, priority, chain DESC) WHERE forAgent IS NOT NULL;
  CREATE INDEX labels_by_agent ON task_labels (board, label, phase, forAgent, priority, chain DESC, task)
    WHERE forAgent IS NOT NULL;
  CREATE INDEX tasks_by_chain ON tasks (board, phase, namesAgent, priority, chain DESC) WHERE chain > 0;
  CREATE INDEX labels_by_chain ON task_labels (board, label, phase, namesAgent, priority, chain DESC, task) WHERE chain > 0;
  CREATE TABLE stale_chains (board INTEGER NOT NULL, task INTEGER NOT NULL, PRIMARY KEY (board, task)) WITHOUT ROWID;
  INSERT OR IGNORE INTO stale_chains SELECT board, id FROM prerequisites JOIN tasks ON id = prerequisite WHERE state != 'done';

  ALTER TABLE deliveries ADD COLUMN entry INTEGER;
  ALTER TABLE work ADD COLUMN isUsers INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE conversations (
    task INTEGER PRIMARY KEY,
    session TEXT,
    heard INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    terminal TEXT,
    bookmark TEXT NOT NULL
  );

  ALTER TABLE sessions ADD COLUMN plan INTEGER;
  CREATE TABLE plannings (
    id INTEGER PRIMARY KEY,
    board INTEGER NOT NULL,
    session TEXT NOT NULL DEFAULT '',
    outcome TEXT,
    isAwaited INTEGER NOT NULL DEFAULT 1,
    isReminded INTEGER NOT NULL DEFAULT 0,
    question INTEGER,
    seenVersion TEXT,
    updatedAt INTEGER NOT NULL,
    file TEXT,
    summary TEXT,
    launch TEXT NOT NULL,
    goal TEXT NOT NULL
  );
  CREATE INDEX plannings_open ON plannings (id) WHERE outcome IS NULL;
  CREATE TABLE planned_tasks (task INTEGER PRIMARY KEY, plan INTEGER NOT NULL, key TEXT NOT NULL, position INTEGER NOT NULL);
  CREATE INDEX planned_tasks_by_plan ON planned_tasks (plan, position);

  -- A worker of format 1 would make linked worktrees, so each starts again under this release.
  UPDATE sessions SET stopping = 'respawn', stoppedBy = 'roost', reason = 'roost was upgraded'
  WHERE endedAt IS NULL AND stopping IS NULL AND keeperPid IS NOT NULL AND kind = 'worker';
  UPDATE sessions SET keeperToken = lower(hex(randomblob(16))) WHERE endedAt IS NULL AND keeperPid IS NULL AND kind = 'worker';`;
