import type { PlanItem } from "../../../protocol/plan.ts";
import type { Notices } from "../plan.ts";
import { flatten } from "./flatten.ts";
import { type Graph, together, type Vertex } from "./graph.ts";
import { findImpliedOrder } from "./implied_order.ts";
import { type Freedom, loosen } from "./loosen.ts";
import { isUnfinished, type PlanNode, Tree } from "./tree.ts";

/**
 * The tasks among `nodes`, in that order, each with its prerequisites.
 *
 * @param isParallel Leaves out the order that is only implied.
 * @returns In `order`, the kinds of step that were put in order.
 */
export function linkTree(
  nodes: PlanNode[],
  notices: Notices,
  isParallel: boolean = false,
  freedoms: Freedom[] = [],
): { items: PlanItem[]; order: string[] } {
  const tree = new Tree(nodes);
  const graph = statedGraph(tree);
  const order = isParallel ? [] : addImpliedOrder(tree, graph, freedoms);
  const items = nodes.flatMap(({ item }) => item ?? []);
  const positions = new Map(items.map((item, position) => [item, position]));
  for (const [item, prerequisites] of flatten(graph, notices)) {
    item.after = [];
    for (const other of prerequisites) {
      if (typeof other === "number") (item.afterTasks ??= []).push(other);
      else item.after.push(positions.get(other)!);
    }
  }
  return { items, order };
}

function addImpliedOrder(tree: Tree, graph: Graph, freedoms: Freedom[]): string[] {
  const { implied, kinds } = findImpliedOrder(tree, graph);
  const kept = implied.size > 0 && freedoms.length > 0 ? loosen(tree, graph, implied, freedoms) : implied;
  for (const [item, edges] of kept) graph.get(item)!.push(...edges);
  return kept.values().some(({ length }) => length > 0) ? kinds : [];
}

/** Each task waits on its children and on what it names. What a node names also holds back everything within it. */
function statedGraph(tree: Tree): Graph {
  const graph: Graph = new Map();
  const contents = new Map<PlanNode, Vertex[]>();
  /** A dropped task would hold back its parent, and whatever names its section, for good. */
  const contentOf = (node: PlanNode): Vertex[] =>
    tree.childrenOf(node).filter(({ item }) => item?.state !== "dropped").map(vertexOf);
  const vertexOf = (node: PlanNode | number): Vertex => {
    if (typeof node === "number") return node;
    return node.item ?? contents.get(node) ?? contents.set(node, contentOf(node)).get(node)!;
  };
  const inherited = new Map<PlanNode | undefined, Vertex | undefined>();
  for (const node of tree.nodes) {
    const above = inherited.get(node.parent);
    const children = tree.childrenOf(node);
    if (children.length > 0) {
      const outside = node.needs.filter((other) => typeof other === "number" || !tree.isWithin(other, node));
      inherited.set(node, together([above, ...outside.map(vertexOf)]));
    }
    if (!node.item) continue;
    const isHeldByChild = children.some(({ item }) => item && isUnfinished(item));
    const edges = contentOf(node).concat(node.needs.map(vertexOf));
    if (above !== undefined && !isHeldByChild) edges.push(above);
    graph.set(node.item, edges);
  }
  return graph;
}
