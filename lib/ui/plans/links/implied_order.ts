import { edgesOf, type Graph, together, type Vertex } from "./graph.ts";
import { isUnfinished, type PlanNode, type Tree } from "./tree.ts";

/** Where the work stands at one point of a plan. */
interface Front {
  /** The nearest earlier tasks. */
  last?: Vertex;
  /** The nearest earlier tasks that are not finished. A step that was ticked out of turn must not let later ones by. */
  open?: Vertex;
}

/**
 * The order that phases and numbered steps imply beside the `stated` one, and the kinds of step that got one. A step
 * waits only on the steps just before it, and never on a dropped task.
 */
export function findImpliedOrder(tree: Tree, stated: Graph): { implied: Graph; kinds: string[] } {
  const implied: Graph = new Map();
  if (!tree.nodes.some(({ order }) => order)) return { implied, kinds: [] };
  const postponed = findPostponed(tree, stated);
  const resumed = Map.groupBy(postponed.keys(), (node) => postponed.get(node));
  const kinds = new Set<string>();

  /** Makes the node start from `entry`, and returns the front once it is over. Self-placed steps start from `base`. */
  function walk(node: PlanNode | undefined, entry: Front, base: Front = entry): Front {
    const children = tree.childrenOf(node);
    const unordered: Front[] = [];
    let [before, beside] = [entry, [] as Front[]];
    for (const child of children) {
      const { order } = child;
      if (!order) {
        unordered.push(walk(child, entry));
        continue;
      }
      if (order.isDetached) {
        before = joined([before, walk(child, {})], {});
        continue;
      }
      if (!order.isParallel) [before, beside] = [joined(beside, before), []];
      const start = order.isSelfPlaced ? base : before;
      const end = walk(child, start, order.isOpenEnded ? base : start);
      if (start !== base && start.last !== entry.last && end !== start) kinds.add(order.kind);
      const front = order.isSelfPlaced ? joined([before, end], start) : end;
      if (order.isParallel) beside.push(front);
      else before = front;
    }
    const inner = joined([...unordered, joined(beside, before)], entry);
    const item = node?.item;
    if (!item) return inner;
    const isFirst = inner.last === entry.last || children.some(({ order }) => order?.isDetached);
    const follows = [isFirst ? entry.last : undefined, isUnfinished(item) ? inner.open : undefined];
    implied.set(item, [...new Set(follows.filter((vertex) => vertex !== undefined))]);
    const past = ({ item }: PlanNode): Front =>
      item!.state === "dropped" ? inner : { last: item, open: isUnfinished(item!) ? item : inner.open };
    const own = postponed.has(node) ? inner : past(node);
    return resumed.has(node) ? joined([own, ...resumed.get(node)!.map(past)], inner) : own;
  }

  walk(undefined, {});
  return { implied, kinds: [...kinds] };
}

/** The front after branches that all began at `start`. One that has moved on already waits on `start`. */
function joined(branches: Front[], start: Front): Front {
  const moved = (key: keyof Front): Vertex | undefined =>
    together(branches.map((branch) => branch[key]).filter((vertex) => vertex !== start[key])) ?? start[key];
  const [last, open] = [moved("last"), moved("open")];
  if (last === start.last && open === start.open) return start;
  return { last, open: branches.every((branch) => branch.open === branch.last) ? last : open };
}

/**
 * The tasks that wait, directly or not, on one further down the plan, each with the last such task. No step before that
 * one may follow them, or it could loop.
 */
function findPostponed(tree: Tree, graph: Graph): Map<PlanNode, PlanNode> {
  const waiters = new Map<Vertex, Vertex[]>();
  const vertices = new Set<Vertex>(graph.keys());
  for (const vertex of vertices) {
    for (const other of edgesOf(graph, vertex)) {
      vertices.add(other);
      if (!waiters.get(other)?.push(vertex)) waiters.set(other, [vertex]);
    }
  }
  const furthest = new Map<Vertex, number>();
  for (const node of tree.nodes.toReversed()) {
    const queue: Vertex[] = node.item && !node.order?.isDetached ? [node.item] : [];
    for (const vertex of queue) {
      if (furthest.has(vertex)) continue;
      furthest.set(vertex, tree.positionOf(node));
      for (const waiter of waiters.get(vertex) ?? []) queue.push(waiter);
    }
  }
  const postponed = new Map<PlanNode, PlanNode>();
  // A task may wait on a parent of the last one, so it rejoins the line only after the outermost.
  const outermost = new Map<PlanNode | undefined, PlanNode>();
  for (const node of tree.nodes) {
    const top = outermost.get(node.parent) ?? (node.item && node);
    if (top) outermost.set(node, top);
  }
  for (const node of tree.nodes) {
    const position = (node.item && furthest.get(node.item)) ?? 0;
    if (position > tree.endOf(node)) postponed.set(node, outermost.get(tree.nodes[position])!);
  }
  return postponed;
}
