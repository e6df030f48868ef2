/** Checkers of what reached the base. Each is pure, and returns one sentence for each violation. */
import type { FeedEntry, Task } from "../../lib/protocol/shapes.ts";
import type { Commit, History, Move } from "../git/history.ts";
import type { Deeds, Line } from "../git/journal.ts";
import { type Kind, type KindName, KINDS } from "../git/scripts.ts";

export interface Landings {
  tasks: Pick<Task, "id" | "title" | "state">[];
  history: History;
  /** By task. */
  deeds: Map<number, Deeds>;
}

const NO_DEEDS: Deeds = { change: { added: [], removed: [] }, aside: [], written: [] };

export const short = (commit: string): string => commit.slice(0, 10);

/** The items of `all` that `some` does not account for. One that `all` has twice and `some` once is among them. */
export function without(all: string[], some: string[]): string[] {
  const spare = Map.groupBy(some, (item) => item);
  return all.filter((item) => spare.get(item)?.pop() === undefined);
}

/** The moves that roost made, each with the task that its commit names. */
export function landingsOf({ moves, commits }: History): (Move & { task: number | null })[] {
  return moves.filter(({ act }) => act === null).map((move) => ({ ...move, task: commits.get(move.to)!.task }));
}

/** It reads the moves of the base and not its last state, so a landing counts even if the user has removed it since. */
export function doneLandedOnceAndWhole({ tasks, history, deeds }: Landings): string[] {
  const byTask = Map.groupBy(landingsOf(history), ({ task }) => task);
  return tasks.filter(({ state }) => state === "done").flatMap(({ id }) => {
    const { added, removed } = (deeds.get(id) ?? NO_DEEDS).change;
    const landings = byTask.get(id) ?? [];
    if (landings.length !== Math.min(1, added.length + removed.length)) {
      return `Task ${id} landed ${landings.length} times, with a change of ${added.length + removed.length} lines`;
    }
    return landings.flatMap(({ difference }) => [
      ...without(added, difference.added).map((line) => `Task ${id} landed without "${line}"`),
      ...without(removed, difference.removed).map((line) => `Task ${id} landed without removing "${line}"`),
    ]);
  });
}

/** Each of roost's moves adds one commit to the base's line, and brings only the work of the done task that it names. */
export function nothingElseLanded({ tasks, history, deeds }: Landings): string[] {
  const states = new Map(tasks.map(({ id, state }) => [id, state]));
  return landingsOf(history).flatMap(({ from, to, task, difference }) => {
    if (task === null) return `roost moved the base to ${short(to)}, which names no task`;
    if (states.get(task) !== "done") return `Task ${task} landed, and is ${states.get(task) ?? "missing"}`;
    const { change, written } = deeds.get(task) ?? NO_DEEDS;
    const behind = gained(history, from, to).filter(({ id }) => id !== to);
    return [
      ...history.commits.get(to)!.parents[0] === from ? [] : [`Task ${task} did not land on top of ${short(from)}`],
      ...without(difference.added, change.added).map((line) => `Task ${task} also landed "${line}"`),
      ...without(difference.removed, change.removed).map((line) => `Task ${task} also removed "${line}"`),
      ...behind.flatMap(({ id, difference }) =>
        without(difference.added, written).map((line) => `Task ${task} brought ${short(id)}, which has "${line}"`)
      ),
    ];
  });
}

export function removedStaysRemoved(history: History): string[] {
  const removed = new Set<Commit>();
  return history.moves.flatMap(({ from, to, act }) => {
    if (act !== null) {
      for (const commit of gained(history, to, from)) removed.add(commit);
      return [];
    }
    return gained(history, from, to).filter((commit) => removed.has(commit))
      .map(({ id }) => `The user removed ${short(id)}, and ${short(to)} brought it back`);
  });
}

/** How many commits that landed a task the user has taken off the base. */
export function countRemovedLandings(history: History): number {
  const landed = new Set(landingsOf(history).map(({ to }) => to));
  return history.moves.flatMap(({ from, to }) => gained(history, to, from)).filter(({ id }) => landed.has(id)).length;
}

/**
 * @param verified The trees that the verify command wrote down as passed.
 * @param failing The commits that failed when the runner verified them again.
 */
export function everyLandingVerified(history: History, verified: Set<string>, failing: string[]): string[] {
  return [
    ...landingsOf(history).filter(({ to }) => !verified.has(history.commits.get(to)!.tree))
      .map(({ to, task }) => `Task ${task} landed as ${short(to)}, whose files were never verified`),
    ...failing.map((commit) => `roost moved the base to ${short(commit)}, which fails`),
  ];
}

/** @param kept What can still be had outside the base. */
export function noWorkDestroyed({ history, deeds }: Landings, kept: Set<Line>): string[] {
  const landed = new Set(landingsOf(history).flatMap(({ difference }) => difference.added));
  return [...deeds].flatMap(([task, { change, aside }]) =>
    [...change.added, ...aside].filter((line) => !landed.has(line) && !kept.has(line))
      .map((line) => `Task ${task}'s worker wrote "${line}", which neither landed nor was kept`)
  );
}

/** A task ends as its kind deserves, and no kill or act of the user's costs it an attempt or a review. */
export function endsAsDeserved(tasks: Landings["tasks"], feed: FeedEntry[]): string[] {
  const setbacks = Map.groupBy(
    feed.filter(({ kind, why }) => kind === "task" && ["retry", "fail", "review"].includes(why)),
    ({ task }) => task,
  );
  return tasks.flatMap(({ id, title, state }) => {
    const { ends = ["done"], setback }: Kind = KINDS[title as KindName];
    return [
      ...ends.includes(state) ? [] : [`Task ${id} (${title}) is ${state}`],
      ...(setbacks.get(id) ?? []).filter(({ text = "" }) => !setback?.test(text))
        .map(({ why, text }) => `Task ${id} (${title}) had a ${why} that its work gave no cause for: ${text}`),
    ];
  });
}

/** @param counts How often each kind of trouble occurred. A run that met none of a kind proved nothing about it. */
export function troubleWasMet(counts: Record<string, number>): string[] {
  return Object.entries(counts).filter(([, count]) => count === 0).map(([trouble]) => `There was no ${trouble}`);
}

/** The commits that `to` has in its history and `from` has not. */
function gained({ commits }: History, from: string, to: string): Commit[] {
  const historyOf = (tip: string): Set<string> => {
    const ids = new Set([tip]);
    for (const id of ids) for (const parent of commits.get(id)!.parents) ids.add(parent);
    return ids;
  };
  return [...historyOf(to).difference(historyOf(from))].map((id) => commits.get(id)!);
}
