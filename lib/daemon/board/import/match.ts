/** Recognising the items of a file that is imported again. */
import type { PlanFormat, PlanItem } from "../../../protocol/plan.ts";
import { storeId } from "../../store/meta.ts";
import type { Store } from "../../store/store.ts";
import { type Fields, remembered } from "./fields.ts";

/** How many of a board's latest plans a file at a new path is compared with. */
const PLANS_COMPARED = 1000;

export interface PlanFile {
  format: PlanFormat;
  file?: string;
  store?: string;
  items: PlanItem[];
}

export interface KnownItem {
  task: number;
  name: string;
  place: string;
  /** Whether it was in the file at the last import. */
  isCurrent: number;
  version: number | null;
  /** The JSON of its remembered fields. */
  seen: string;
}

export interface Matching {
  /** Undefined for a plan that the board has not seen. */
  plan: number | undefined;
  source: string | undefined;
  /** Whether the items carry ids of their own, so that a file may hold any part of the plan. */
  isSeries: boolean;
  /** The file is a mere part of a plan at another path, such as an old copy. */
  isExcerpt: boolean;
  known: KnownItem[];
  /** By position: what an earlier import made of the item. */
  earlier: (KnownItem | undefined)[];
  /** By position: whether the item is an export of a task on this board. */
  isOwn: boolean[];
}

export function matchPlan(store: Store, board: number, { format, file, store: exporter, items }: PlanFile): Matching {
  const series = format === "beads" ? "beads" : exporter && `roost:${exporter}`;
  const source = series || file;
  const mayBeOwn = !exporter || exporter === storeId(store);
  const ownSql = "SELECT 1 FROM tasks WHERE id = ? AND createdAt = ? AND board = ?";
  const isOwn = items.map(({ origin }) =>
    mayBeOwn && !!origin && !!store.get(ownSql, origin.id, origin.createdAt, board)
  );
  const ownIds = new Set(items.filter((_, position) => isOwn[position]).map(({ origin }) => origin!.id));

  const sourceSql = "SELECT plan AS value FROM plan_sources WHERE board = ? AND source = ?";
  const named = source === undefined ? undefined : store.value<number>(sourceSql, board, source);
  const { plan, isExcerpt = false } = named !== undefined || series ? { plan: named } : findCopy(store, board, items);
  const known = plan === undefined ? [] : knownItems(store, plan).filter(({ task }) => !ownIds.has(task));

  const earlier: Matching["earlier"] = Array(items.length);
  const skips = (position: number): boolean => isOwn[position]! || earlier[position] !== undefined;
  // Twins under one parent are told apart by their text, and only then by their order.
  if (!series) pair(items, known, earlier, skips, (item) => contentKey(item, detailOf(item)), contentKeyOf);
  pair(items, unpaired(known, earlier), earlier, skips, placeKey, placeKey);
  if (!series) {
    // By title as well, for an item that has gained or lost its id.
    const left = (): KnownItem[] => unpaired(known, earlier).filter(({ isCurrent }) => isCurrent);
    const byTitle = (item: PlanItem): string => remembered(item.title);
    pair(items, left(), earlier, skips, (item) => item.place + byTitle(item), (item) => item.place + titleOf(item));
    if (left().length > 0 && isMostlyKept(items, known)) {
      pair(items, left(), earlier, skips, ({ name }) => name, ({ name }) => name);
      pair(items, left(), earlier, skips, byTitle, titleOf);
    }
  }
  return { plan, source, isSeries: Boolean(series), isExcerpt, known, earlier, isOwn };
}

function knownItems(store: Store, plan: number): KnownItem[] {
  const sql = `SELECT task, name, place, isCurrent, version, seen FROM plan_items
    WHERE plan = ? AND EXISTS (SELECT 1 FROM tasks WHERE id = task) ORDER BY task`;
  return store.all(sql, plan);
}

/** Gives each item that is still free the first of `known` with the same key. */
function pair(
  items: PlanItem[],
  known: KnownItem[],
  earlier: Matching["earlier"],
  skips: (position: number) => boolean,
  keyOfItem: (item: PlanItem) => string,
  keyOfKnown: (known: KnownItem) => string,
): void {
  if (known.length === 0) return;
  const stacks = Map.groupBy(known.toReversed(), keyOfKnown);
  items.forEach((item, position) => {
    if (!skips(position)) earlier[position] = stacks.get(keyOfItem(item))?.pop();
  });
}

function unpaired(known: KnownItem[], earlier: Matching["earlier"]): KnownItem[] {
  const paired = new Set(earlier);
  return known.filter((item) => !paired.has(item));
}

/** In a file that was rewritten for other work, an old title in a new place is a new task. */
function isMostlyKept(items: PlanItem[], known: KnownItem[]): boolean {
  const current = known.filter(({ isCurrent }) => isCurrent);
  const names = new Set(items.map(({ name }) => name));
  const titles = new Set(items.map(({ title }) => remembered(title)));
  return current.filter((item) => names.has(item.name) || titles.has(titleOf(item))).length * 2 > current.length;
}

/** The plan that a file at a new path holds whole, or is wholly a part of. A few shared titles prove nothing. */
function findCopy(store: Store, board: number, items: PlanItem[]): { plan?: number; isExcerpt?: boolean } {
  const plans = store.all<{ plan: number; name: string | null; hasFirst: number }>(
    `SELECT id AS plan, (SELECT name FROM plan_items WHERE plan = plans.id AND isCurrent LIMIT 1) AS name,
       EXISTS (SELECT 1 FROM plan_items WHERE plan = plans.id AND name = ?) AS hasFirst
     FROM plans WHERE board = ? ORDER BY id DESC LIMIT ${PLANS_COMPARED}`,
    items[0]?.name ?? "",
    board,
  );
  if (plans.length === 0) return {};
  const names = new Set(items.map(({ name }) => name));
  let keys: Set<string> | undefined;
  for (const { plan, name, hasFirst } of plans) {
    if (name === null || !(hasFirst || names.has(name))) continue;
    keys ??= new Set(items.map((item) => contentKey(item, detailOf(item))));
    const known = knownItems(store, plan);
    if (known.every((item) => !item.isCurrent || keys!.has(contentKeyOf(item)))) return { plan };
    if (keys.isSubsetOf(new Set(known.map(contentKeyOf)))) return { plan, isExcerpt: true };
  }
  return {};
}

function placeKey({ name, place }: { name: string; place: string }): string {
  return `${place}\n${name}`;
}

function detailOf({ detail }: PlanItem): string | undefined {
  return remembered(detail);
}

function titleOf({ seen }: KnownItem): string {
  return (JSON.parse(seen) as Fields).title!;
}

function contentKey(item: { name: string; place: string }, detail: string = ""): string {
  return `${placeKey(item)}\n${detail}`;
}

function contentKeyOf(known: KnownItem): string {
  return contentKey(known, (JSON.parse(known.seen) as Fields).detail);
}
