import type { ImportReport, PlanChange, PlanItem, PlanState } from "../../../protocol/plan.ts";
import type { Actor } from "../../feed/actor.ts";
import { eachOf, type Sliced } from "../../store/slices.ts";
import type { Store } from "../../store/store.ts";
import { insertLabels } from "../content.ts";
import { countUnmet, replacePrerequisites } from "../prerequisites.ts";
import { editedTerms, idsOf, termsOf } from "../task_row.ts";
import type { TaskContent, Tasks } from "../tasks.ts";
import { isAgent, WITHHELD_TITLE } from "../unapproved.ts";
import { addTasks, isProposed } from "./add_tasks.ts";
import { Batch } from "./batch.ts";
import { decide, type ImportParts, type Step } from "./decide.ts";
import { formerNotes } from "./former.ts";
import { ownDetailOf } from "./known.ts";
import { matchByOrigin, type Matching, matchPlan, type PlanFile } from "./match.ts";

/** Changes and notices that a report spells out. */
const REPORTED_MAX = 50;
const NOTE_REASON = "It is a note in its plan, and not a task";

/** Brings a plan to a board, inside one change. A dry run gives the same report and writes nothing. */
export function* importPlan(
  parts: ImportParts,
  actor: Actor,
  board: number,
  plan: PlanFile,
  isDryRun: boolean,
): Sliced<ImportReport> {
  const { tasks } = parts;
  const matching = yield* matchPlan(tasks.store, board, plan);
  const { steps, notices } = yield* decide(parts, board, plan, matching);
  const { added = [], updated = [], unchanged = [], kept = [] } = Object.groupBy(steps, ({ outcome }) => outcome);
  const proposed = added.filter(isProposed);
  const changes = steps.values().filter(({ outcome }) => outcome === "added" || outcome === "updated")
    .take(REPORTED_MAX).map((step) => describe(tasks, actor, step)).toArray();
  const notes = yield* formerNotes(parts, plan, matching);
  if (!isDryRun) {
    yield* addTasks(tasks, actor, board, added);
    yield* eachOf(proposed, ({ id }) => tasks.announce(tasks.loadBrief(id), { why: "propose", who: actor.name }));
    yield* eachOf(updated, (step) => updateTask(parts, actor, step));
    yield* eachOf(notes, (id) => updateTask(parts, actor, { id, changes: { state: "dropped", reason: NOTE_REASON } }));
    if (!matching.isExcerpt) yield* remember(tasks.store, board, matching, steps);
  }
  return {
    added: added.length,
    proposed: proposed.length,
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

/**
 * Adds and updates tasks from items that come from no file, and returns their ids. Nothing is remembered of the items, and
 * telling the user of those that await approval is left to the caller.
 */
export function* writeItems(parts: ImportParts, actor: Actor, board: number, items: PlanItem[]): Sliced<number[]> {
  const plan: PlanFile = { format: "roost", items };
  const { steps } = yield* decide(parts, board, plan, yield* matchByOrigin(parts.tasks.store, board, plan));
  const { added = [], updated = [] } = Object.groupBy(steps, ({ outcome }) => outcome);
  yield* addTasks(parts.tasks, actor, board, added);
  yield* eachOf(updated, (step) => updateTask(parts, actor, step));
  return steps.map(({ id }) => id);
}

function describe(tasks: Tasks, reader: Actor, { item, id, outcome, changes }: Step): PlanChange {
  const row = outcome === "updated" ? tasks.loadBrief(id) : undefined;
  const after = (changes.after ?? idsOf(row?.after ?? null)).slice(0, REPORTED_MAX);
  return {
    line: item.line,
    id,
    // A scheduled import's report goes to its session's log, which the concierge reads.
    title: item.needsApproval && isAgent(reader) ? WITHHELD_TITLE : item.title,
    fields: row ? Object.keys(changes) : null,
    state: changes.state ?? row?.state ?? "open",
    after,
  };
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
    const needsApproval = item?.needsApproval;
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
function* remember(store: Store, board: number, matching: Matching, steps: Step[]): Sliced {
  const { source, isSeries, unpaired, earlier } = matching;
  if (matching.plan === undefined && !steps.some(({ seen }) => seen)) return;
  const plan = matching.plan ?? store.insert("INSERT INTO plans (board) VALUES (?)", board);
  if (source !== undefined) store.run("INSERT OR IGNORE INTO plan_sources VALUES (?, ?, ?)", board, source, plan);
  const rows = new Batch(
    store,
    "INSERT OR REPLACE INTO plan_items (task, plan, name, place, isCurrent, version, seen, own)",
  );
  yield* eachOf(steps, ({ id, item, seen }, position) => {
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
  yield* eachOf(
    unpaired,
    ({ task, isCurrent }) => isCurrent && store.run("UPDATE plan_items SET isCurrent = 0 WHERE task = ?", task),
  );
}
