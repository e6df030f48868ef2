/** What a board remembers of the items that it imported. */
import type { PlanFormat, PlanItem } from "../../../protocol/plan.ts";
import { itemName } from "../../../protocol/plan_names.ts";
import type { Store } from "../../store/store.ts";
import { type Fields, remembered } from "./fields.ts";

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

export function knownItems(store: Store, plan: number, format: PlanFormat): KnownItem[] {
  const sql = `SELECT task, name, place, isCurrent, version, seen, own FROM plan_items
    WHERE plan = ? AND EXISTS (SELECT 1 FROM tasks WHERE id = task) ORDER BY task`;
  return store.all<Omit<KnownItem, "own"> & { own: string | null }>(sql, plan).map((row) => {
    const isFormer = row.own === null && format !== "beads" && format !== "roost";
    const own = row.own ?? (JSON.parse(row.seen) as Fields).detail ?? "";
    if (!isFormer || row.name.startsWith("id:")) return { ...row, own, isFormer };
    // 0.1.0 read Taskmaster's file as its own, and kept a task's id as its place.
    return { ...row, own, isFormer, name: itemName(row.name, format === "taskmaster" ? row.place : undefined) };
  });
}

export function ownDetailOf({ detail = "" }: PlanItem): string {
  return remembered(detail);
}

export function titleOf({ seen }: KnownItem): string {
  return (JSON.parse(seen) as Fields).title!;
}
