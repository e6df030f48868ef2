import { RoostError } from "./errors.ts";
import { excerpt } from "./text.ts";

export const DAY_MS = 86_400_000;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS } as const;
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/gy;

/** Milliseconds in a duration such as `500ms`, `30s`, `10m`, `2h` or `1h30m`. */
export function parseDuration(text: string): number {
  const typed = text.trim().toLowerCase();
  if (typed === "0") return 0;
  const parts = [...typed.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== typed) {
    throw new RoostError("bad_request", `"${excerpt(text, 40)}" is not a duration. Write it as 500ms, 30s, 10m or 2h`);
  }
  return Math.round(parts.reduce((sum, [, n, unit]) => sum + Number(n) * UNIT_MS[unit as keyof typeof UNIT_MS], 0));
}

/** A duration in its largest unit, such as `850ms`, `4.2s`, `12m` or `3d`. */
export function formatDuration(ms: number): string {
  if (ms < UNIT_MS.s) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 10 * UNIT_MS.s) return `${Math.floor(ms / 100) / 10}s`;
  const unit = ms < UNIT_MS.m ? "s" : ms < 2 * UNIT_MS.h ? "m" : ms < 2 * UNIT_MS.d ? "h" : "d";
  return `${Math.floor(ms / UNIT_MS[unit])}${unit}`;
}

/** The longest wait that an op takes. It is as good as for ever, and still a number that JSON can carry. */
export const FOREVER_MS = 1e13;
