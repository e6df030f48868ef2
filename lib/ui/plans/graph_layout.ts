import type { Task } from "../../protocol/shapes.ts";

export type GraphTask = Pick<Task, "id" | "title" | "phase" | "after" | "holder">;

/** One line of the drawing. */
export interface GraphRow {
  /** The branches to the left of the task. */
  branches: string;
  task: GraphTask;
  /** Prerequisites that are drawn elsewhere, or not at all. */
  also: number[];
  /** `below`: its prerequisites follow in a tree of their own. `above`: this is the top of that tree. */
  continued?: "below" | "above";
}

/** Levels in one tree. A deeper one goes on at the margin, so that no line grows with the length of a chain. */
const DEPTH_MAX = 10;

/**
 * Lays tasks out as trees, as a Markdown plan nests them: each goal above what it waits on. A task is drawn once, as
 * near to a goal as it can be, so the drawing is linear in tasks and links.
 */
export function* layOut(tasks: GraphTask[]): Generator<GraphRow> {
  const { goals, below } = spanningForest(tasks);
  let tops: GraphTask[] = [];

  function* rows(task: GraphTask, branches: string, trunk: string, depth: number): Generator<GraphRow> {
    const children = below.get(task.id) ?? [];
    if (depth === DEPTH_MAX && children.length > 0) {
      tops.push(task);
      return yield { branches, task, also: [], continued: "below" };
    }
    const drawn = new Set(children.map(({ id }) => id));
    const also = task.after.filter((id) => !drawn.has(id));
    yield { branches, task, also, continued: depth === 0 && task !== tops[0] ? "above" : undefined };
    for (const child of children) {
      const isLast = child === children.at(-1);
      yield* rows(child, trunk + (isLast ? "╰─ " : "├─ "), trunk + (isLast ? "   " : "│  "), depth + 1);
    }
  }

  for (const goal of goals) {
    tops = [goal];
    for (const top of tops) yield* rows(top, "", "", 0);
  }
}

function spanningForest(tasks: GraphTask[]): { goals: GraphTask[]; below: Map<number, GraphTask[]> } {
  const awaited = new Set(tasks.flatMap(({ after }) => after));
  const unplaced = new Map(tasks.map((task) => [task.id, task]));
  const below = new Map<number, GraphTask[]>();
  const goals: GraphTask[] = [];
  const grow = (goal: GraphTask): void => {
    if (!unplaced.delete(goal.id)) return;
    goals.push(goal);
    const queue = [goal];
    for (const task of queue) {
      const children = task.after.toSorted((a, b) => a - b).flatMap((id) => unplaced.get(id) ?? []);
      for (const child of children) if (unplaced.delete(child.id)) queue.push(child);
      below.set(task.id, children);
    }
  };
  for (const task of tasks) if (!awaited.has(task.id)) grow(task);
  // A board holds no loop, but pages that were read while it changed may.
  for (const task of unplaced.values()) grow(task);
  return { goals, below };
}

/** The tasks with these ids and all that they wait on, in the order of `tasks`. */
export function withPrerequisites(tasks: GraphTask[], ids: number[]): GraphTask[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const wanted = new Set(ids);
  for (const id of wanted) byId.get(id)?.after.forEach((other) => wanted.add(other));
  return tasks.filter(({ id }) => wanted.has(id));
}
