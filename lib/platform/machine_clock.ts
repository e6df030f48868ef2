import { uptime } from "node:os";

/** Unlike the time of day it never jumps, unlike a timer it counts the machine's sleep, and all processes share it. */
export function machineClockMs(): number {
  return uptime() * 1000;
}
