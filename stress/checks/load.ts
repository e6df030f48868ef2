/** Checkers of a daemon under load. Each is pure. */
import type { Evidence } from "../flood/floods.ts";
import { deeds, type LogEntry } from "../stage.ts";
import { spreadOf } from "../statistics.ts";

/** @param fired How far the daemon's own counter for the bound moved during the flood. */
export function boundFired(fired: number, evidence: Evidence[]): string[] {
  return [
    ...fired > 0 ? [] : ["The daemon's counter for this bound did not move"],
    ...evidence.filter(({ count, atLeast }) => count < atLeast)
      .map(({ what, count, atLeast }) => `${count} ${what}; it should be at least ${atLeast}`),
  ];
}

/** No agent lost its connection, and each finished tasks. */
export function honestClientsServed(agents: string[], logs: LogEntry[]): string[] {
  const finishers = new Set(deeds(logs, "done").map(({ agent }) => agent));
  return [
    ...deeds(logs, "disconnect").map(({ agent }) => `${agent} lost its connection`),
    ...agents.filter((agent) => !finishers.has(agent)).map((agent) => `${agent} finished no task`),
  ];
}

export interface Trend {
  early: number;
  late: number;
}

/** The medians of the second and the last quarter of the samples. The first quarter is for caches to fill. */
export function trendOf(samples: number[]): Trend | undefined {
  const quarter = Math.floor(samples.length / 4);
  if (quarter === 0) return undefined;
  return { early: spreadOf(samples.slice(quarter, 2 * quarter)).p50!, late: spreadOf(samples.slice(-quarter)).p50! };
}

export function nothingLeftParked({ waiters }: { waiters: number }): string[] {
  return waiters === 0 ? [] : [`${waiters} waits are parked for clients that have left`];
}
