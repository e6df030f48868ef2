/** Reading many tasks. Every query here walks an index, so its cost follows the page and not the board. */
import type { TaskPage } from "../../protocol/ops/tasks.ts";
import { type Phase, type PhaseCounts, PHASES, PRIORITIES, type Task } from "../../protocol/shapes.ts";
import { Page } from "../store/page.ts";
import type { Store } from "../store/store.ts";
import { readyFor } from "./chains.ts";
import { charsOf, PHASE_CODE, PHASE_OF_CODE, toTask } from "./task_row.ts";
import type { Tasks } from "./tasks.ts";
import { forAgents } from "./unapproved.ts";

export interface ListQuery {
  boards: number[];
  phases: readonly Phase[];
  label?: string;
  /** Titles are scanned, so this filter alone costs more on a larger board. */
  search?: string;
  under?: number[];
  limit?: number;
  cursor?: string;
  order?: "rank" | "id";
  brief?: boolean;
  isForAgent?: boolean;
}

/** Tasks that are read together in the order of their ids. */
interface Run {
  phases: readonly Phase[];
  priorities: readonly number[];
}

export function countsOf(store: Store, boards: number[], label?: string | null): PhaseCounts {
  const counts = Object.fromEntries(PHASES.map((phase) => [phase, 0])) as PhaseCounts;
  const sql = "SELECT phase, count FROM task_counts WHERE board = ? AND label = ?";
  for (const board of boards) {
    for (const { phase, count } of store.all<{ phase: number; count: number }>(sql, board, label ?? "")) {
      counts[PHASE_OF_CODE[phase]!] += count;
    }
  }
  return counts;
}

/** The ready task with the lowest priority number, then the lowest id, of those that name `agent` or no agent. */
export function bestReady(store: Store, board: number, label?: string, agent?: string | null): number | undefined {
  const anyones = bestForAnyone(store, board, label);
  const [own] = agent ? readyFor(store, board, label || null, agent, 1) : [];
  if (!own || anyones === undefined) return own?.id ?? anyones;
  const priority = store.value<number>("SELECT priority AS value FROM tasks WHERE id = ?", anyones)!;
  return (own.priority - priority || own.id - anyones) < 0 ? own.id : anyones;
}

function bestForAnyone(store: Store, board: number, label?: string): number | undefined {
  return label
    ? store.value(
      `SELECT task AS value FROM task_labels WHERE board = ? AND label = ? AND phase = ${PHASE_CODE.ready}
       AND namesAgent = 0 ORDER BY priority, task LIMIT 1`,
      board,
      label,
    )
    : store.value(
      `SELECT id AS value FROM tasks WHERE board = ? AND phase = ${PHASE_CODE.ready} AND namesAgent = 0
       ORDER BY priority, id LIMIT 1`,
      board,
    );
}

/** A page of tasks. Its cursor is `RUN:ID`: the run that it ended in, and the last id that it took. */
export function listTasks(tasks: Tasks, query: ListQuery): TaskPage {
  const counts = countsOf(tasks.store, query.boards, query.label);
  const total = query.phases.reduce((sum, phase) => sum + counts[phase], 0);
  const runs: Run[] = query.order === "id" || query.under
    ? [{ phases: query.phases, priorities: PRIORITIES }]
    : PHASES.filter((phase) => query.phases.includes(phase))
      .flatMap((phase) => PRIORITIES.map((priority) => ({ phases: [phase], priorities: [priority] })));
  const [firstRun = 0, lastId = 0] = query.cursor?.split(":").map(Number) ?? [];
  const page = new Page<Task>(query.limit);
  let cursor = "";
  for (let index = firstRun; index < runs.length; index++) {
    const run = { ...runs[index]!, phases: runs[index]!.phases.filter((phase) => counts[phase] > 0) };
    const findIds = query.under ? idsUnder : idsIn;
    for (const id of findIds(tasks.store, query, run, index === firstRun ? lastId : 0, page.room + 1)) {
      if (page.room === 0) return { tasks: page.items, cursor, total, counts };
      const row = query.brief ? tasks.loadBrief(id) : tasks.load(id);
      page.add(toTask(query.isForAgent ? forAgents(row) : row), charsOf(row));
      cursor = `${index}:${id}`;
    }
  }
  return { tasks: page.items, cursor: null, total, counts };
}

/** Like {@link idsIn}, among `query.under` and all that those wait on. */
function idsUnder(store: Store, query: ListQuery, { phases }: Run, afterId: number, limit: number): number[] {
  const { under, boards, label = null, search = null } = query;
  const sql = `WITH RECURSIVE reached (id) AS (
      SELECT value FROM json_each(?) UNION SELECT prerequisite FROM reached JOIN prerequisites ON task = id)
    SELECT id AS value FROM reached CROSS JOIN tasks USING (id)
    WHERE id > ? AND board IN (SELECT value FROM json_each(?)) AND phase IN (SELECT value FROM json_each(?))
      AND (? IS NULL OR EXISTS (SELECT 1 FROM task_labels WHERE task = tasks.id AND label = ?)) AND title LIKE ? ESCAPE '\\'
    ORDER BY id LIMIT ?`;
  const lists = [boards, phases.map((phase) => PHASE_CODE[phase])].map((list) => JSON.stringify(list));
  return store.column(sql, JSON.stringify(under), afterId, ...lists, label, label, containing(search ?? ""), limit);
}

function containing(text: string): string {
  return `%${text.replace(/[\\%_]/g, "\\$&")}%`;
}

/** The lowest ids after `afterId` in a run. */
export function idsIn(
  store: Store,
  { boards, label, search }: Pick<ListQuery, "boards" | "label" | "search">,
  run: Run,
  afterId: number,
  limit: number,
): number[] {
  const source = label
    ? { id: "task", from: "task_labels WHERE label = ? AND", title: "(SELECT title FROM tasks WHERE id = task)" }
    : { id: "id", from: "tasks INDEXED BY tasks_by_rank WHERE", title: "title" };
  const select = `SELECT ${source.id} AS value FROM ${source.from} board = ? AND phase = ? AND priority = ?
    AND ${source.id} > ? ${search ? `AND ${source.title} LIKE ? ESCAPE '\\'` : ""}`;
  const sql = `${select} AND namesAgent = 0 UNION ALL ${select} AND namesAgent = 1 ORDER BY value LIMIT ?`;
  const labelled = label ? [label] : [];
  const pattern = search ? [containing(search)] : [];
  return boards.flatMap((board) =>
    run.phases.flatMap((phase) =>
      run.priorities.flatMap((priority) => {
        const values = [...labelled, board, PHASE_CODE[phase], priority, afterId, ...pattern];
        return store.column<number>(sql, ...values, ...values, limit);
      })
    )
  ).sort((a, b) => a - b).slice(0, limit);
}
