import type { Sliced } from "../../store/slices.ts";

const STEPS_PER_YIELD = 256;

/**
 * A loop that can be reached from `starts`, as the ids along it with the first repeated at the end. It keeps its own
 * stack, since a chain may be as long as the plan.
 */
export function* findLoop(starts: Iterable<number>, waitsOn: (id: number) => number[]): Sliced<number[] | undefined> {
  const isOnPath = new Map<number, boolean>();
  const path: { id: number; after: number[]; next: number }[] = [];
  const enter = (id: number): void => {
    isOnPath.set(id, true);
    path.push({ id, after: waitsOn(id), next: 0 });
  };
  let steps = 0;
  for (const start of starts) {
    if (!isOnPath.has(start)) enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      if (++steps % STEPS_PER_YIELD === 0) yield;
      const other = step.after[step.next++];
      if (other === undefined) isOnPath.set(path.pop()!.id, false);
      else if (!isOnPath.has(other)) enter(other);
      else if (isOnPath.get(other)) {
        const ids = path.map(({ id }) => id);
        return [...ids.slice(ids.indexOf(other)), other];
      }
    }
  }
}
