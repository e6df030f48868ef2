/** Importing onto a board where 0.1.0 made a task of every list item, notes and steps included. */
import type { PlanItem } from "../../../protocol/plan.ts";
import { formerKey } from "../../../protocol/plan_names.ts";
import { filtered, grouped, setOf, type Sliced } from "../../store/slices.ts";
import type { Store } from "../../store/store.ts";
import type { ImportParts } from "./decide.ts";
import type { KnownItem } from "./known.ts";
import type { Matching, PlanFile } from "./match.ts";

/** The tasks of 0.1.0 that are no item of the plan now, by their `formerKey`. */
export function strayTasks(unpaired: KnownItem[]): Sliced<Map<string, KnownItem[]>> {
  return grouped(unpaired.filter(({ isFormer }) => isFormer), ({ place, name }) => formerKey(place, name));
}

/** Whether each step of a new item was a task of its own, and is done. Its work must not be done a second time. */
export function isDoneInSteps(store: Store, { formerSteps = [] }: PlanItem, { strays }: Matching): boolean {
  const isDone = ({ task }: KnownItem): boolean =>
    !!store.get("SELECT 1 FROM tasks WHERE id = ? AND state = 'done'", task);
  return formerSteps.length > 0 && formerSteps.every((key) => strays.get(key)?.every(isDone));
}

/** The tasks to drop because they are only notes. One stays if it was ever started, or if a task from elsewhere needs it. */
export function* formerNotes(parts: ImportParts, { asides = [] }: PlanFile, matching: Matching): Sliced<number[]> {
  const { strays, known, isExcerpt } = matching;
  if (strays.size === 0 || isExcerpt) return [];
  const { store } = parts.tasks;
  const imported = yield* setOf(known, ({ task }) => task);
  const untouched = "SELECT 1 FROM tasks WHERE id = ? AND state = 'open' AND attempts = 0 AND historyCount = 0";
  const dependents = "SELECT task AS value FROM prerequisites WHERE prerequisite = ?";
  const notes = [...new Set(asides)].flatMap((key) => strays.get(key) ?? []).map(({ task }) => task);
  return yield* filtered(
    notes,
    (id) => store.get(untouched, id) && store.column<number>(dependents, id).every((other) => imported.has(other)),
  );
}
