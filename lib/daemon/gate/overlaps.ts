/** Running attempts that are changing the same file, and so are likely to conflict. */
import type { Overlap } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import type { TaskRow } from "../board/task_row.ts";
import { ROOST } from "../feed/actor.ts";
import type { WorkRecords } from "./work_records.ts";

const FILES_NAMED = 5;

/** For each running attempt of the board that has any, the others that it shares files with. */
export function overlapsOn({ store, isUsed }: WorkRecords, board: number): Map<number, Overlap[]> {
  const sql = "SELECT task, files FROM running_attempts CROSS JOIN work ON id = task WHERE isChanging AND board = ?";
  const changes = (isUsed ? store.all<{ task: number; files: string }>(sql, board) : [])
    .flatMap(({ task, files }) => (JSON.parse(files) as string[]).map((file) => ({ task, file })));
  const pairs = Map.groupBy(changes, ({ file }) => file).values().flatMap((sharers) =>
    sharers.flatMap((own) => sharers.filter((other) => other !== own).map((other) => ({ own: own.task, ...other })))
  );
  return new Map(
    Map.groupBy(pairs, ({ own }) => own).entries().map(([own, shared]) => [
      own,
      [...Map.groupBy(shared, ({ task }) => task)].map(([task, files]) => ({
        task,
        files: files.slice(0, FILES_NAMED).map(({ file }) => oneLine(file)),
      })),
    ]),
  );
}

/** Records the files that a running attempt has changed so far, and tells of each other attempt that it newly meets. */
export function recordChangedFiles(records: WorkRecords, task: TaskRow, files: string[]): void {
  const overlaps = (): Overlap[] => overlapsOn(records, task.board).get(task.id) ?? [];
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
