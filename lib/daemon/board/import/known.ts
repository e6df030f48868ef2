/** What a board remembers of the items that it imported. */
import type { PlanFormat, PlanItem } from "../../../protocol/plan.ts";
import { itemName } from "../../../protocol/plan_names.ts";
import type { Sliced } from "../../store/slices.ts";
import type { Store } from "../../store/store.ts";
import { type Fields, remembered } from "./fields.ts";

/** Items that are read at once. */
const PAGE_ITEMS = 500;

export interface KnownItem {
  task: number;
  name: string;
  place: string;
  /** Whether it was in the file at the last import. */
  isCurrent: number;
  version: number | null;
  /** The JSON of its remembered fields. */
  seen: string;
  /** Its detail without its context, as that is remembered. */
  own: string;
  /** 0.1.0 imported it, and read its format in another way. Its name is brought up to date, but not its place. */
  isFormer: boolean;
}

type ItemRow = Omit<KnownItem, "own" | "isFormer"> & { own: string | null };

/** In the order of their tasks. */
export function* knownItems(store: Store, plan: number, format: PlanFormat): Sliced<KnownItem[]> {
  const idsSql = "SELECT json_group_array(task) AS value FROM plan_items WHERE plan = ?";
  const ids = Float64Array.from(JSON.parse(store.value<string>(idsSql, plan)!)).sort();
  const sql = `SELECT task, name, place, isCurrent, version, seen, own FROM plan_items
    WHERE task IN (SELECT value FROM json_each(?)) AND EXISTS (SELECT 1 FROM tasks WHERE id = task) ORDER BY task`;
  const items: KnownItem[] = [];
  for (let start = 0; start < ids.length; start += PAGE_ITEMS) {
    yield;
    const page = `[${ids.subarray(start, start + PAGE_ITEMS).join()}]`;
    for (const row of store.all<ItemRow>(sql, page)) items.push(toKnownItem(row, format));
  }
  return items;
}

function toKnownItem({ task, name, place, isCurrent, version, seen, own }: ItemRow, format: PlanFormat): KnownItem {
  const isFormer = own === null && format !== "beads" && format !== "roost";
  // 0.1.0 read Taskmaster's file as its own, and kept a task's id as its place.
  if (isFormer && !name.startsWith("id:")) name = itemName(name, format === "taskmaster" ? place : undefined);
  own ??= (JSON.parse(seen) as Fields).detail ?? "";
  return { task, name, place, isCurrent, version, seen, own, isFormer };
}

export function ownDetailOf({ detail = "" }: PlanItem): string {
  return remembered(detail);
}

export function titleOf({ seen }: KnownItem): string {
  return (JSON.parse(seen) as Fields).title!;
}
