/** How the runner and its agents talk past the daemon, so that what they tell each other does not depend on it. */
import { mkdirSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { delay } from "../lib/platform/delay.ts";
import { exists } from "../lib/platform/home.ts";
import type { ProcessId } from "../lib/platform/processes.ts";
import type { Delivery } from "../lib/protocol/shapes.ts";

const CUE_POLL_MS = 25;

export type Cue = "go" | "killed" | "stop";

/** What an agent writes in its own log. A change is written once the daemon has acknowledged it. */
export type Deed =
  | { what: "start"; process: ProcessId }
  | { what: "add" | "claim" | "note" | "done"; task: number; text?: string }
  | { what: "delivery"; kind: Delivery["kind"]; task: number | null; text: string; fromUser: boolean }
  /** The connection broke with this many requests unanswered. */
  | { what: "disconnect"; unanswered: number }
  /** Its last entry: when each `task` call began and how long it took, and the refusals by code. */
  | { what: "tally"; calls: [startedAt: number, tookMs: number][]; refusals: Record<string, number> };

export type LogEntry = Deed & { agent: string; at: number };

/** A folder of cues from the runner and of logs from the agents. */
export class Stage {
  constructor(readonly folder: string) {
    mkdirSync(`${folder}/logs`, { recursive: true });
  }

  give(cue: Cue): void {
    writeFileSync(`${this.folder}/${cue}`, "");
  }

  has(cue: Cue): boolean {
    return exists(`${this.folder}/${cue}`);
  }

  async waitFor(cue: Cue): Promise<void> {
    while (!this.has(cue)) await delay(CUE_POLL_MS);
  }

  /** Returns the function that appends to the agent's log. It does not buffer, since the agent may be killed. */
  openLog(agent: string): (deed: Deed) => void {
    const fd = openSync(`${this.folder}/logs/${agent}`, "a");
    // The line break comes first too, to close a line that a kill cut short.
    return (deed) => void writeSync(fd, `\n${JSON.stringify({ ...deed, agent, at: Date.now() })};\n`);
  }

  /** Every whole entry, each agent's in its own order. */
  readLogs(): LogEntry[] {
    return readdirSync(`${this.folder}/logs`)
      .flatMap((agent) => readFileSync(`${this.folder}/logs/${agent}`, "utf8").split("\n"))
      .filter((line) => line.endsWith("};"))
      .map((line) => JSON.parse(line.slice(0, -1)));
  }
}

/** The entries of one kind. */
export function deeds<What extends Deed["what"]>(logs: LogEntry[], what: What): (LogEntry & { what: What })[] {
  return logs.filter((entry): entry is LogEntry & { what: What } => entry.what === what);
}
