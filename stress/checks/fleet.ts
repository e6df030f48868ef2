/** Checkers of sessions and of what was delivered to them. Each is pure. */
import { hasEnded, type Session } from "../../lib/protocol/shapes.ts";
import { deeds, type LogEntry } from "../stage.ts";

type Row = Pick<Session, "name" | "state" | "pid" | "keeperPid">;

export function startedOnce(agents: string[], logs: LogEntry[]): string[] {
  const starts = Map.groupBy(deeds(logs, "start"), ({ agent }) => agent);
  return agents.flatMap((agent) => {
    const times = starts.get(agent)?.length ?? 0;
    return times === 1 ? [] : `${agent} started ${times} times`;
  });
}

/** Each session is still live, with the processes that it had. */
export function noneInterrupted(before: Row[], after: Row[]): string[] {
  return before.flatMap(({ name, pid, keeperPid }) => {
    const now = after.find((row) => row.name === name);
    if (!now || hasEnded(now)) return `${name} is ${now?.state ?? "missing"}`;
    const isSame = now.pid === pid && now.keeperPid === keeperPid;
    return isSame ? [] : `${name} had the pids ${keeperPid} and ${pid}, and has ${now.keeperPid} and ${now.pid}`;
  });
}

export function outputKept(outputs: { name: string; output: string }[]): string[] {
  return outputs.filter(({ name, output }) => output !== `${name} is listening\n`)
    .map(({ name, output }) => `The log of ${name} holds ${JSON.stringify(output.slice(0, 200))}`);
}

export function allStopped(sessions: (Pick<Session, "name" | "state"> & { isRunning: boolean })[]): string[] {
  return sessions.filter(({ state, isRunning }) => state !== "stopped" || isRunning)
    .map(({ name, state, isRunning }) => `${name} is ${state}, and its process ${isRunning ? "runs" : "is gone"}`);
}

/** Each agent handled exactly `texts`, in that order, as the user's replies. */
export function handledOnceInOrder(agents: string[], texts: string[], logs: LogEntry[]): string[] {
  const handled = Map.groupBy(deeds(logs, "delivery"), ({ agent }) => agent);
  return agents.flatMap((agent) => {
    const got = (handled.get(agent) ?? [])
      .map(({ kind, fromUser, text }) =>
        kind === "reply" && fromUser ? text : `a ${kind} that is not the user's reply`
      );
    const index = [...texts, undefined].findIndex((text, index) => text !== got[index]);
    return index < 0 ? [] : `${agent} handled ${got[index] ?? "nothing"} in place of ${texts[index] ?? "nothing"}`;
  });
}

/** Some reply that was sent before the kill was handled only after it. */
export function killInterruptedReplies(killedAt: number, sentBefore: string[], logs: LogEntry[]): string[] {
  const isInterrupted = deeds(logs, "delivery").some(({ text, at }) => at > killedAt && sentBefore.includes(text));
  return isInterrupted ? [] : ["No reply was on its way when the daemon was killed"];
}

export function noneQueued(sessions: Pick<Session, "name" | "queued">[]): string[] {
  return sessions.filter(({ queued }) => queued > 0).map(({ name, queued }) => `${name} has ${queued} still queued`);
}
