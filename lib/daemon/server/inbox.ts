import type { ResultOf } from "../../protocol/ops/mod.ts";
import { type InboxItem, PRIORITIES } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { countsOf, idsIn } from "../board/lists.ts";
import type { Tasks } from "../board/tasks.ts";
import { Proposals } from "../concierge/approval.ts";
import { Page } from "../store/page.ts";
import type { Subjects } from "./subjects.ts";

/** One kind of thing that needs the user. Items are derived from the subjects, so none can go stale. */
export interface InboxSource {
  count(): number;
  /** In ascending order. */
  ids(afterId: number, limit: number): number[];
  item(id: number): InboxItem;
}

function tasksIn(tasks: Tasks, phase: "review" | "failed"): InboxSource {
  return {
    count: () => countsOf(tasks.store, tasks.boards.all())[phase],
    ids: (afterId, limit) =>
      idsIn(tasks.store, { boards: tasks.boards.all() }, { phases: [phase], priorities: PRIORITIES }, afterId, limit),
    item(id) {
      const { title, updatedAt, reason, result, boardPath: board } = tasks.load(id);
      const text = reason ?? result ?? "";
      const unasked = { session: null, pool: null, choices: [], suggestion: null };
      return { kind: phase, id, at: updatedAt, subject: oneLine(title), text, task: id, board, ...unasked };
    },
  };
}

/** Everything that needs the user, with what holds an agent up first. */
export class Inbox {
  private readonly sources: InboxSource[];

  constructor({ questions, notices, tasks, plans }: Subjects) {
    this.sources = [
      questions,
      plans,
      new Proposals(tasks),
      tasksIn(tasks, "review"),
      notices,
      tasksIn(tasks, "failed"),
    ];
  }

  count(): number {
    return this.sources.reduce((sum, source) => sum + source.count(), 0);
  }

  /** @param cursor The source that the last page ended in, and the last id that it took. */
  page([firstSource, lastId]: [number, number] = [0, 0], limit?: number): ResultOf<"inbox"> {
    const page = new Page<InboxItem>(limit);
    const total = this.count();
    let cursor: [number, number] | null = null;
    for (let index = firstSource; index < this.sources.length; index++) {
      const source = this.sources[index]!;
      for (const id of source.ids(index === firstSource ? lastId : 0, page.room + 1)) {
        if (page.room === 0) return { items: page.items, total, cursor };
        const item = source.item(id);
        page.add(item, item.text.length + item.choices.join().length + (item.suggestion?.length ?? 0));
        cursor = [index, id];
      }
    }
    return { items: page.items, total, cursor: null };
  }
}
