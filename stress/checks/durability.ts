/** Checkers that compare what clients were told with what the store has in the end. */
import type { FeedEntry, Task } from "../../lib/protocol/shapes.ts";
import type { LogEntry } from "../stage.ts";

/** A subscriber was pushed exactly the stored feed. It may have gone on past its end. */
export function sawTheFeed(seen: FeedEntry[], feed: FeedEntry[]): string[] {
  const index = feed.findIndex((entry, index) => JSON.stringify(entry) !== JSON.stringify(seen[index]));
  if (index < 0) return [];
  return [`In place of ${JSON.stringify(feed[index])} a subscriber got ${JSON.stringify(seen[index]) ?? "nothing"}`];
}

/** Every acknowledged change is in the feed and on the board, and a retry made no second add or note of it. */
export function nothingAcknowledgedLost(
  logs: LogEntry[],
  feed: FeedEntry[],
  tasks: Pick<Task, "id" | "title" | "state" | "result">[],
): string[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const byTitle = Map.groupBy(tasks, ({ title }) => title);
  const entries = Map.groupBy(feed.filter(({ kind }) => kind === "task"), ({ task }) => task);
  return logs.flatMap((deed) => {
    if (deed.what !== "add" && deed.what !== "claim" && deed.what !== "note" && deed.what !== "done") return [];
    const { what, agent, text } = deed;
    const task = byId.get(deed.task);
    const told = `${agent} was told that its ${what} of task ${deed.task} took effect`;
    const recorded = (entries.get(deed.task) ?? [])
      .filter((entry) => entry.why === what && entry.who === agent && (what !== "note" || entry.text === text));
    if (!task) return `${told}, and there is no such task`;
    if (recorded.length === 0) return `${told}, and the feed does not have it`;
    if (what === "add" && task.title !== text) return `${told}, and the task is "${task.title}"`;
    if (what === "done" && (task.state !== "done" || task.result !== agent)) {
      return `${told}, and the task is ${task.state} with the result ${task.result}`;
    }
    const times = what === "add" ? byTitle.get(task.title)!.length : what === "note" ? recorded.length : 1;
    return times === 1 ? [] : `${told}, and it did so ${times} times`;
  });
}
