import { inOrder } from "../../../../plans/links/graph.ts";

/** The tasks without each prerequisite that they also wait on through another. All prerequisites must be among them. */
export function withoutImpliedLinks<Task extends { id: number; after: number[] }>(tasks: Task[]): Task[] {
  const afterOf = new Map(tasks.map(({ id, after }) => [id, after]));
  const behind = new Map<number, Set<number>>();
  for (const id of inOrder(afterOf.keys(), (id) => afterOf.get(id)!)) {
    behind.set(id, new Set(afterOf.get(id)!.flatMap((other) => [other, ...behind.get(other) ?? []])));
  }
  return tasks.map((task) => ({
    ...task,
    after: task.after.filter((id) => !task.after.some((other) => behind.get(other)!.has(id))),
  }));
}
