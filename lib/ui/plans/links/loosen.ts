/** Takes out of the implied order the waits that a plan's notes rule out. It never adds one, so it can make no loop. */
import type { PlanItem } from "../../../protocol/plan.ts";
import { edgesOf, type Graph, inOrder, together, type Vertex } from "./graph.ts";
import { isUnfinished, type PlanNode, type Tree } from "./tree.ts";

/** Leave for some tasks or sections not to wait on others. */
export interface Freedom<Node = PlanNode> {
  /** They keep their order among themselves. */
  of: Node[];
  from: Node[];
  /** They can start when those do, and so do not wait on what stands between either. */
  startsWith?: boolean;
  /** What they wait on all the same. */
  keeps?: Node[];
}

/** Some of the plan's tasks, a bit for each. */
type Tasks = bigint;

interface Rule {
  from: Tasks;
  keeps: Tasks;
  startsWith?: boolean;
}

/** The work grows with the square of the tasks, so a larger plan keeps the whole of its implied order. */
export const LOOSENED_TASKS_MAX = 1000;

/** What each task waits on by its place in the plan, once `freedoms` are granted. */
export function loosen(tree: Tree, stated: Graph, implied: Graph, freedoms: Freedom[]): Graph {
  const direct = (graph: Graph, item: PlanItem): PlanItem[] =>
    inOrder(edgesOf(graph, item), (vertex) => Array.isArray(vertex) ? vertex : []).filter(isTask);
  const items = inOrder(stated.keys(), (item) => [...direct(stated, item), ...direct(implied, item)]);
  const bits = new Map(items.map((item, at) => [item, 1n << BigInt(at)]));
  const membersOf = (tasks: Tasks): PlanItem[] => items.filter((item) => tasks & bits.get(item)!);
  const withAll = (members: PlanItem[], waits: Map<PlanItem, Tasks>): Tasks =>
    members.reduce((tasks, item) => tasks | bits.get(item)! | (waits.get(item) ?? 0n), 0n);
  const rules = rulesOf(tree, freedoms, bits);
  const dropped = withAll(items.filter(({ state }) => state === "dropped"), new Map());
  /** All that a task waits on, directly or not: as written, as loosened, and through unfinished tasks alone. */
  const [written, waits, blockers] = [new Map(), new Map(), new Map()] as const satisfies Map<PlanItem, Tasks>[];
  const lists = new Map<string, Vertex[]>();
  const loosened: Graph = new Map();

  for (const item of items) {
    const named = direct(stated, item);
    const sure = withAll(named, waits);
    let earlier = withAll(direct(implied, item), written) & ~dropped;
    written.set(item, earlier | withAll(named, written));
    const own = rules.get(item) ?? [];
    for (const { from, keeps, startsWith } of own) if (!startsWith) earlier &= ~from | keeps;
    const awaited = own.length > 0 ? withAll(membersOf(earlier), waits) & ~sure : 0n;
    for (const { from, keeps, startsWith } of own) {
      for (const peer of startsWith ? membersOf(awaited & from & ~keeps) : []) earlier &= written.get(peer) | keeps;
    }

    // A finished task holds nothing back, so an unfinished one behind it needs a link of its own.
    let [reached, blocking] = [sure, withAll(named.filter(isUnfinished), blockers)];
    const links: PlanItem[] = [];
    for (const other of membersOf(earlier).reverse()) {
      if ((isUnfinished(item) && isUnfinished(other) ? blocking : reached) & bits.get(other)!) continue;
      links.unshift(other);
      reached |= withAll([other], waits);
      if (isUnfinished(other)) blocking |= withAll([other], blockers);
    }
    waits.set(item, reached);
    blockers.set(item, blocking);
    const key = links.map(({ line }) => line).join();
    loosened.set(item, lists.get(key) ?? lists.set(key, links.length > 0 ? [together(links)!] : []).get(key)!);
  }
  return loosened;
}

function rulesOf(tree: Tree, freedoms: Freedom[], bits: Map<PlanItem, Tasks>): Map<PlanItem, Rule[]> {
  const within = new Map<PlanNode, Tasks>();
  const tasksOf = (nodes: PlanNode[]): Tasks => nodes.reduce((tasks, node) => tasks | within.get(node)!, 0n);
  for (const node of tree.nodes.toReversed()) {
    within.set(node, tasksOf(tree.childrenOf(node)) | (node.item ? bits.get(node.item)! : 0n));
  }
  const rules = new Map<PlanItem, Rule[]>();
  for (const { of, from, keeps = [], startsWith } of freedoms) {
    const rule = { from: tasksOf(from), keeps: tasksOf([...of, ...keeps]), startsWith };
    for (const node of of) {
      for (const { item } of tree.nodes.slice(tree.positionOf(node), tree.endOf(node) + 1)) {
        if (item && !rules.get(item)?.push(rule)) rules.set(item, [rule]);
      }
    }
  }
  return rules;
}

function isTask(vertex: Vertex): vertex is PlanItem {
  return typeof vertex !== "number" && !Array.isArray(vertex);
}
