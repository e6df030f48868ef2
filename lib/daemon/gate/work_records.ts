import type { LandedChange } from "../../protocol/gate.ts";
import { AT_GATE } from "../board/status.ts";
import type { TaskRow } from "../board/task_row.ts";
import { boardTopic, type Tasks, taskTopic } from "../board/tasks.ts";
import type { Origins } from "../pools/origins.ts";
import type { Store } from "../store/store.ts";
import type { Presence, WorkRow } from "./work_row.ts";

/** How many of a task's prerequisites its base is searched for. */
const PREREQUISITES_MAX = 500;
const WITH_PULL = `INDEXED BY work_with_pull
  WHERE board = ? AND pull IS NOT NULL AND presence = 'live' AND pull ->> '$.opened' IS NOT NULL`;

/** Finds and saves the rows of the table `work`, and reads what the gate has to do. */
export class WorkRecords {
  readonly store: Store;
  /** Spares every claim and `done` a query in a home where no gate has ever been used. */
  #isUsed: boolean;

  /** @param onChange Told, inside the change, of each board whose clerk may have something new to do. */
  constructor(readonly tasks: Tasks, readonly origins: Origins, private readonly onChange: (board: number) => void) {
    this.store = tasks.store;
    this.#isUsed = this.store.get("SELECT 1 FROM work UNION ALL SELECT 1 FROM origins LIMIT 1") !== undefined;
  }

  get isUsed(): boolean {
    return this.#isUsed;
  }

  /** Tells the board's clerk, and the workers that wait for the gate, to look again. */
  announce(board: number): void {
    this.#isUsed = true;
    this.store.signal(boardTopic(board));
    this.onChange(board);
  }

  find(task: number): WorkRow | undefined {
    return this.#isUsed ? this.store.get("SELECT * FROM work WHERE id = ?", task) : undefined;
  }

  findOrAdd({ id, board }: TaskRow): WorkRow {
    this.#isUsed = true;
    this.store.run("INSERT OR IGNORE INTO work (id, board) VALUES (?, ?)", id, board);
    return this.find(id)!;
  }

  update(row: WorkRow, changes: Partial<WorkRow>): void {
    const { origin, presence } = row;
    const isNewlyDue = changes.presence === "due" && presence !== "due";
    this.store.update("work", row, isNewlyDue ? { ...changes, chores: row.chores + 1 } : changes);
    if (row.origin !== origin) this.origins.forgetIfUnused(origin);
    if (row.presence === presence) return;
    this.store.signal(taskTopic(row.id));
    if (row.presence !== "live" || presence !== "none") this.announce(row.board);
  }

  /** What the task's prerequisites have landed. One that has landed nothing stands for its own prerequisites. */
  landedPrerequisites(task: number): LandedChange[] {
    const sql = `WITH RECURSIVE awaited (id) AS (
        SELECT prerequisite FROM (SELECT prerequisite FROM prerequisites WHERE task = ? LIMIT ${PREREQUISITES_MAX})
        UNION SELECT prerequisite FROM awaited CROSS JOIN prerequisites ON task = id
        WHERE NOT EXISTS (SELECT 1 FROM work WHERE work.id = awaited.id AND landed IS NOT NULL) LIMIT ${PREREQUISITES_MAX}
      ) SELECT id AS task, coalesce(landed ->> '$.onto', change ->> '$.fork') AS fork,
        coalesce(landed ->> '$.commit', change ->> '$.tip') AS tip
      FROM awaited CROSS JOIN work USING (id) WHERE (hasLanded OR landed IS NOT NULL) AND fork != tip`;
    return this.store.all(sql, task);
  }

  /** The first tasks that the gate holds, in the order of their turns. */
  atGate(board: number, limit: number): number[] {
    const sql = `SELECT id AS value FROM tasks INDEXED BY tasks_at_gate WHERE board = ? AND ${AT_GATE}
      ORDER BY stage ->> '$.turn' LIMIT ?`;
    return this.#isUsed ? this.store.column(sql, board, limit) : [];
  }

  countAtGate(board: number): number {
    const sql = `SELECT count(*) AS value FROM tasks INDEXED BY tasks_at_gate WHERE board = ? AND ${AT_GATE}`;
    return this.store.value(sql, board)!;
  }

  /** The first rows with this presence whose checkouts no worker's processes are in. */
  idle(board: number, presence: Exclude<Presence, "none">, limit: number): WorkRow[] {
    const sql = `SELECT * FROM work WHERE board = ? AND presence = ? AND presence != 'none'
      AND id NOT IN (SELECT task FROM running_attempts) LIMIT ?`;
    return this.#isUsed ? this.store.all(sql, board, presence, limit) : [];
  }

  count(board: number, presence: Exclude<Presence, "none">): number {
    const sql = "SELECT count(*) AS value FROM work WHERE board = ? AND presence = ? AND presence != 'none'";
    return this.store.value(sql, board, presence)!;
  }

  /** The first rows of unfinished tasks whose pull requests have been opened. */
  withPulls(board: number, limit: number): WorkRow[] {
    return this.#isUsed ? this.store.all(`SELECT * FROM work ${WITH_PULL} LIMIT ?`, board, limit) : [];
  }

  /** Whether a pull request is open that roost is to merge, and that needs no word from the user first. */
  awaitsMerge(board: number): boolean {
    const sql = `SELECT 1 FROM work ${WITH_PULL} AND pull ->> '$.standing' = 'open' AND gate ->> '$.landing.merges'
      AND pull ->> '$.opened.tip' = change ->> '$.tip' AND (SELECT state FROM tasks WHERE id = work.id) = 'review'`;
    return this.#isUsed && this.store.get(sql, board) !== undefined;
  }

  hasChores(board: number): boolean {
    return this.idle(board, "due", 1).length + this.idle(board, "linked", 1).length > 0;
  }

  /** Whether any task of the board is being checked, merged or tidied away. */
  isBusy(board: number): boolean {
    return this.atGate(board, 1).length > 0 || this.hasChores(board);
  }
}
