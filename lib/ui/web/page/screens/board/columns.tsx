import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { PAGE_MAX_ITEMS } from "../../../../../protocol/limits.ts";
import { APPROVAL_HOLD, DEFAULT_PRIORITY, type Phase, PHASES, type Task } from "../../../../../protocol/shapes.ts";
import { parseBoardFilter } from "../../../../app/board_filter.ts";
import { concernsBoard } from "../../../../app/live/news.ts";
import { standingOf } from "../../../../text/facts.ts";
import { isWide, useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { amend, to } from "../../model/route.ts";
import { Button } from "../../parts/button.tsx";
import { Empty, grouped, Pending, PHASE_NAMES, PhaseMark } from "../../parts/pieces.tsx";

/** From left to right, as a task moves. A phone stacks them in the lists' order, with what is at work first. */
const FLOW: Phase[] = ["blocked", "ready", "claimed", "review", "failed", "done", "dropped"];
/** These have a column only while they have tasks. */
const RARE: Phase[] = ["failed", "dropped"];

interface Column {
  phase: Phase;
  tasks: Task[];
  total: number;
}

function TaskCard({ task }: { task: Task }): VNode {
  const { id, title, phase, priority, labels, hold, holder, taken } = task;
  const standing = hold === APPROVAL_HOLD ? "awaits your approval" : holder && !taken ? holder : standingOf(task);
  return (
    <a class={`card task-card ${phase}`} href={to(`task/${id}${phase === "review" ? "/changes" : ""}`)} data-item>
      <span class="title">{title}</span>
      <span class="about">
        <span class="id">#{id}</span>
        {priority < DEFAULT_PRIORITY && <span class="badge waiting">P{priority}</span>}
        {labels.slice(0, 3).map((label) => <span key={label} class="tag">{label}</span>)}
        {standing && <span class="standing-of">{phase === "claimed" && <i class="dot" />}{standing}</span>}
      </span>
    </a>
  );
}

async function loadColumns(filter: string, limitOf: (phase: Phase) => number): Promise<Column[]> {
  const { id, state, ...terms } = parseBoardFilter(filter);
  if (id) {
    return await link.call("task.show", { id }).then(
      ({ task }) => [{ phase: task.phase, tasks: [task], total: 1 }],
      () => [],
    );
  }
  return await Promise.all(state.map(async (phase) => {
    const query = { ...terms, state: [phase], limit: limitOf(phase), brief: true, board: model.board };
    const { tasks, total } = await link.call("task.list", query);
    return { phase, tasks, total };
  }));
}

export function Columns({ filter }: { filter: string }): VNode {
  const [limits, setLimits] = useState<Partial<Record<Phase, number>>>({});
  const limitOf = (phase: Phase): number => limits[phase] ?? (isWide() ? 20 : 6);
  const answer = useQuery(() => loadColumns(filter, limitOf), concernsBoard, [filter, limits]);
  if (!answer.value) return <Pending {...answer} />;
  const order: readonly Phase[] = isWide() ? FLOW : PHASES;
  const columns = answer.value.filter(({ phase, total }) => total > 0 || (isWide() && !RARE.includes(phase)))
    .sort((a, b) => order.indexOf(a.phase) - order.indexOf(b.phase));
  if (columns.every(({ total }) => total === 0)) {
    return (
      <Empty
        icon="search"
        title="No task matches"
        text="The filter takes part of a title, `#7`, `is:failed` and `label:api`."
      >
        <Button run={() => amend({ filter: undefined })}>Clear the filter</Button>
      </Empty>
    );
  }
  return (
    <div class="columns">
      {columns.map(({ phase, tasks, total }) => (
        <section key={phase} class="column" aria-label={PHASE_NAMES[phase]}>
          <h2>
            <PhaseMark phase={phase} /> {PHASE_NAMES[phase]} <span class="soft">{grouped(total)}</span>
          </h2>
          {tasks.map((task) => <TaskCard key={task.id} task={task} />)}
          {total > tasks.length && (limitOf(phase) < PAGE_MAX_ITEMS
            ? <Button look="quiet" run={() => setLimits({ ...limits, [phase]: 4 * limitOf(phase) })}>Show more</Button>
            : <p class="soft">Filter to find the other {grouped(total - tasks.length)}.</p>)}
        </section>
      ))}
    </div>
  );
}
