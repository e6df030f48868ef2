import type { PlanItem } from "../../../protocol/plan.ts";

/** A task of the plan, the id of a task on the board, or a list that stands for all its members and can be shared. */
export type Vertex = PlanItem | number | Vertex[];

/** What each task waits on. Tasks share lists, so that the graph is no larger than the plan. */
export type Graph = Map<PlanItem, Vertex[]>;

/** One vertex for all of these; undefined for none. */
export function together(vertices: (Vertex | undefined)[]): Vertex | undefined {
  const members = [...new Set(vertices)].filter((vertex) => vertex !== undefined);
  return members.length > 1 ? members : members[0];
}

export function edgesOf(graph: Graph, vertex: Vertex): Vertex[] {
  return typeof vertex === "number" ? [] : Array.isArray(vertex) ? vertex : graph.get(vertex)!;
}

/** Every vertex, each after those that it waits on. It keeps its own stack, since a chain may be as long as the plan. */
export function inOrder<Point>(starts: Iterable<Point>, waitsOn: (point: Point) => Point[]): Point[] {
  const order: Point[] = [];
  const entered = new Set<Point>();
  const path: { point: Point; edges: Point[]; next: number }[] = [];
  const enter = (point: Point): void => {
    if (entered.has(point)) return;
    entered.add(point);
    path.push({ point, edges: waitsOn(point), next: 0 });
  };
  for (const start of starts) {
    enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      if (step.next < step.edges.length) enter(step.edges[step.next++]!);
      else order.push(path.pop()!.point);
    }
  }
  return order;
}
