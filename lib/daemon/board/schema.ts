import { PHASE_CODE } from "./task_row.ts";

const { blocked, ready, claimed, done, review, failed, dropped } = PHASE_CODE;

function tally(row: "new" | "old", label: string): string {
  const step = row === "new" ? 1 : -1;
  return `INSERT INTO task_counts VALUES (${row}.board, ${label}, ${row}.phase, ${step})
    ON CONFLICT DO UPDATE SET count = count + ${step};`;
}

const UNTALLY_LABEL = `${tally("old", "old.label")}
  DELETE FROM task_counts WHERE board = old.board AND label = old.label AND phase = old.phase AND count = 0;`;

export const BOARD_SCHEMA = `
  CREATE TABLE boards (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);
  INSERT INTO boards VALUES (0, '');

  -- Long texts come last, so that reading the other columns never walks through them.
  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    board INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'open',
    priority INTEGER NOT NULL,
    unmet INTEGER NOT NULL DEFAULT 0,
    hold TEXT,
    phase INTEGER GENERATED ALWAYS AS (CASE state
      WHEN 'open' THEN CASE WHEN unmet > 0 OR hold IS NOT NULL THEN ${blocked} ELSE ${ready} END
      WHEN 'claimed' THEN ${claimed} WHEN 'done' THEN ${done} WHEN 'review' THEN ${review}
      WHEN 'failed' THEN ${failed} ELSE ${dropped} END),
    holderKind TEXT,
    holderId TEXT,
    holder TEXT,
    leaseMs INTEGER,
    leaseUntil INTEGER,
    assigned TEXT,
    worker TEXT,
    revokedBy TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    rev INTEGER NOT NULL DEFAULT 1,
    lastHistory INTEGER,
    historyCount INTEGER NOT NULL DEFAULT 0,
    createdBy TEXT NOT NULL,
    createdAt INTEGER NOT NULL,
    updatedAt INTEGER NOT NULL,
    title TEXT NOT NULL,
    reason TEXT,
    result TEXT,
    detail TEXT NOT NULL DEFAULT ''
  );
  CREATE INDEX tasks_by_rank ON tasks (board, phase, priority);
  CREATE INDEX tasks_by_session ON tasks (holderId) WHERE holderKind = 'session';
  CREATE INDEX tasks_by_lease ON tasks (leaseUntil) WHERE leaseUntil IS NOT NULL;
  CREATE INDEX tasks_by_assignee ON tasks (assigned) WHERE assigned IS NOT NULL;

  CREATE TABLE prerequisites (
    task INTEGER NOT NULL,
    prerequisite INTEGER NOT NULL,
    PRIMARY KEY (task, prerequisite)
  ) WITHOUT ROWID;
  CREATE INDEX dependents ON prerequisites (prerequisite, task);

  -- Repeats each task's rank, so that the best task with a label is one index lookup however rare the label is.
  CREATE TABLE task_labels (
    task INTEGER NOT NULL,
    position INTEGER NOT NULL,
    label TEXT NOT NULL,
    board INTEGER NOT NULL,
    phase INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    PRIMARY KEY (task, position)
  ) WITHOUT ROWID;
  CREATE INDEX labels_by_rank ON task_labels (board, label, phase, priority, task);

  -- The label '' counts the whole board.
  CREATE TABLE task_counts (
    board INTEGER NOT NULL,
    label TEXT NOT NULL,
    phase INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (board, label, phase)
  ) WITHOUT ROWID;

  CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN ${tally("new", "''")} END;
  CREATE TRIGGER task_deleted AFTER DELETE ON tasks BEGIN
    ${tally("old", "''")}
    DELETE FROM task_labels WHERE task = old.id;
  END;
  CREATE TRIGGER task_moved AFTER UPDATE OF state, unmet, hold ON tasks WHEN new.phase != old.phase BEGIN
    UPDATE task_counts SET count = count - 1 WHERE board = old.board AND label = '' AND phase = old.phase;
    ${tally("new", "''")}
  END;
  CREATE TRIGGER labelled_task_moved AFTER UPDATE OF state, unmet, hold, priority ON tasks
  WHEN EXISTS (SELECT 1 FROM task_labels WHERE task = new.id) AND (new.phase != old.phase OR new.priority != old.priority)
  BEGIN UPDATE task_labels SET phase = new.phase, priority = new.priority WHERE task = new.id; END;
  CREATE TRIGGER label_added AFTER INSERT ON task_labels BEGIN ${tally("new", "new.label")} END;
  CREATE TRIGGER label_deleted AFTER DELETE ON task_labels BEGIN ${UNTALLY_LABEL} END;
  CREATE TRIGGER label_moved AFTER UPDATE ON task_labels BEGIN ${UNTALLY_LABEL} ${tally("new", "new.label")} END;`;
