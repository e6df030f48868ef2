/** Checkers of a board's history. Each is pure, and returns one sentence for each violation. */
import type { FeedEntry, Task } from "../../lib/protocol/shapes.ts";
import { deeds, type LogEntry } from "../stage.ts";

/** The feed's entries about tasks, of one kind. */
export function taskEntries(feed: FeedEntry[], why: string): FeedEntry[] {
  return feed.filter((entry) => entry.kind === "task" && entry.why === why);
}

export function everyTaskDone(ids: number[], tasks: Pick<Task, "id" | "state">[]): string[] {
  const states = new Map(tasks.map(({ id, state }) => [id, state]));
  return ids.filter((id) => states.get(id) !== "done").map((id) => `Task ${id} is ${states.get(id) ?? "missing"}`);
}

export function doneOnceInFeed(ids: number[], feed: FeedEntry[]): string[] {
  const done = Map.groupBy(taskEntries(feed, "done"), ({ task }) => task);
  return ids.flatMap((id) => {
    const times = done.get(id)?.length ?? 0;
    return times === 1 ? [] : `The feed has task ${id} done ${times} times`;
  });
}

/** Each task was claimed and finished by one agent, once, and that is the agent whom the feed names. */
export function doneOnceInLogs(ids: number[], logs: LogEntry[], feed: FeedEntry[]): string[] {
  const finishers = new Map(taskEntries(feed, "done").map(({ task, who }) => [task, who]));
  return (["claim", "done"] as const).flatMap((what) => {
    const byTask = Map.groupBy(deeds(logs, what), ({ task }) => task);
    return ids.flatMap((id) => {
      const agents = byTask.get(id)?.map(({ agent }) => agent) ?? [];
      if (agents.length === 1 && agents[0] === finishers.get(id)) return [];
      const finisher = finishers.get(id) ?? "nobody";
      return `Task ${id}: "${what}" is in the logs of ${agents.join(", ") || "nobody"}, and the feed names ${finisher}`;
    });
  });
}

export function prerequisitesFirst(tasks: Pick<Task, "id" | "after">[], feed: FeedEntry[]): string[] {
  const after = new Map(tasks.map(({ id, after }) => [id, after]));
  const doneAt = new Map(taskEntries(feed, "done").reverse().map(({ task, seq }) => [task, seq]));
  return taskEntries(feed, "claim").flatMap(({ task, seq, who }) =>
    (after.get(task!) ?? []).filter((id) => (doneAt.get(id) ?? Infinity) > seq)
      .map((id) => `${who} claimed task ${task} before task ${id} was done`)
  );
}

export function noClaimReleased(feed: FeedEntry[]): string[] {
  return taskEntries(feed, "release").map(({ task, text }) => `Task ${task} was released: ${text ?? "no cause given"}`);
}

/** A task is claimed only while nobody holds it, and finished only by its holder. */
export function oneHolderAtATime(feed: FeedEntry[]): string[] {
  const holders = new Map<number | undefined, string>();
  return feed.filter(({ kind }) => kind === "task").flatMap(({ task, why, who }) => {
    const holder = holders.get(task);
    if (why === "claim") holders.set(task, who);
    if (why === "done" || why === "release") holders.delete(task);
    if (why === "claim" && holder) return `${who} claimed task ${task} while ${holder} held it`;
    if (why === "done" && holder !== who) return `${who} finished task ${task}, which ${holder ?? "nobody"} held`;
    return [];
  });
}

export interface HandOver {
  task: number;
  agent: string;
  session: string;
  takesMessages: boolean;
  /** The refusal's code, or null. */
  refusal: string | null;
  /** The task's `assigned` just afterwards. */
  assigned: string | null;
}

export function handOversKeptTheRule(handOvers: HandOver[], logs: LogEntry[]): string[] {
  const delivered = deeds(logs, "delivery").filter(({ kind }) => kind === "handover");
  const outcome = (refusal: string | null, assigned: string | null, receivers: string[]): string =>
    `${refusal ?? "accepted"}, assigned to ${assigned ?? "nobody"}, delivered to ${receivers.join(", ") || "nobody"}`;
  return handOvers.flatMap(({ task, agent, session, takesMessages, refusal, assigned }) => {
    const found = outcome(refusal, assigned, delivered.filter((entry) => entry.task === task).map((to) => to.agent));
    const wanted = takesMessages ? outcome(null, session, [agent]) : outcome("unsupported", null, []);
    return found === wanted ? [] : `Handing task ${task} to ${agent}: ${found}; it should be ${wanted}`;
  });
}

export function exportIsSound({ next, tasks }: { next: number; tasks: Pick<Task, "id">[] }): string[] {
  return [...Map.groupBy(tasks, ({ id }) => id)].flatMap(([id, same]) => [
    ...same.length > 1 ? [`${same.length} tasks have the id ${id}`] : [],
    ...next > id ? [] : [`next is ${next}, which is not past task ${id}`],
  ]);
}

/** Tasks that were claimed before the moment and finished after it. */
export function heldAcross(at: number, feed: FeedEntry[]): number[] {
  const claimed = new Set(taskEntries(feed, "claim").filter((entry) => entry.at <= at).map(({ task }) => task));
  return taskEntries(feed, "done").filter((entry) => entry.at > at && claimed.has(entry.task)).map(({ task }) => task!);
}

export function killInterruptedWork(killedAt: number, feed: FeedEntry[]): string[] {
  return heldAcross(killedAt, feed).length > 0 ? [] : ["No task was held when the daemon was killed"];
}
