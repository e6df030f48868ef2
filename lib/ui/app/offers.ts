/** What the screens offer to do with a task, a pool or a session. */
import { hasEnded, type Phase, type Pool, type Session } from "../../protocol/shapes.ts";
import type { Verb } from "../../protocol/task_verbs.ts";

export function isOffered(
  { phases }: NonNullable<Verb["hub"]>,
  { phase, isProposed, isTaken }: { phase: Phase; isProposed: boolean; isTaken?: boolean },
): boolean {
  return phases.includes(phase) || (isProposed && phases.includes("proposed")) ||
    (!!isTaken && phases.includes("taken"));
}

export function canResume({ state, paused }: Pool): boolean {
  return state !== "running" || paused !== null;
}

export function canStop({ state, endedAt }: Pool): boolean {
  return endedAt === null && state !== "stopped";
}

export function takesMessages(session: Session): boolean {
  return !hasEnded(session) && session.capabilities.includes("messages");
}
