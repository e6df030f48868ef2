import type { ImportReport, PlanChange, PlanState } from "../../../protocol/plan.ts";
import { APPROVAL_HOLD, DEFAULT_PRIORITY } from "../../../protocol/shapes.ts";
import type { Actor } from "../../feed/actor.ts";
import type { Store } from "../../store/store.ts";
import { markPrerequisitesStale } from "../chains.ts";
import { insertLabels } from "../content.ts";
import { countUnmet, replacePrerequisites } from "../prerequisites.ts";
import { editedTerms, idsOf, PHASE_CODE, phaseOf, termsOf } from "../task_row.ts";
import { boardTopic, type TaskContent, type Tasks } from "../tasks.ts";
import { Batch } from "./batch.ts";
import { decide, type ImportParts, type Step } from "./decide.ts";
import { formerNotes } from "./former.ts";
import { ownDetailOf } from "./known.ts";
import { type Matching, matchPlan, type PlanFile } from "./match.ts";

/** Changes and notices that a report spells out. */
const REPORTED_MAX = 50;
const NOTE_REASON = "It is a note in its plan, and not a task";

/** Brings a plan to a board, inside one change. A dry run gives the same report and writes nothing. */
export function importPlan(
  parts: ImportParts,
  actor: Actor,
  board: number,
  plan: PlanFile,
  isDryRun: boolean,
): ImportReport {
  const { tasks } = parts;
  const matching = matchPlan(tasks.store, board, plan);
  const { steps, notices } = decide(parts, board, plan, matching);
  const { added = [], updated = [], unchanged = [], kept = [] } = Object.groupBy(steps, ({ outcome }) => outcome);
  const changes = steps.values().filter(({ outcome }) => outcome === "added" || outcome === "updated")
    .take(REPORTED_MAX).map((step) => describe(tasks, step)).toArray();
  const notes = formerNotes(parts, plan, matching);
  if (!isDryRun) {
    addTasks(tasks, actor, board, added, plan.isProposal);
    for (const step of updated) updateTask(parts, actor, step);
    for (const id of notes) updateTask(parts, actor, { id, changes: { state: "dropped", reason: NOTE_REASON } });
    if (!matching.isExcerpt) remember(tasks.store, board, matching, steps);
  }
  return {
    added: added.length,
    proposed: added.filter(isOutsiders).length,
    updated: updated.length,
    unchanged: unchanged.length,
    kept: kept.length,
    dropped: notes.length,
    firstId: added[0]?.id ?? null,
    changes,
    notices: notices.slice(0, REPORTED_MAX),
    moreNotices: Math.max(0, notices.length - REPORTED_MAX),
  };
}

function isOutsiders({ item, changes: { state = "open" } }: Step): boolean {
  return state === "open" && item.isOutsiders === true;
}

function describe(tasks: Tasks, { item: { line, title }, id, outcome, changes }: Step): PlanChange {
  const row = outcome === "updated" ? tasks.loadBrief(id) : undefined;
  const after = (changes.after ?? idsOf(row?.after ?? null)).slice(0, REPORTED_MAX);
  return {
    line,
    id,
    title,
    fields: row ? Object.keys(changes) : null,
    state: changes.state ?? row?.state ?? "open",
    after,
  };
}

/** Unlike `addTask`, this allows a task to wait on one that comes later, and never reads a new row back. */
function addTasks(tasks: Tasks, actor: Actor, board: number, steps: Step[], isProposal: boolean = false): void {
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
  for (const step of steps) {
    const { id, item: { title }, changes } = step;
    const hold = isProposal || isOutsiders(step) ? APPROVAL_HOLD : null;
    const { state = "open", priority = DEFAULT_PRIORITY, detail = "", result = null, reason = null } = changes;
    let unmet = 0;
    for (const other of changes.after ?? []) {
      const isNew = other >= firstId;
      unmet += isNew ? Number(steps[other - firstId]!.changes.state !== "done") : countUnmet(store, board, [other]);
      links.add(id, other);
    }
    rows.add(
      id,
      board,
      state,
      priority,
      unmet,
      hold,
      actor.name,
      now,
      now,
      title,
      detail,
      result,
      reason,
      editedTerms({}, changes),
    );
    const phase = PHASE_CODE[phaseOf({ state, unmet, hold })];
    [...new Set(changes.labels)].forEach((label, position) =>
      labelRows.add(id, position, label, board, phase, priority, changes.agent || null)
    );
  }
  for (const batch of [rows, links, labelRows]) batch.flush();
  markPrerequisitesStale(store, firstId, steps.at(-1)!.id);
  for (const { id, item: { title }, changes: { state = "open" } } of steps) {
    const text = state === "open" ? null : `imported as ${state}`;
    feed.append({ kind: "task", why: "add", who: actor.name, task: id, board: boardPath, subject: title, text });
  }
  for (const { id } of steps.filter(isOutsiders)) {
    tasks.announce(tasks.loadBrief(id), { why: "propose", who: actor.name });
  }
  store.signal(boardTopic(board));
}

function updateTask(
  { tasks, moves, edited: onEdit }: ImportParts,
  actor: Actor,
  { id, changes, item }: Pick<Step, "id" | "changes"> & Partial<Step>,
): void {
  const { store } = tasks;
  const row = tasks.load(id);
  const { title = row.title, detail = row.detail, priority = row.priority, result = row.result, reason = row.reason } =
    changes;
  const { after, labels, state } = changes;
  const edits: TaskContent = { title, detail, priority, result, reason, terms: editedTerms(termsOf(row), changes) };
  if (after) {
    edits.unmet = countUnmet(store, row.board, after);
    replacePrerequisites(store, id, new Set(after));
  }
  if (labels) {
    store.run("DELETE FROM task_labels WHERE task = ?", id);
    insertLabels(store, id, new Set(labels));
  }
  const edited = Object.keys(changes).filter((name) => name !== "state");
  if (edited.length > 0) {
    const before = { ...row };
    tasks.save(row, edits, { why: "edit", who: actor.name, text: `${edited.join(", ")}, by import` });
    onEdit(actor, before, row);
  }
  // Only a closed issue drops a task that is being worked on, which takes the user's own way to stop it.
  if (state === "dropped" && item?.closedBy) {
    moves.apply(row, { type: "drop", by: actor, reason: changes.reason ?? undefined });
  } else if (state) {
    const needsApproval = item?.isOutsiders;
    moves.apply(row, {
      type: "import",
      by: actor,
      state: state as PlanState,
      result: changes.result ?? null,
      needsApproval,
    });
  }
}

/** Records which task each item is, and what it said, for the next import. */
function remember(store: Store, board: number, matching: Matching, steps: Step[]): void {
  const { source, isSeries, known, earlier } = matching;
  if (matching.plan === undefined && !steps.some(({ seen }) => seen)) return;
  const plan = matching.plan ?? store.insert("INSERT INTO plans (board) VALUES (?)", board);
  if (source !== undefined) store.run("INSERT OR IGNORE INTO plan_sources VALUES (?, ?, ?)", board, source, plan);
  const rows = new Batch(
    store,
    "INSERT OR REPLACE INTO plan_items (task, plan, name, place, isCurrent, version, seen, own)",
  );
  steps.forEach(({ id, item, seen }, position) => {
    const before = earlier[position];
    const { name, version = null } = item;
    // A list of issues that was made without their addresses does not unlearn their repository.
    const place = isSeries ? item.place || (before?.place ?? "") : item.place;
    const own = before && (item.detail === undefined || seen === undefined) ? before.own : ownDetailOf(item);
    if (version !== null && version < (before?.version ?? 0)) return;
    const next = seen ?? before?.seen;
    const isSame = before?.isCurrent && before.name === name && before.place === place && before.seen === next &&
      before.version === version && before.own === own && !before.isFormer;
    if (next === undefined || isSame) return;
    rows.add(id, plan, name, place, 1, version, next, own);
  });
  rows.flush();
  if (isSeries) return;
  const present = new Set(earlier);
  for (const item of known) {
    if (item.isCurrent && !present.has(item)) {
      store.run("UPDATE plan_items SET isCurrent = 0 WHERE task = ?", item.task);
    }
  }
}
