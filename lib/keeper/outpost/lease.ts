/** A far run's lease is a file, so that its keeper heeds it whether or not an outpost lives. */
import { readIfPresent, replaceFile } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import { machineClockMs } from "../../platform/machine_clock.ts";

const pathOf = (home: Home, session: string): string => `${home.sessionFolder(session)}/lease`;

export function writeLease(home: Home, session: string, untilMs: number): void {
  replaceFile(pathOf(home, session), String(untilMs));
}

/** By the machine's clock. Each heartbeat that is answered moves it on. */
export function leaseEndMs(home: Home, session: string): number {
  return Number(readIfPresent(pathOf(home, session))) || 0;
}

export function leaseLeftMs(home: Home, session: string): number {
  return leaseEndMs(home, session) - machineClockMs();
}
