/** Checkers of a run in which processes were killed. Each is pure. */
import type { FeedEntry } from "../../lib/protocol/shapes.ts";

/** A SIGKILL of an agent's process, or of its keeper. */
export interface SessionKill {
  target: "agent" | "keeper";
  agent: string;
  at: number;
}

/** A time in which one daemon answered. */
export interface Uptime {
  from: number;
  to: number;
}

export interface Release {
  task: number;
  holder: string;
  at: number;
}

/** Every release in the feed, with the holder who lost the task. */
export function releasesIn(feed: FeedEntry[]): Release[] {
  const holders = new Map<number | undefined, string>();
  return feed.filter(({ kind }) => kind === "task").flatMap(({ task, why, who, at }) => {
    if (why === "claim") holders.set(task, who);
    return why === "release" ? { task: task!, holder: holders.get(task) ?? "nobody", at } : [];
  });
}

/** No session ends more often than it was killed, so the daemon's own deaths ended none. */
export function onlyTheKilledEnded(kills: SessionKill[], feed: FeedEntry[]): string[] {
  const ends = feed.filter(({ kind, why }) => kind === "session" && ["failed", "done", "stopped"].includes(why));
  return [...Map.groupBy(ends, ({ subject }) => subject)].flatMap(([agent, ownEnds]) =>
    ownEnds.filter(({ at }, earlier) => kills.filter((kill) => kill.agent === agent && kill.at <= at).length <= earlier)
      .map(({ text }) => `${agent} ended without being killed: ${text}`)
  );
}

/** A task is taken from its holder only as that holder's session ends. */
export function onlyTheEndedLostTasks(feed: FeedEntry[]): string[] {
  const holders = new Map<number | undefined, string>();
  return feed.flatMap(({ kind, task, why, who }, index) => {
    if (kind === "task" && why === "claim") holders.set(task, who);
    if (kind !== "task" || why !== "release") return [];
    let next = index;
    while (feed[next]?.why === "release") next++;
    const hasEnded = feed[next]?.why === "failed" && feed[next]?.subject === holders.get(task);
    return hasEnded ? [] : `Task ${task} was taken from ${holders.get(task)}, whose session lived`;
  });
}

/** @param sightings Whether the holder's process still ran when the runner learnt of the release. */
export function neverWhileItRan(sightings: { task: number; holder: string; wasRunning: boolean }[]): string[] {
  return sightings.filter(({ wasRunning }) => wasRunning)
    .map(({ task, holder }) => `Task ${task} reopened while the process of ${holder} still ran`);
}

/** For each release, the longest time for which one daemon was up between the holder's death and the release. */
export function reopenDelaysMs(kills: SessionKill[], uptimes: Uptime[], releases: Release[]): number[] {
  return releases.flatMap(({ holder, at }) => {
    const kill = kills.findLast((kill) => kill.agent === holder && kill.at <= at);
    return kill ? Math.max(0, ...uptimes.map(({ from, to }) => Math.min(to, at) - Math.max(from, kill.at))) : [];
  });
}

export function killsInterruptedWork(kills: SessionKill[], releases: Release[]): string[] {
  return kills.length > 0 && releases.length === 0 ? ["No agent held a task when it was killed"] : [];
}
