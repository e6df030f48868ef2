import {
  APPROVAL_HOLD,
  DEFAULT_PRIORITY,
  type FeedEntry,
  type Phase,
  PHASES,
  type Task,
} from "../../../protocol/shapes.ts";
import { parseBoardFilter } from "../../app/board_filter.ts";
import { concernsBoard } from "../../app/live/news.ts";
import { PAGE_ITEMS, PageWindow } from "../../app/live/page_window.ts";
import { Selection } from "../../app/live/selection.ts";
import { standingOf } from "../../text/facts.ts";
import { dim, PHASE_MARKS, plain, STATE_PAINT, yellow } from "../../text/style.ts";
import type { Column } from "../../text/table.ts";
import { bind, type Binding } from "../actions/action.ts";
import { TASK_ACTIONS } from "../actions/tasks.ts";
import { type Subject, taskSubject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import { grouped } from "../view/cells.ts";
import { Pane } from "./pane.ts";

/** The tasks of the hub's board, by state. */
export class BoardPane extends Pane<Task> {
  readonly title = "Board";
  readonly list: Selection<Task> = new Selection(({ id }) => id);
  override readonly filterHint = "part of a title, is:STATE, label:NAME or #ID";
  protected readonly emptyText = "No tasks. a adds one";
  protected readonly columns: Column<Task>[] = [
    { text: ({ phase }) => `${PHASE_MARKS[phase]} ${phase}`, paint: ({ phase }) => STATE_PAINT[phase] },
    { text: ({ id }) => `#${id}`, paint: () => dim, align: "right" },
    {
      text: ({ priority }) => priority === DEFAULT_PRIORITY ? "" : `P${priority}`,
      paint: ({ priority }) => priority < DEFAULT_PRIORITY ? yellow : dim,
    },
    {
      text: ({ title }) => title,
      paint: ({ phase }) => phase === "done" || phase === "dropped" ? dim : plain,
      fills: true,
    },
    { text: (task) => standingOf(task) || task.labels.join(", "), paint: () => dim, share: 0.3, align: "right" },
  ];
  /** The task to select once it is loaded, or `first`. Otherwise the selection stays on its task. */
  #wanted: number | "first" | undefined;
  readonly #window = new PageWindow<Task, string>(async (cursor) => {
    const { id, ...filter } = parseBoardFilter(this.filter);
    if (id || filter.state.length === 0) return { items: await this.#fetchTask(id), cursor: null };
    const query = { ...filter, cursor, limit: PAGE_ITEMS, brief: true, board: this.live.folder };
    const page = await this.live.client.call("task.list", query);
    return { items: page.tasks, cursor: page.cursor };
  });
  readonly #query = this.live.query(() => this.#load(), (tasks) => this.#show(tasks));

  reload(): Promise<void> {
    return this.#query.now();
  }

  hear(entry: FeedEntry): void {
    if (concernsBoard(entry)) this.#query.soon();
  }

  /** Selects a task, wherever on the board it is. */
  reveal(id: number): Promise<void> {
    this.#wanted = id;
    return this.reload();
  }

  /** Shows only the next state that has tasks, and after the last of them all again. */
  cycleState(): void {
    const filled = PHASES.filter((phase) => this.live.overview.tasks[phase] > 0);
    const current = /(?:^| )is:(\S*)/.exec(this.filter);
    const next = filled.find((phase) => PHASES.indexOf(phase) > PHASES.indexOf(current?.[1] as Phase));
    this.setFilter(`${next ? `is:${next}` : ""} ${this.filter.replace(current?.[0] ?? "", "").trim()}`);
  }

  override move(step: number): void {
    super.move(step);
    if (step === -Infinity && this.#window.offset > 0) this.refilter();
    else if (this.#window.slide(this.list.index, this.list.items.length, step)) this.reload();
  }

  subjectOf({ id }: Task): Subject {
    return taskSubject("task", id);
  }

  bindingsOf({ id, title, phase, hold, attempts, taken: isTaken }: Task, hub: Hub): Binding[] {
    const isProposed = hold === APPROVAL_HOLD;
    return bind(TASK_ACTIONS, { id, title, phase, isProposed, isTaken, wasAttempted: attempts > 0 }, hub);
  }

  protected note(): string {
    const { tasks } = this.live.overview;
    return PHASES.filter((phase) => tasks[phase] > 0 && phase !== "done" && phase !== "dropped")
      .map((phase) => `${STATE_PAINT[phase](grouped(tasks[phase]))} ${dim(phase)}`).join(dim(" · "));
  }

  override refilter(): void {
    this.#window.rewind();
    this.#wanted = "first";
    this.reload();
  }

  #fetchTask(id: number | undefined): Promise<Task[]> {
    if (id === undefined) return Promise.resolve([]);
    return this.live.client.call("task.show", { id }).then(({ task }) => [task], () => []);
  }

  /** A task that the user is on stays listed when it leaves the window or the filter, until the user moves on. */
  async #load(): Promise<Task[]> {
    const tasks = [...new Map((await this.#window.load()).map((task) => [task.id, task])).values()];
    const kept = this.#wanted ?? (this.isFocused ? this.list.selected?.id : undefined);
    if (kept === "first" || tasks.some(({ id }) => id === kept)) return tasks;
    return tasks.toSpliced(this.list.index, 0, ...await this.#fetchTask(kept));
  }

  #show(tasks: Task[]): void {
    const { selected, index } = this.list;
    // The selection may have moved while the answer was on its way.
    const isMissing = this.isFocused && !this.#wanted && selected && !tasks.some(({ id }) => id === selected.id);
    this.list.replace(isMissing ? tasks.toSpliced(index, 0, selected) : tasks);
    if (isMissing) this.#query.soon();
    if (this.#wanted && !this.list.select(this.#wanted)) this.list.moveTo(0);
    this.#wanted = undefined;
  }
}
