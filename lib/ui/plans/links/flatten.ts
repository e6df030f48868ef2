import { lineError, PLAN_LINKS_MAX, type PlanItem } from "../../../protocol/plan.ts";
import { type Notices, quoted } from "../plan.ts";
import { edgesOf, type Graph, inOrder, type Vertex } from "./graph.ts";
import { isUnfinished } from "./tree.ts";

type Prerequisite = PlanItem | number;

/** Links that any plan may have besides those that grow with its size. The daemon writes them in about 15 ms. */
const FREE_LINKS = 10_000;
/** How many links a funnel must save to be made. Each is tried in turn, until the plan fits. */
const SAVINGS = [Infinity, 1000, 100, 4];

/**
 * Turns shared lists into each task's own prerequisites. When many tasks wait on many, the links would grow with the
 * square of the plan. Such a list is then funnelled: its last task waits on the others, and stands for them all.
 */
export function flatten(graph: Graph, notices: Notices): Map<PlanItem, Set<Prerequisite>> {
  const order = inOrder<Vertex>(graph.keys(), (vertex) => edgesOf(graph, vertex));
  const waiters = new Map<Vertex, number>();
  let size = graph.size;
  for (const vertex of order) {
    for (const other of edgesOf(graph, vertex)) {
      if (Array.isArray(other)) waiters.set(other, (waiters.get(other) ?? 0) + 1);
      size++;
    }
  }
  let ranks: Map<Vertex, number> | undefined;
  const rankOf = (item: PlanItem): number => (ranks ??= new Map(order.map((vertex, at) => [vertex, at]))).get(item)!;
  let line = 1;

  function attempt(saving: number, budget: number): Map<PlanItem, Set<Prerequisite>> | undefined {
    const links = new Map<PlanItem, Set<Prerequisite>>();
    const shared = new Map<Vertex, Prerequisite[]>();
    const funnels: [PlanItem, Prerequisite[]][] = [];
    for (const vertex of order) {
      if (typeof vertex === "number" || waiters.get(vertex) === 1) continue;
      const found = new Set<Prerequisite>();
      for (
        const other of inOrder(
          edgesOf(graph, vertex),
          (inner) => Array.isArray(inner) ? shared.get(inner) ?? inner : [],
        )
      ) {
        if (!Array.isArray(other)) found.add(other);
      }
      if (!Array.isArray(vertex)) line = vertex.line;
      if ((budget -= found.size) < 0) return undefined;
      if (!Array.isArray(vertex)) links.set(vertex, found);
      else {
        const members = [...found];
        const last = (found.size - 1) * (waiters.get(vertex)! - 1) >= saving ? lastOf(members, rankOf) : undefined;
        if (last) funnels.push([last, members]);
        shared.set(vertex, last ? [last] : members);
      }
    }
    for (const [last, members] of funnels.filter(([last]) => isUnfinished(last))) {
      const earlier = members.filter((member) => typeof member === "number" || rankOf(member) < rankOf(last));
      for (const member of earlier) links.get(last)!.add(member);
      const text = `Many tasks wait on the same ${members.length}, so ${
        quoted(last.title)
      } goes last and stands for them`;
      notices.add(last.line, text, "funnel");
    }
    return links;
  }

  for (const saving of SAVINGS) {
    const links = attempt(saving, Math.min(PLAN_LINKS_MAX, FREE_LINKS + size * (saving === SAVINGS.at(-1) ? 4 : 2)));
    if (links) return links;
  }
  throw lineError(line, "the plan has too many prerequisites. Group tasks under an item, and name that", "limit");
}

/** The member that can wait on all the others without closing a loop. A finished task would hold nothing back. */
function lastOf(members: Prerequisite[], rankOf: (item: PlanItem) => number): PlanItem | undefined {
  const items = members.filter((member) => typeof member !== "number").sort((a, b) => rankOf(a) - rankOf(b));
  const last = items.findLast(({ state }) => state !== "done");
  if (!last) return items.length === members.length ? items.at(-1) : undefined;
  return isUnfinished(last) ? last : undefined;
}
