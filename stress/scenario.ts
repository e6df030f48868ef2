import type { Rig } from "./rig.ts";

/** What the user asked for. A scenario has its own default for whatever is missing, and ignores what it has no use for. */
export interface StressOptions {
  seed: number;
  tasks?: number;
  agents?: number;
  kills?: number;
  minutes?: number;
}

export interface Scenario {
  name: string;
  summary: string;
  /** Whether a bare `roost stress` runs it. */
  isDefault: boolean;
  /** What this machine lacks to run it, if anything. */
  lack?(): Promise<string | undefined>;
  /** Gets a fresh rig with no daemon yet. The runner shuts the daemon down afterwards, and checks that nothing is left. */
  run(rig: Rig, options: StressOptions): Promise<Findings>;
}

export interface Findings {
  invariants: Invariant[];
  budgets: Budget[];
  metrics: Record<string, Metric>;
}

/** A name carries its unit: `allReadyMs`, `daemonPeakMb`. Null could not be measured. */
export type Metric = number | null | { [name: string]: number | null };

export interface Invariant {
  name: string;
  ok: boolean;
  /** The first few. */
  violations: string[];
  violationCount: number;
}

export interface Budget {
  name: string;
  ok: boolean;
  value: number | null;
  limit: number;
  unit: string;
}

const VIOLATIONS_KEPT = 10;

/** @param violations What a checker found: one sentence each, and none if the invariant holds. */
export function invariant(name: string, violations: string[]): Invariant {
  const violationCount = violations.length;
  return { name, ok: violationCount === 0, violations: violations.slice(0, VIOLATIONS_KEPT), violationCount };
}

/** Met by a value under the limit. No value is a miss, so that a broken measurement cannot pass. */
export function budget(name: string, value: number | null, limit: number, unit: string): Budget {
  return { name, ok: value !== null && value < limit, value, limit, unit };
}
