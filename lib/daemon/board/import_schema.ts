export const IMPORT_SCHEMA = `
  CREATE TABLE plans (id INTEGER PRIMARY KEY, board INTEGER NOT NULL);

  -- A source is a file's path, "beads", or "roost:" and a store's id. A plan that was copied or moved has several.
  CREATE TABLE plan_sources (
    board INTEGER NOT NULL,
    source TEXT NOT NULL,
    plan INTEGER NOT NULL,
    PRIMARY KEY (board, source)
  ) WITHOUT ROWID;

  -- Which item each imported task came from, and what that item said when it was last applied.
  CREATE TABLE plan_items (
    task INTEGER PRIMARY KEY,
    plan INTEGER NOT NULL,
    name TEXT NOT NULL,
    place TEXT NOT NULL,
    isCurrent INTEGER NOT NULL,
    version INTEGER,
    seen TEXT NOT NULL
  );
  CREATE INDEX items_by_plan ON plan_items (plan, name);`;
