import { readFileSync, writeFileSync } from "node:fs";
import { exists } from "../lib/platform/home.ts";
import { selfCommand } from "../lib/platform/self.ts";
import type { FeedEntry, Session } from "../lib/protocol/shapes.ts";
import type { Part } from "./agent/agent.ts";
import type { Rig } from "./rig.ts";
import { deeds, type LogEntry } from "./stage.ts";
import { sum, upTo } from "./statistics.ts";

export interface CrewOptions {
  size: number;
  seed: number;
  /** The part of the agent with this number, from 1. */
  part(number: number): Omit<Part, "name" | "stage" | "seed">;
  /** Without it, an agent that fails ends the run. */
  onFailed?(session: string): void;
}

export interface Crew {
  sessions: Session[];
  /** From the first request to start one until the feed has shown every one ready. */
  allReadyMs: number;
  /** Gives the cue `stop`, waits until every agent has exited, and returns their logs. */
  dismiss(): Promise<LogEntry[]>;
}

/** Starts stress agents as `roost run` would, and resolves once all have reported that they are ready. */
export async function startCrew(rig: Rig, { size, seed, part, onFailed }: CrewOptions): Promise<Crew> {
  // Room for the crew, and for the few sessions that a scenario starts beside it.
  writeFileSync(rig.home.config, JSON.stringify({ maxSessions: size + 100 }));
  const [ready, exited] = [new Set<string>(), new Set<string>()];
  let lastReadyAt = 0;
  rig.watch((entry) => {
    const { kind, why, session, subject } = entry;
    if (kind !== "session" || !subject?.startsWith("agent-")) return;
    if (why === "idle" && !ready.has(session!)) {
      ready.add(session!);
      lastReadyAt = performance.now();
    }
    if (why === "done") exited.add(session!);
    if (why === "failed") onFailed ? onFailed(session!) : rig.fail(failureOf(rig, entry));
  });
  const startedAt = performance.now();
  const sessions = await Promise.all(
    upTo(size).map(async (number) => {
      const name = `agent-${number}`;
      const whole: Part = { ...part(number), name, stage: rig.stage.folder, seed: seed + number };
      const command = selfCommand("stress-agent", JSON.stringify(whole));
      return (await rig.hub.call("dispatch", { name, command, cwd: rig.cwd, env: rig.env })).session;
    }),
  );
  await rig.count("Starting the agents", size, () => ready.size);
  return {
    sessions,
    allReadyMs: Math.round(lastReadyAt - startedAt),
    async dismiss() {
      rig.stage.give("stop");
      await rig.count("Waiting for the agents to exit", size, () => exited.size);
      return rig.stage.readLogs();
    },
  };
}

/** Requests that were unanswered when a connection broke, and so were sent again. */
export function lostRequests(logs: LogEntry[]): number {
  return sum(deeds(logs, "disconnect").map(({ unanswered }) => unanswered));
}

/** What the session has printed. */
export function outputOf(rig: Rig, session: string): string {
  const log = rig.home.sessionLog(session);
  return exists(log) ? readFileSync(log, "utf8") : "";
}

function failureOf(rig: Rig, { session, subject, text }: FeedEntry): Error {
  return new Error(`${subject} failed (${text}). ${outputOf(rig, session!).slice(-500)}`.trim());
}
