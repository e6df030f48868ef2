import type { PlanItem } from "../../../protocol/plan.ts";
import { fitItem } from "../fit_item.ts";
import { checkItem, type Notices, quoted } from "../plan.ts";
import { inOrder } from "./graph.ts";
import { linkTree } from "./link_tree.ts";
import { isUnfinished, type PlanNode, Tree } from "./tree.ts";

/** A task of a tracker, where each has an id and nothing is a mere section. */
export interface TaskNode extends PlanNode {
  item: PlanItem;
}

export function taskNode(item: PlanItem): TaskNode {
  checkItem(fitItem(item));
  return { line: item.line, item, needs: [] };
}

/** Like `linkTree`, but forgives what trackers allow and a board does not. */
export function linkTracker(nodes: PlanNode[], notices: Notices, isParallel?: boolean): ReturnType<typeof linkTree> {
  const tree = new Tree(nodes);
  for (const node of tree.nodes) {
    const [item, above] = [node.item, node.parent?.item];
    if (!item) continue;
    if (above?.state === "dropped" && isUnfinished(item)) {
      Object.assign(item, { state: "dropped", reason: above.reason });
      notices.add(node.line, `${quoted(item.title)} is dropped along with its parent`, "with its parent");
    }
    node.needs = node.needs.filter((other) => {
      if (typeof other === "number" || (other !== node && !tree.isWithin(node, other))) return true;
      notices.add(node.line, `${quoted(item.title)} cannot wait on itself or its parent, so it does not`, "own parent");
      return false;
    });
  }
  const linked = linkTree(nodes, notices, isParallel);
  untangleFinished(linked.items, notices);
  return linked;
}

/** A loop that runs through a finished task holds nothing back, and is no reason to refuse years of history. */
function untangleFinished(items: PlanItem[], notices: Notices): void {
  const waiters: number[][] = items.map(() => []);
  items.forEach(({ after }, position) => after!.forEach((other) => waiters[other]!.push(position)));
  // Kosaraju's algorithm: going backwards through this order, each search of the waiters finds one knot.
  const knots: number[] = Array(items.length);
  for (const start of inOrder(items.keys(), (position) => items[position]!.after!).reverse()) {
    const queue = [start];
    for (const position of queue) {
      if (knots[position] !== undefined) continue;
      knots[position] = start;
      for (const waiter of waiters[position]!) queue.push(waiter);
    }
  }
  items.forEach((item, position) => {
    const after = item.after!.filter((other) => isUnfinished(item) || knots[other] !== knots[position]);
    if (after.length === item.after!.length) return;
    item.after = after;
    notices.add(item.line, `${quoted(item.title)} is finished, so its links that form a loop are left out`, "loop");
  });
}
