/** Recognising the items of a file that is imported again. */
import type { PlanFormat, PlanItem } from "../../../protocol/plan.ts";
import { idInName, itemName, unnumbered, wordsInName } from "../../../protocol/plan_names.ts";
import { storeId } from "../../store/meta.ts";
import type { Store } from "../../store/store.ts";
import { remembered } from "./fields.ts";
import { findCopy, plansSharing } from "./find_copy.ts";
import { strayTasks } from "./former.ts";
import { type KnownItem, knownItems, ownDetailOf, titleOf } from "./known.ts";

/** Formats whose ids hold for good, in whichever file they come. */
const SERIES = new Set<PlanFormat>(["beads", "github", "backlog"]);
/** How many issues are looked for among the tasks that 0.1.0 made of a list of them. */
const ISSUES_SOUGHT = 1000;

export interface PlanFile {
  format: PlanFormat;
  file?: string;
  store?: string;
  items: PlanItem[];
  asides?: string[];
  /** A planner's items. Their new tasks await approval, and only `origin` ties an item to a task. */
  isProposal?: boolean;
}

export interface Matching {
  /** Undefined for a plan that the board has not seen. */
  plan: number | undefined;
  source: string | undefined;
  /** Whether the items carry ids of their own, so that a file may hold any part of the plan. */
  isSeries: boolean;
  /** The plan was known at another path, or the file is a pipe. */
  isCopy: boolean;
  /** The file is a mere part of a plan at another path, such as an old copy. */
  isExcerpt: boolean;
  known: KnownItem[];
  /** By position: what an earlier import made of the item. */
  earlier: (KnownItem | undefined)[];
  /** By position: whether the item is an export of a task on this board. */
  isOwn: boolean[];
  /** The tasks that 0.1.0 made and that no item stands for, by `formerKey`. */
  strays: Map<string, KnownItem[]>;
}

export function matchPlan(store: Store, board: number, planFile: PlanFile): Matching {
  const { format, file, store: exporter, items } = planFile;
  const series = SERIES.has(format) ? format : exporter && `roost:${exporter}`;
  const source = series || file;
  const mayBeOwn = !exporter || exporter === storeId(store);
  const ownSql = "SELECT 1 FROM tasks WHERE id = ? AND createdAt = ? AND board = ?";
  const isOwn = items.map(({ origin }) =>
    mayBeOwn && !!origin && !!store.get(ownSql, origin.id, origin.createdAt, board)
  );
  if (planFile.isProposal) {
    const unknown = { plan: undefined, source: undefined, known: [], earlier: [], strays: new Map() };
    return { ...unknown, isSeries: false, isCopy: false, isExcerpt: true, isOwn };
  }
  const ownIds = new Set(items.filter((_, position) => isOwn[position]).map(({ origin }) => origin!.id));

  const sourceSql = "SELECT plan AS value FROM plan_sources WHERE board = ? AND source = ?";
  const planAt = (at?: string): number | undefined => at ? store.value<number>(sourceSql, board, at) : undefined;
  const named = planAt(source);
  const { plan, isExcerpt = false } = named !== undefined || series
    ? { plan: named }
    : findCopy(store, board, planFile);
  // 0.1.0 knew issues by their titles, in a plan for each file.
  const formerPlans = format === "github" ? plansSharing(store, board, items, ISSUES_SOUGHT) : [];
  if (format === "github" || format === "backlog") formerPlans.push(planAt(file) ?? 0);
  const known = [
    ...plan === undefined ? [] : knownItems(store, plan, format),
    ...[...new Set(formerPlans)].filter((other) => other !== plan)
      .flatMap((other) => knownItems(store, other, format)).filter(({ isFormer }) => isFormer),
  ].filter(({ task }) => !ownIds.has(task));

  const pairs = new Pairs(items, known, isOwn);
  if (series) pairSeries(pairs, format);
  else pairOutline(store, pairs, format);
  const isCopy = !series && named === undefined;
  const strays = strayTasks(pairs.unpaired());
  return { plan, source, isSeries: Boolean(series), isCopy, isExcerpt, known, earlier: pairs.earlier, isOwn, strays };
}

/** What items and known items have in common, for keys that are the same for both. */
interface Named {
  name: string;
  place: string;
}

class Pairs {
  readonly earlier: (KnownItem | undefined)[];

  constructor(readonly items: PlanItem[], readonly known: KnownItem[], private readonly isOwn: boolean[]) {
    this.earlier = Array(items.length);
  }

  unpaired(): KnownItem[] {
    const paired = new Set(this.earlier);
    return this.known.filter((item) => !paired.has(item));
  }

  /** Gives each item that is still free the first free known item with the same key. Without a key, neither is paired. */
  by(
    keyOfItem: (item: PlanItem) => string | undefined | false,
    keyOfKnown: (known: KnownItem) => string | undefined | false,
    fits: (item: PlanItem, known: KnownItem) => boolean = () => true,
  ): void {
    const stacks = Map.groupBy(this.unpaired().reverse(), keyOfKnown);
    if (stacks.size === 0) return;
    this.items.forEach((item, position) => {
      const key = !this.isOwn[position] && !this.earlier[position] && keyOfItem(item);
      const stack = key ? stacks.get(key) : undefined;
      if (stack?.length && fits(item, stack.at(-1)!)) this.earlier[position] = stack.pop();
    });
  }
}

function placeKey({ name, place }: Named): string {
  return `${place}\n${name}`;
}

function pairSeries(pairs: Pairs, format: PlanFormat): void {
  pairs.by(placeKey, (known) => !known.isFormer && placeKey(known));
  if (format !== "github") return;
  // Only a list with the field `url` tells the repository.
  pairs.by(({ name }) => name, ({ name, place, isFormer }) => !isFormer && place === "" && name);
  pairs.by(({ name, place }) => place === "" && name, ({ name, isFormer }) => !isFormer && name);
  pairs.by(({ title }) => itemName(title), ({ name, place, isFormer }) => isFormer && place === "" && name);
}

/** From the surest sign to the weakest: the words of an item count for more than an id that may have been renumbered. */
function pairOutline(store: Store, pairs: Pairs, format: PlanFormat): void {
  const { items, known } = pairs;
  if (known.length === 0) return;
  const wordsKey = ({ name, place }: Named): string => `${place}\n${unnumbered(name)}`;
  // Twins under one parent are told apart by their text, and only then by their order.
  for (const key of [placeKey, wordsKey]) {
    pairs.by((item) => `${key(item)}\n${ownDetailOf(item)}`, (item) => `${key(item)}\n${item.own}`);
    pairs.by(key, key);
    pairs.by(
      ({ name, formerPlace: place }) => place !== undefined && key({ name, place }),
      (item) => item.isFormer && key(item),
    );
  }
  if (!pairs.unpaired().some(({ isCurrent }) => isCurrent)) return;
  const ifCurrent = (key: (known: KnownItem) => string | undefined | false) => (item: KnownItem) =>
    !!item.isCurrent && key(item);
  // By title as well, for an item that has gained or lost its id.
  const byTitle = ({ title }: PlanItem): string => remembered(title);
  pairs.by((item) => item.place + byTitle(item), ifCurrent((item) => item.place + titleOf(item)));
  const isKept = isMostlyKept(items, known);
  if (isKept) {
    // Taskmaster's tags are lists of their own, so nothing moves from one to another.
    const mayMove = (item: PlanItem, { place, isFormer }: KnownItem): boolean =>
      format !== "taskmaster" || isFormer || place === item.place;
    pairs.by(({ name }) => name, ifCurrent(({ name }) => name), mayMove);
    pairs.by(({ name }) => unnumbered(name), ifCurrent(({ name }) => unnumbered(name)), mayMove);
    pairs.by(byTitle, ifCurrent(titleOf), mayMove);
  }
  // A file that is written anew for other work starts again at T001, and a finished task must not swallow that work.
  const isReworded = (item: PlanItem, before: KnownItem): boolean => {
    if (format === "taskmaster" && !before.isFormer && item.place !== before.place) return false;
    if (isKept) return true;
    if (format === "ralph" && item.place !== before.place) return false;
    const isUnstarted = store.get("SELECT 1 FROM tasks WHERE id = ? AND state = 'open' AND attempts = 0", before.task);
    return isAlike(item.name, before.name) ||
      (Boolean(isUnstarted) && (before.isFormer || item.place === before.place));
  };
  const idKey = ({ name, place }: Named): string | undefined => idInName(name) && `${place}\n${idInName(name)}`;
  pairs.by(idKey, ifCurrent(idKey), isReworded);
  pairs.by(({ name }) => idInName(name), ifCurrent(({ name }) => idInName(name)), isReworded);
}

/** Whether one title has most of the other's words. */
function isAlike(one: string, other: string): boolean {
  const [these, those] = [one, other].map((name) => new Set(wordsInName(name).split(" ")));
  return these!.intersection(those!).size * 4 > Math.min(these!.size, those!.size) * 3;
}

/** In a file that was rewritten for other work, an old title in a new place is a new task. */
function isMostlyKept(items: PlanItem[], known: KnownItem[]): boolean {
  const current = known.filter(({ isCurrent }) => isCurrent);
  const names = new Set(items.map(({ name }) => unnumbered(name)));
  const titles = new Set(items.map(({ title }) => remembered(title)));
  const kept = current.filter((item) => names.has(unnumbered(item.name)) || titles.has(titleOf(item))).length;
  // Most of what 0.1.0 imported may have been notes.
  return kept * 2 >
    (current.some(({ isFormer }) => isFormer) ? Math.min(items.length, current.length) : current.length);
}
