import { lineError, type PlanItem } from "../../../protocol/plan.ts";

/** A task of a plan, or a section that only holds tasks. Every reader builds these, and `linkTree` links them. */
export interface PlanNode {
  line: number;
  /** Undefined for a section. */
  item?: PlanItem;
  /** A task waits on its children, and what holds a node back holds back its children too. */
  parent?: PlanNode;
  /** What the file says that it waits on: nodes, or ids of tasks on the board. */
  needs: (PlanNode | number)[];
  /** The order that its place among its siblings implies. */
  order?: Order;
}

export interface Order {
  /** What the import calls such steps when it says which order it inferred, such as "phases". */
  kind: string;
  /** It runs beside its parallel neighbours. */
  isParallel?: boolean;
  /** It names its own prerequisites, so it does not wait on the step before it. */
  isSelfPlaced?: boolean;
  /** A graph of the whole plan places it, so it does not wait on what stands before its parent either. */
  isDetached?: boolean;
  /** It is a mere heading over numbers that run on, and does not hold back the steps that name their own prerequisites. */
  isOpenEnded?: boolean;
}

/** Nodes with their children, numbered so that one comparison tells whether a node lies within another. */
export class Tree {
  /** Parents come before their children. */
  readonly nodes: PlanNode[] = [];
  readonly #children: Map<PlanNode | undefined, PlanNode[]>;
  readonly #positions = new Map<PlanNode, number>();
  readonly #ends: number[];

  constructor(nodes: PlanNode[]) {
    this.#children = Map.groupBy(nodes, ({ parent }) => parent);
    const stack = this.childrenOf(undefined).toReversed();
    for (let node = stack.pop(); node; node = stack.pop()) {
      this.#positions.set(node, this.nodes.push(node) - 1);
      for (const child of this.childrenOf(node).toReversed()) stack.push(child);
    }
    const stray = nodes.find((node) => !this.#positions.has(node));
    if (stray) throw lineError(stray.line, "the parents of this task form a loop");
    this.#ends = this.nodes.map((_, position) => position);
    for (let position = this.nodes.length - 1; position >= 0; position--) {
      const last = this.childrenOf(this.nodes[position]).at(-1);
      if (last) this.#ends[position] = this.endOf(last);
    }
  }

  childrenOf(node: PlanNode | undefined): PlanNode[] {
    return this.#children.get(node) ?? [];
  }

  positionOf(node: PlanNode): number {
    return this.#positions.get(node)!;
  }

  /** The position of the last node within it. */
  endOf(node: PlanNode): number {
    return this.#ends[this.positionOf(node)]!;
  }

  isWithin(node: PlanNode, ancestor: PlanNode): boolean {
    return this.positionOf(node) > this.positionOf(ancestor) && this.positionOf(node) <= this.endOf(ancestor);
  }
}

export function isUnfinished({ state }: PlanItem): boolean {
  return state !== "done" && state !== "dropped";
}
