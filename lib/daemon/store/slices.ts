/** Long work that lets the daemon do other things in between. */

/** It yields wherever it may be interrupted, and should do so at least every millisecond or two. */
export type Sliced<Result = void> = Generator<void, Result, void>;

/** Items between two yields. A yield costs about as much as the cheapest items do. */
const ITEMS_PER_YIELD = 8;

export function* eachOf<Item>(items: Iterable<Item>, visit: (item: Item, position: number) => unknown): Sliced {
  let position = 0;
  for (const item of items) {
    visit(item, position++);
    if (position % ITEMS_PER_YIELD === 0) yield;
  }
}

export function* mapped<Item, Result>(
  items: Iterable<Item>,
  map: (item: Item, position: number) => Result,
): Sliced<Result[]> {
  const results: Result[] = [];
  yield* eachOf(items, (item, position) => results.push(map(item, position)));
  return results;
}

export function* filtered<Item>(items: Iterable<Item>, test: (item: Item) => unknown): Sliced<Item[]> {
  const kept: Item[] = [];
  yield* eachOf(items, (item) => test(item) && kept.push(item));
  return kept;
}

export function* setOf<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Sliced<Set<Key>> {
  const keys = new Set<Key>();
  yield* eachOf(items, (item) => keys.add(keyOf(item)));
  return keys;
}

export function* grouped<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Sliced<Map<Key, Item[]>> {
  const groups = new Map<Key, Item[]>();
  yield* eachOf(items, (item) => {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  });
  return groups;
}

/** Does the work with no interruption, for an input that is known to be small. */
export function atOnce<Result>(work: Sliced<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
