/** Finding the plan that a file at a new path, or from a pipe, was imported as before. */
import type { PlanItem } from "../../../protocol/plan.ts";
import { folded, itemName, unnumbered } from "../../../protocol/plan_names.ts";
import { filtered, mapped, setOf, type Sliced } from "../../store/slices.ts";
import type { Store } from "../../store/store.ts";
import { knownItems, ownDetailOf } from "./known.ts";
import type { PlanFile } from "./match.ts";

/** How many of a board's latest plans a file at a new path is compared with. */
const PLANS_COMPARED = 1000;
/** How many of a file's items are looked for in them, to find the few that are worth comparing whole. */
const ITEMS_SOUGHT = 50;
/** Titles that a file must share with a plan of 0.1.0, whose details were read in another way and prove nothing. */
const FORMER_TITLES_MIN = 3;

/** The board's latest plans that have one of the first of `items`, under its name or under the one that 0.1.0 gave it. */
export function plansSharing(store: Store, board: number, items: PlanItem[], count: number = ITEMS_SOUGHT): number[] {
  const names = items.slice(0, count).flatMap(({ name, title }) => [name, folded(title)]);
  return store.column(
    `SELECT id AS value FROM (SELECT id FROM plans WHERE board = ? ORDER BY id DESC LIMIT ${PLANS_COMPARED}) AS latest
     WHERE EXISTS (SELECT 1 FROM plan_items WHERE plan = latest.id AND name IN (SELECT value FROM json_each(?)))
     ORDER BY id DESC`,
    board,
    JSON.stringify(names),
  );
}

/** The plan that a file holds whole, or is wholly a part of. A few shared titles prove nothing. */
export function* findCopy(
  store: Store,
  board: number,
  { format, items, file }: PlanFile,
): Sliced<{ plan?: number; isExcerpt?: boolean }> {
  const keyOf = (name: string, place: string, own: string): string => `${place}\n${unnumbered(name)}\n${own}`;
  for (const plan of plansSharing(store, board, items)) {
    const known = yield* knownItems(store, plan, format);
    const isFormer = known.some((item) => item.isFormer && item.isCurrent);
    const keys = yield* setOf(
      items,
      (item) => keyOf(item.name, isFormer ? item.formerPlace ?? "" : item.place, ownDetailOf(item)),
    );
    const knownKeys = yield* mapped(known, ({ name, place, own }) => keyOf(name, place, own));
    const current = knownKeys.filter((_, at) => known[at]!.isCurrent);
    if (current.length > 0 && (yield* filtered(current, (key) => !keys.has(key))).length === 0) return { plan };
    const isPart = keys.isSubsetOf(yield* setOf(knownKeys, (key) => key));
    if (!isFormer && isPart) return { plan, isExcerpt: true };
    if (!isFormer) continue;
    const names = yield* setOf(known, ({ name }) => unnumbered(name));
    const { length: shared } = yield* filtered(
      items,
      ({ name, title }) => names.has(unnumbered(name)) || names.has(itemName(title)),
    );
    const wasPiped = !file && !store.get("SELECT 1 FROM plan_sources WHERE board = ? AND plan = ?", board, plan);
    const isWhole = shared === items.length && (shared >= FORMER_TITLES_MIN || isPart);
    if (isWhole || (wasPiped && shared * 2 > items.length)) return { plan };
  }
  return {};
}
