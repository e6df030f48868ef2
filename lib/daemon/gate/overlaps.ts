/** Running attempts that are changing the same file, and so are likely to conflict. */
import type { Overlap } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import type { TaskRow } from "../board/task_row.ts";
import { ROOST } from "../feed/actor.ts";
import type { WorkRecords } from "./work_records.ts";

const FILES_NAMED = 5;

/** The files that the running attempts of a board have changed so far. */
export class ChangingFiles {
  readonly #byTask = new Map<number, string[]>();
  readonly #byFile = new Map<string, number[]>();

  constructor({ store, isUsed }: WorkRecords, board: number) {
    const sql = "SELECT task, files FROM running_attempts CROSS JOIN work ON id = task WHERE isChanging AND board = ?";
    for (const { task, files } of isUsed ? store.all<{ task: number; files: string }>(sql, board) : []) {
      this.#byTask.set(task, JSON.parse(files));
      for (const file of this.#byTask.get(task)!) {
        if (!this.#byFile.get(file)?.push(task)) this.#byFile.set(file, [task]);
      }
    }
  }

  /**
   * The other attempts that a task's attempt shares files with.
   *
   * @param limit At most this many, so that a view of every attempt does not grow with the square of their number.
   */
  overlapsOf(own: number, limit: number = Infinity): Overlap[] {
    const shared = new Map<number, string[]>();
    for (const file of this.#byTask.get(own) ?? []) {
      for (const task of this.#byFile.get(file)!.slice(0, limit + 1)) {
        if (task !== own && shared.size < limit && !shared.has(task)) shared.set(task, []);
        const files = shared.get(task);
        if (files && files.length < FILES_NAMED) files.push(oneLine(file));
      }
    }
    return [...shared].map(([task, files]) => ({ task, files }));
  }
}

/** Records the files that a running attempt has changed so far, and tells of each other attempt that it newly meets. */
export function recordChangedFiles(records: WorkRecords, task: TaskRow, files: string[]): void {
  const overlaps = (): Overlap[] => new ChangingFiles(records, task.board).overlapsOf(task.id);
  const known = new Set(overlaps().map(({ task }) => task));
  records.update(records.find(task.id)!, { files: JSON.stringify(files) });
  records.store.run("UPDATE running_attempts SET isChanging = 1 WHERE task = ?", task.id);
  for (const { task: other, files } of overlaps().filter(({ task }) => !known.has(task))) {
    for (const [row, id] of [[task, other], [records.tasks.loadBrief(other), task.id]] as const) {
      const text = `Task ${id} is changing ${files.join(", ")} too, so the two may conflict`;
      records.tasks.save(row, {}, { why: "overlap", who: ROOST.name, text });
    }
  }
}
