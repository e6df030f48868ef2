/** Recognising the items of a file that is imported again. */
import type { PlanFormat, PlanItem } from "../../../protocol/plan.ts";
import { idInName, itemName, unnumbered, wordsInName } from "../../../protocol/plan_names.ts";
import { storeId } from "../../store/meta.ts";
import { eachOf, filtered, grouped, mapped, setOf, type Sliced } from "../../store/slices.ts";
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
  /** The known items that no item stands for. */
  unpaired: KnownItem[];
  /** By position: what an earlier import made of the item. */
  earlier: (KnownItem | undefined)[];
  /** By position: whether the item is an export of a task on this board. */
  isOwn: boolean[];
  /** The tasks that 0.1.0 made and that no item stands for, by `formerKey`. */
  strays: Map<string, KnownItem[]>;
}

/** By position: whether the item is an export of a task on this board. */
function ownItems(store: Store, board: number, { store: exporter, items }: PlanFile): Sliced<boolean[]> {
  const mayBeOwn = !exporter || exporter === storeId(store);
  const sql = "SELECT 1 FROM tasks WHERE id = ? AND createdAt = ? AND board = ?";
  return mapped(items, ({ origin }) => mayBeOwn && !!origin && !!store.get(sql, origin.id, origin.createdAt, board));
}

/** For items that come from no file, such as a planner's. Only `origin` ties one to a task, and none is remembered. */
export function* matchByOrigin(store: Store, board: number, planFile: PlanFile): Sliced<Matching> {
  const unknown = { plan: undefined, source: undefined, known: [], unpaired: [], earlier: [], strays: new Map() };
  return {
    ...unknown,
    isSeries: false,
    isCopy: false,
    isExcerpt: true,
    isOwn: yield* ownItems(store, board, planFile),
  };
}

export function* matchPlan(store: Store, board: number, planFile: PlanFile): Sliced<Matching> {
  const { format, file, store: exporter, items } = planFile;
  const series = SERIES.has(format) ? format : exporter && `roost:${exporter}`;
  const source = series || file;
  const isOwn = yield* ownItems(store, board, planFile);
  const ownIds = yield* setOf(items.filter((_, position) => isOwn[position]), ({ origin }) => origin!.id);

  const sourceSql = "SELECT plan AS value FROM plan_sources WHERE board = ? AND source = ?";
  const planAt = (at?: string): number | undefined => at ? store.value<number>(sourceSql, board, at) : undefined;
  const named = planAt(source);
  const { plan, isExcerpt = false } = named !== undefined || series
    ? { plan: named }
    : yield* findCopy(store, board, planFile);
  // 0.1.0 knew issues by their titles, in a plan for each file.
  const formerPlans = format === "github" ? plansSharing(store, board, items, ISSUES_SOUGHT) : [];
  if (format === "github" || format === "backlog") formerPlans.push(planAt(file) ?? 0);
  let known = plan === undefined ? [] : yield* knownItems(store, plan, format);
  for (const other of new Set(formerPlans)) {
    if (other !== plan) {
      known = known.concat((yield* knownItems(store, other, format)).filter(({ isFormer }) => isFormer));
    }
  }
  known = known.filter(({ task }) => !ownIds.has(task));

  const pairs = new Pairs(items, known, isOwn);
  if (series) yield* pairSeries(pairs, format);
  else yield* pairOutline(store, pairs, format);
  const isCopy = !series && named === undefined;
  const { earlier, unpaired } = pairs;
  const strays = yield* strayTasks(unpaired);
  return { plan, source, isSeries: Boolean(series), isCopy, isExcerpt, known, unpaired, earlier, isOwn, strays };
}

/** What items and known items have in common, for keys that are the same for both. */
interface Named {
  name: string;
  place: string;
}

class Pairs {
  readonly earlier: (KnownItem | undefined)[];
  /** The known items that no item has been given. */
  unpaired: KnownItem[];

  constructor(readonly items: PlanItem[], readonly known: KnownItem[], private readonly isOwn: boolean[]) {
    this.earlier = Array(items.length);
    this.unpaired = known;
  }

  /** Gives each item that is still free the first free known item with the same key. Without a key, neither is paired. */
  *by(
    keyOfItem: (item: PlanItem) => string | undefined | false,
    keyOfKnown: (known: KnownItem) => string | undefined | false,
    fits: (item: PlanItem, known: KnownItem) => boolean = () => true,
  ): Sliced {
    const stacks = yield* grouped(this.unpaired.toReversed(), keyOfKnown);
    if (stacks.size === 0) return;
    const paired = new Set<KnownItem | undefined>();
    yield* eachOf(this.items, (item, position) => {
      const key = !this.isOwn[position] && !this.earlier[position] && keyOfItem(item);
      const stack = key ? stacks.get(key) : undefined;
      if (stack?.length && fits(item, stack.at(-1)!)) paired.add(this.earlier[position] = stack.pop());
    });
    this.unpaired = yield* filtered(this.unpaired, (item) => !paired.has(item));
  }
}

function placeKey({ name, place }: Named): string {
  return `${place}\n${name}`;
}

function* pairSeries(pairs: Pairs, format: PlanFormat): Sliced {
  yield* pairs.by(placeKey, (known) => !known.isFormer && placeKey(known));
  if (format !== "github") return;
  // Only a list with the field `url` tells the repository.
  yield* pairs.by(({ name }) => name, ({ name, place, isFormer }) => !isFormer && place === "" && name);
  yield* pairs.by(({ name, place }) => place === "" && name, ({ name, isFormer }) => !isFormer && name);
  yield* pairs.by(({ title }) => itemName(title), ({ name, place, isFormer }) => isFormer && place === "" && name);
}

/** From the surest sign to the weakest: the words of an item count for more than an id that may have been renumbered. */
function* pairOutline(store: Store, pairs: Pairs, format: PlanFormat): Sliced {
  const { items, known } = pairs;
  if (known.length === 0) return;
  const wordsKey = ({ name, place }: Named): string => `${place}\n${unnumbered(name)}`;
  // Twins under one parent are told apart by their text, and only then by their order.
  for (const key of [placeKey, wordsKey]) {
    yield* pairs.by((item) => `${key(item)}\n${ownDetailOf(item)}`, (item) => `${key(item)}\n${item.own}`);
    yield* pairs.by(key, key);
    yield* pairs.by(
      ({ name, formerPlace: place }) => place !== undefined && key({ name, place }),
      (item) => item.isFormer && key(item),
    );
  }
  if (!pairs.unpaired.some(({ isCurrent }) => isCurrent)) return;
  const ifCurrent = (key: (known: KnownItem) => string | undefined | false) => (item: KnownItem) =>
    !!item.isCurrent && key(item);
  // By title as well, for an item that has gained or lost its id.
  const byTitle = ({ title }: PlanItem): string => remembered(title);
  yield* pairs.by((item) => item.place + byTitle(item), ifCurrent((item) => item.place + titleOf(item)));
  const isKept = yield* isMostlyKept(items, known);
  if (isKept) {
    // Taskmaster's tags are lists of their own, so nothing moves from one to another.
    const mayMove = (item: PlanItem, { place, isFormer }: KnownItem): boolean =>
      format !== "taskmaster" || isFormer || place === item.place;
    yield* pairs.by(({ name }) => name, ifCurrent(({ name }) => name), mayMove);
    yield* pairs.by(({ name }) => unnumbered(name), ifCurrent(({ name }) => unnumbered(name)), mayMove);
    yield* pairs.by(byTitle, ifCurrent(titleOf), mayMove);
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
  yield* pairs.by(idKey, ifCurrent(idKey), isReworded);
  yield* pairs.by(({ name }) => idInName(name), ifCurrent(({ name }) => idInName(name)), isReworded);
}

/** Whether one title has most of the other's words. */
function isAlike(one: string, other: string): boolean {
  const [these, those] = [one, other].map((name) => new Set(wordsInName(name).split(" ")));
  return these!.intersection(those!).size * 4 > Math.min(these!.size, those!.size) * 3;
}

/** In a file that was rewritten for other work, an old title in a new place is a new task. */
function* isMostlyKept(items: PlanItem[], known: KnownItem[]): Sliced<boolean> {
  const current = known.filter(({ isCurrent }) => isCurrent);
  const names = yield* setOf(items, ({ name }) => unnumbered(name));
  const titles = yield* setOf(items, ({ title }) => remembered(title));
  const { length: kept } = yield* filtered(
    current,
    (item) => names.has(unnumbered(item.name)) || titles.has(titleOf(item)),
  );
  // Most of what 0.1.0 imported may have been notes.
  return kept * 2 >
    (current.some(({ isFormer }) => isFormer) ? Math.min(items.length, current.length) : current.length);
}
