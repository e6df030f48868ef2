import type { PlanFormat } from "../../protocol/plan.ts";
import { counted } from "../../protocol/text.ts";
import { inOrder } from "./links/graph.ts";
import type { Plan } from "./plan.ts";

/** What an import made of a file, whatever the board holds already. */
export interface Understanding {
  format: PlanFormat;
  counts: { tasks: number; open: number; done: number; failed: number; dropped: number; prerequisites: number };
  /** The kinds of step that were put in order without the file saying so. */
  order: string[];
  /** Open tasks that wait on nothing unfinished. */
  ready: number;
  /** The most tasks in one round, if each round did all that is ready. */
  atOnce: number;
}

const NAMES: Record<PlanFormat, string> = {
  "markdown": "a Markdown plan",
  "spec-kit": "a spec-kit plan",
  "kiro": "a Kiro plan",
  "openspec": "an OpenSpec plan",
  "headings": "a Markdown plan whose tasks are headings",
  "backlog": "Backlog.md tasks",
  "taskmaster": "a Taskmaster plan",
  "ralph": "a Ralph prd.json",
  "github": "GitHub issues",
  "beads": "a beads export",
  "roost": "roost's tasks.json",
};

export function understand({ format, items, order = [] }: Plan): Understanding {
  const counts = { tasks: items.length, open: 0, done: 0, failed: 0, dropped: 0, prerequisites: 0 };
  /** By position: the round after which it is done. What is failed or dropped never is. */
  const rounds: number[] = Array(items.length).fill(Infinity);
  const widths: number[] = [];
  for (const position of inOrder(items.keys(), (at) => items[at]!.after ?? [])) {
    const { state = "open", after = [], afterTasks = [] } = items[position]!;
    counts[state]++;
    counts.prerequisites += after.length + afterTasks.length;
    if (state === "done") rounds[position] = 0;
    if (state !== "open") continue;
    const round = rounds[position] = 1 + after.reduce((last, other) => Math.max(last, rounds[other]!), 0);
    if (round < Infinity) widths[round] = (widths[round] ?? 0) + 1;
  }
  return { format, counts, order, ready: widths[1] ?? 0, atOnce: widths.reduce((a, b) => Math.max(a, b), 0) };
}

/** It as a few sentences, one a line. */
export function describe({ format, counts, order, ready, atOnce }: Understanding, isParallel: boolean): string[] {
  const states = (["open", "done", "failed", "dropped"] as const).filter((state) => counts[state] > 0)
    .map((state) => `${counts[state]} ${state}`);
  const tasks = counted(counts.tasks, "task") + (states.length > 0 ? ` (${states.join(", ")})` : "");
  const inferred = order.length > 0
    ? `Inferred that ${new Intl.ListFormat("en-GB").format(order)} run in order; --parallel ignores that`
    : `Inferred no order${isParallel ? ", as --parallel asks" : ""}`;
  const width = `${counted(ready, "task")} can start now, and up to ${atOnce} can run at once`;
  return [
    `Read ${NAMES[format]}: ${tasks}, ${counted(counts.prerequisites, "prerequisite")}`,
    counts.open > 0 ? `${inferred}. ${width}` : inferred,
  ];
}
