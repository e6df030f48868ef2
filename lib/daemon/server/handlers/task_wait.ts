import { RoostError } from "../../../protocol/errors.ts";
import type { ParsedArgsOf, ResultOf } from "../../../protocol/ops/mod.ts";
import type { Task } from "../../../protocol/shapes.ts";
import { countsOf } from "../../board/lists.ts";
import { lostPrerequisite } from "../../board/prerequisites.ts";
import { charsOf, toTask } from "../../board/task_row.ts";
import { TASK_LOST_TOPIC, type Tasks, taskTopic } from "../../board/tasks.ts";
import { linkFor } from "../../board/unapproved.ts";
import type { Actor } from "../../feed/actor.ts";
import { Page } from "../../store/page.ts";
import { Wait } from "../wait.ts";

type Result = ResultOf<"task.wait">;
type Progress = Pick<Task, "state" | "attempts">;

export function waitForTasks(tasks: Tasks, actor: Actor, args: ParsedArgsOf<"task.wait">): Result | Wait<Result> {
  const ids = [...new Set([...args.ids ?? [], ...args.id ? [args.id] : []])];
  if (ids.length === 0) throw new RoostError("bad_request", 'Give the tasks to wait for, as "ids"');
  const sql = "SELECT state, attempts FROM tasks WHERE id = ?1 AND (?2 IS NULL OR board = ?2)";
  const board = actor.board === undefined ? null : tasks.boards.of(actor.board);
  const isOver = ({ state, attempts }: Progress): boolean =>
    args.until === "released" ? state !== "claimed" || attempts > (args.attempt ?? Infinity) : state === "done";
  const [lost, pending, over]: [number[], number[], number[]] = [[], [], []];
  for (const id of ids) {
    // Loading a task that was not found throws the usual refusal.
    const task = tasks.store.get<Progress>(sql, id, board) ?? tasks.load(id, actor);
    (isOver(task) ? over : task.state === "failed" || task.state === "dropped" ? lost : pending).push(id);
  }
  const page = new Page<Task>();
  for (const id of [...lost, ...pending, ...over]) {
    if (page.room === 0) break;
    const row = tasks.load(id, actor);
    page.add(toTask(row), charsOf(row));
  }
  // Walking the prerequisites costs as much as they are many, so it is spared on boards where nothing was lost.
  const mayBeStuck = lost.length === 0 && pending.length > 0 && args.until !== "released" && hasLostTask(tasks);
  const obstacle = mayBeStuck && lostPrerequisite(tasks.store, pending);
  const behind = obstacle ? linkFor(tasks.store, actor, obstacle) : null;
  if (lost.length > 0 || behind) return { outcome: "failed", tasks: page.items, behind };
  if (pending.length === 0) return { outcome: "done", tasks: page.items, behind };
  // Tasks mostly finish in order, so listening to the last one wakes the wait least often.
  const topics = [taskTopic(pending.at(-1)!), TASK_LOST_TOPIC];
  return new Wait({
    topics,
    waitMs: args.waitMs ?? args.timeoutMs ?? Infinity,
    empty: { outcome: "timeout", tasks: page.items, behind },
  });
}

function hasLostTask({ store, boards }: Tasks): boolean {
  const { failed, dropped } = countsOf(store, boards.all());
  return failed + dropped > 0;
}
