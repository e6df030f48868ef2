/** The small files through which a keeper tells the daemon what must be known even if both die. */
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Meter } from "../protocol/costs.ts";
import { errnoOf } from "../protocol/errors.ts";
import type { ExitRecord } from "../protocol/launch.ts";
import type { Home } from "./home.ts";
import type { ProcessId } from "./processes.ts";

interface RunFiles {
  exit: ExitRecord;
  /** The child that runs now, so that it can be ended if its keeper dies. */
  child: ProcessId;
  keeper: ProcessId;
  /** What its latest agent has spent. */
  meter: Meter;
  /** For a far worker, from its envoy: the commits that its host may name for that task. */
  holdings: { task: number; commits: string[] };
}

export function writeRunFile<Name extends keyof RunFiles>(
  home: Home,
  session: string,
  name: Name,
  value: RunFiles[Name],
): void {
  const path = `${home.sessionFolder(session)}/${name}.json`;
  writeFileSync(`${path}.new`, JSON.stringify(value), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

/** Undefined if there is none, or if a power cut left it empty. */
export function readRunFile<Name extends keyof RunFiles>(
  home: Home,
  session: string,
  name: Name,
): RunFiles[Name] | undefined {
  try {
    return JSON.parse(readFileSync(`${home.sessionFolder(session)}/${name}.json`, "utf8"));
  } catch (error) {
    if (error instanceof SyntaxError || errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** The commits that a far worker's host may name for `task`. Those of an earlier task do not count. */
export function readHoldings(home: Home, session: string, task: number): string[] {
  const holdings = readRunFile(home, session, "holdings");
  return holdings?.task === task ? holdings.commits : [];
}
