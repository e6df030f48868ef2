import type { PlanNotice } from "../../../protocol/plan.ts";
import { filtered, type Sliced } from "../../store/slices.ts";
import type { Store } from "../../store/store.ts";
import type { Matching } from "./match.ts";

const NAMED_MAX = 10;

/**
 * Names the tasks that will still be worked although their items have left the file. An item that was reworded has a new
 * task too, so its work would be done twice.
 */
export function* noticesOfRemoved(store: Store, { unpaired, isSeries, isExcerpt }: Matching): Sliced<PlanNotice[]> {
  if (isSeries || isExcerpt) return [];
  const sql = "SELECT 1 FROM tasks WHERE id = ? AND state IN ('open', 'claimed', 'review')";
  const left = yield* filtered(
    unpaired,
    ({ task, isCurrent, isFormer }) => isCurrent && !isFormer && store.get(sql, task),
  );
  if (left.length === 0) return [];
  const more = left.length > NAMED_MAX ? ` and ${left.length - NAMED_MAX} more` : "";
  const names = `${left.slice(0, NAMED_MAX).map(({ task }) => `#${task}`).join(", ")}${more}`;
  const text =
    `No longer in the file, or reworded, but still to be done: ${names}. \`roost task drop ID\` gives one up`;
  return [{ line: 0, text }];
}
