/** Adding many tasks at once. Unlike `addTask`, this lets a task wait on one that comes later, and reads no row back. */
import { APPROVAL_HOLD, DEFAULT_PRIORITY } from "../../../protocol/shapes.ts";
import type { Actor } from "../../feed/actor.ts";
import { eachOf, type Sliced } from "../../store/slices.ts";
import { markPrerequisitesStale } from "../chains.ts";
import { countUnmet } from "../prerequisites.ts";
import { editedTerms, PHASE_CODE, phaseOf } from "../task_row.ts";
import { boardTopic, type Tasks } from "../tasks.ts";
import { Batch } from "./batch.ts";
import type { Step } from "./decide.ts";

/** Tasks whose prerequisites one statement marks. */
const MARKED_AT_ONCE = 256;

export function isProposed({ item, changes: { state = "open" } }: Step): boolean {
  return state === "open" && item.needsApproval === true;
}

/** @param steps Their ids follow one another. */
export function* addTasks(tasks: Tasks, actor: Actor, board: number, steps: Step[]): Sliced {
  const { store, feed } = tasks;
  const firstId = steps[0]?.id;
  if (firstId === undefined) return;
  const now = store.now();
  const boardPath = tasks.boards.pathOf(board);
  const rows = new Batch(
    store,
    "INSERT INTO tasks (id, board, state, priority, unmet, hold, createdBy, createdAt, updatedAt, title, detail, result, reason, terms)",
  );
  const links = new Batch(store, "INSERT INTO prerequisites (task, prerequisite)");
  const labelRows = new Batch(
    store,
    "INSERT INTO task_labels (task, position, label, board, phase, priority, forAgent)",
  );
  yield* eachOf(steps, (step) => {
    const { id, item: { title }, changes } = step;
    const hold = isProposed(step) ? APPROVAL_HOLD : null;
    const { state = "open", priority = DEFAULT_PRIORITY, detail = "", result = null, reason = null } = changes;
    let unmet = 0;
    for (const other of changes.after ?? []) {
      const isNew = other >= firstId;
      unmet += isNew ? Number(steps[other - firstId]!.changes.state !== "done") : countUnmet(store, board, [other]);
      links.add(id, other);
    }
    const terms = editedTerms({}, changes);
    rows.add(id, board, state, priority, unmet, hold, actor.name, now, now, title, detail, result, reason, terms);
    const phase = PHASE_CODE[phaseOf({ state, unmet, hold })];
    [...new Set(changes.labels)].forEach((label, position) =>
      labelRows.add(id, position, label, board, phase, priority, changes.agent || null)
    );
  });
  for (const batch of [rows, links, labelRows]) batch.flush();
  for (let id = firstId; id < firstId + steps.length; id += MARKED_AT_ONCE) {
    markPrerequisitesStale(store, id, id + MARKED_AT_ONCE - 1);
    yield;
  }
  yield* eachOf(steps, ({ id, item: { title }, changes: { state = "open" } }) => {
    const text = state === "open" ? null : `imported as ${state}`;
    feed.append({ kind: "task", why: "add", who: actor.name, task: id, board: boardPath, subject: title, text });
  });
  store.signal(boardTopic(board));
}
