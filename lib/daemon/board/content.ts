/** What tasks say: adding, editing and notes. */
import { RoostError } from "../../protocol/errors.ts";
import { IDS_MAX, LABELS_MAX, NOTES_MAX } from "../../protocol/limits.ts";
import { itemName, unnumbered } from "../../protocol/plan_names.ts";
import { DEFAULT_PRIORITY, type Question, type TaskTerms } from "../../protocol/shapes.ts";
import type { Actor } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import { countUnmet, insertPrerequisites, refuseLoop, replacePrerequisites } from "./prerequisites.ts";
import { columnsOf } from "./status.ts";
import { editedTerms, idsOf, labelsOf, type TaskRow, TERM_NAMES, termsOf } from "./task_row.ts";
import type { TaskContent, Tasks } from "./tasks.ts";

export interface NewTask extends TaskTerms {
  title: string;
  detail?: string;
  priority?: number;
  after?: number[];
  labels?: string[];
  /** Keeps the task blocked until the user approves it. */
  isProposed?: boolean;
}

export interface TaskEdit extends Partial<Omit<NewTask, "isProposed">> {
  addAfter?: number[];
  removeAfter?: number[];
  addLabels?: string[];
  removeLabels?: string[];
}

export function addTask(tasks: Tasks, actor: Actor, board: number, task: NewTask): TaskRow {
  const { store } = tasks;
  const { title, detail = "", priority = DEFAULT_PRIORITY, labels = [] } = task;
  const { hold } = columnsOf(task.isProposed ? { stage: "proposed" } : { stage: "open", offeredTo: null });
  const after = new Set(task.after);
  const now = store.now();
  const id = store.insert(
    `INSERT INTO tasks (board, priority, unmet, hold, createdBy, createdAt, updatedAt, title, detail, terms)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[
      board,
      priority,
      countUnmet(store, board, after),
      hold,
      actor.name,
      now,
      now,
      title,
      detail,
      editedTerms({}, task),
    ],
  );
  insertPrerequisites(store, id, after);
  insertLabels(store, id, new Set(labels));
  const row = tasks.load(id);
  tasks.announce(row, { why: "add", who: actor.name });
  return row;
}

/** Changes only the fields that are given, so that two edits of different fields both last. */
export function editTask(tasks: Tasks, actor: Actor, row: TaskRow, edit: TaskEdit): TaskRow {
  const { store } = tasks;
  const changes: TaskContent = {};
  if (edit.title !== undefined) changes.title = edit.title;
  if (edit.detail !== undefined) changes.detail = edit.detail;
  if (edit.priority !== undefined) changes.priority = edit.priority;
  const editedTermNames = TERM_NAMES.filter((name) => edit[name] !== undefined);
  const fields = [...Object.keys(changes), ...editedTermNames];
  if (editedTermNames.length > 0) changes.terms = editedTerms(termsOf(row), edit);

  const before = idsOf(row.after);
  const after = edited(before, edit.after, edit.addAfter, edit.removeAfter);
  if (after) {
    if (after.size > IDS_MAX) throw new RoostError("limit", `A task can wait on at most ${IDS_MAX} others`);
    changes.unmet = countUnmet(store, row.board, after);
    refuseLoop(store, row.id, after.difference(new Set(before)));
    replacePrerequisites(store, row.id, after);
    fields.push("after");
  }
  const labels = edited(labelsOf(row), edit.labels, edit.addLabels, edit.removeLabels);
  if (labels) {
    store.run("DELETE FROM task_labels WHERE task = ?", row.id);
    insertLabels(store, row.id, labels);
    fields.push("labels");
  }
  if (fields.length === 0) {
    throw new RoostError("bad_request", "Nothing to change. Give a title, detail, priority, labels or prerequisites");
  }
  tasks.save(row, changes, { why: "edit", who: actor.name, text: fields.join(", ") });
  return tasks.load(row.id);
}

export function requireRoomForNote(store: Store, row: TaskRow): void {
  if (!hasRoomForNote(store, row)) {
    throw new RoostError("limit", `Task ${row.id} has ${NOTES_MAX} notes, which is the limit`);
  }
}

export function addNote(tasks: Tasks, who: string, row: TaskRow, text: string): TaskRow {
  requireRoomForNote(tasks.store, row);
  return tasks.save(row, {}, { why: "note", who, text });
}

/** Keeps the answer to a question with the asker's task, so that a later attempt need not ask again. Gives the entry. */
export function noteAnswer(tasks: Tasks, { kind, task, text, answer }: Question, actor: Actor): number | undefined {
  const row = kind === "question" && task !== null ? tasks.load(task) : undefined;
  if (!row || !hasRoomForNote(tasks.store, row)) return undefined;
  return addNote(tasks, actor.name, row, `Question: ${text}\nAnswer: ${answer}`).lastHistory!;
}

export function hasRoomForNote(store: Store, row: TaskRow): boolean {
  const sql = "SELECT count(*) AS value FROM feed WHERE task = ? AND why = 'note'";
  return row.historyCount < NOTES_MAX || store.value<number>(sql, row.id)! < NOTES_MAX;
}

export function insertLabels(store: Store, task: number, labels: ReadonlySet<string>): void {
  if (labels.size > LABELS_MAX) throw new RoostError("limit", `A task can have at most ${LABELS_MAX} labels`);
  const sql =
    "INSERT INTO task_labels SELECT id, ?, ?, board, phase, priority, chain, forAgent FROM tasks WHERE id = ?";
  [...labels].forEach((label, position) => store.run(sql, position, label, task));
}

/** The set after an edit, or undefined if the edit does not touch it. */
function edited<Item>(current: Item[], replace?: Item[], add?: Item[], remove?: Item[]): Set<Item> | undefined {
  if (!replace && !add && !remove) return undefined;
  const items = new Set([...replace ?? current, ...add ?? []]);
  for (const item of remove ?? []) items.delete(item);
  return items;
}

/** Whether these changes alter what a task asks for. A new number or tick mark in its title does not. */
export function asksOtherWork(
  row: TaskRow,
  { title = row.title, detail = row.detail, accept }: { title?: string; detail?: string; accept?: string[] },
): boolean {
  return detail !== row.detail || unnumbered(itemName(title)) !== unnumbered(itemName(row.title)) ||
    (accept !== undefined && JSON.stringify(accept) !== JSON.stringify(termsOf(row).accept ?? []));
}
