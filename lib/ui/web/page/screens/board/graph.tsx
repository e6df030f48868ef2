import type { VNode } from "preact";
import { PHASES } from "../../../../../protocol/shapes.ts";
import { parseBoardFilter } from "../../../../app/board_filter.ts";
import { concernsBoard } from "../../../../app/live/news.ts";
import { totalOf } from "../../../../text/facts.ts";
import { useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { Empty, grouped, Pending, Section, TaskRow } from "../../parts/pieces.tsx";
import { drawable, Drawing, type DrawnTask } from "./drawing.tsx";

const TASKS_MAX = 150;

async function loadTasks(filter: string): Promise<{ tasks: DrawnTask[]; total: number }> {
  const { id, state, ...terms } = parseBoardFilter(filter);
  if (id) {
    const { task, blockers, dependents } = await link.call("task.show", { id });
    const tasks = [
      ...blockers.map((other) => ({ ...other, after: [] })),
      task,
      ...dependents.map((other) => ({ ...other, after: [id] })),
    ];
    return { tasks, total: tasks.length };
  }
  // On a large board, what is finished would leave no room for what is not.
  const hidden = totalOf(model.live.overview.tasks) > TASKS_MAX ? ["done", "dropped"] : ["dropped"];
  const phases = state.length < PHASES.length ? state : state.filter((phase) => !hidden.includes(phase));
  if (phases.length === 0) return { tasks: [], total: 0 };
  return await link.call("task.list", {
    ...terms,
    state: phases,
    order: "id",
    limit: TASKS_MAX,
    brief: true,
    board: model.board,
  });
}

export function Graph({ filter }: { filter: string }): VNode {
  const answer = useQuery(() => loadTasks(filter), concernsBoard, [filter]);
  if (!answer.value) return <Pending {...answer} />;
  const { total } = answer.value;
  if (total === 0) {
    return <Empty icon="graph" title="No task to draw" text="Change the filter. `is:done` draws what is finished." />;
  }
  const tasks = drawable(answer.value.tasks);
  const linked = new Set(tasks.flatMap(({ id, after }) => after.length > 0 ? [id, ...after] : []));
  const lone = tasks.filter(({ id }) => !linked.has(id));
  return (
    <>
      {total > tasks.length && (
        <p class="soft">
          These are the first {tasks.length} of {grouped(total)} tasks. Filter by a label or by #ID to draw others.
        </p>
      )}
      {linked.size > 0 && <Drawing tasks={tasks.filter(({ id }) => linked.has(id))} />}
      {lone.length > 0 && (
        <Section title="On their own">
          <div class="card rows">{lone.map((task) => <TaskRow key={task.id} {...task} />)}</div>
        </Section>
      )}
    </>
  );
}
