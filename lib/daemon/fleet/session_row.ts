import type { Launch, RunKind } from "../../protocol/launch.ts";
import { NAME_MAX } from "../../protocol/limits.ts";
import type { SandboxChoice, Session, SessionKind, SessionState } from "../../protocol/shapes.ts";
import { shellLine } from "../../protocol/shell_line.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import type { Actor } from "../feed/actor.ts";

export interface SessionRow {
  number: number;
  id: string;
  name: string;
  kind: RunKind;
  role: "concierge" | null;
  /** As last reported. An open question shows as `waiting` whatever this says. */
  state: SessionState;
  board: string;
  cwd: string | null;
  command: string | null;
  agent: string | null;
  pool: number | null;
  /** The plan that it is the planner of. */
  plan: number | null;
  /** Set for a worker that its pool can spare, and that takes no more tasks. */
  isLeaving: number;
  /** The host that a worker runs on, or that an envoy holds the link to. A far worker's pids are that host's. */
  host: string | null;
  trouble: string | null;
  sandbox: SandboxChoice | null;
  /** One a line. */
  capabilities: string;
  /** Counts restarts and respawns. Each run has its own keeper and tokens. */
  run: number;
  token: string;
  keeperToken: string;
  pid: number | null;
  pidStart: string | null;
  keeperPid: number | null;
  keeperStart: string | null;
  /** Set from the request to stop until the processes are gone. */
  stopping: "stop" | "respawn" | null;
  stoppedBy: string | null;
  restartsMax: number;
  restarts: number;
  /** Set during the back-off before a restart. */
  restartAt: number | null;
  exitCode: number | null;
  reason: string | null;
  summary: string | null;
  pinned: number;
  position: number | null;
  tokens: number;
  costUsd: number;
  startedAt: number;
  endedAt: number | null;
}

/** The command as it would be typed, or the agent's prompt, on one short line. */
export function describeLaunch({ command, agent }: Pick<Launch, "command" | "agent">): string {
  return excerpt(command ? shellLine(command) : agent?.prompt ?? "", NAME_MAX);
}

/** Whether its keeper runs on another machine. */
export function isFar({ kind, host }: SessionRow): boolean {
  return kind === "worker" && host !== null;
}

export function capabilitiesOf(row: SessionRow): string[] {
  return row.capabilities ? row.capabilities.split("\n").map(oneLine) : [];
}

export function takesMessages(row: SessionRow): boolean {
  return capabilitiesOf(row).includes("messages");
}

export function actorOf(row: SessionRow): Actor {
  const name = oneLine(row.name);
  return row.role ? { kind: row.role, id: row.id, name } : { kind: "session", id: row.id, name, board: row.board };
}

/** Picks what may be shown, which leaves the tokens out, and folds text that may have been edited by hand. */
export function toSession(
  row: SessionRow,
  known: Pick<Session, "question" | "task" | "taskSince" | "outputAt" | "queued">,
): Session {
  const folded = (text: string | null): string | null => text && oneLine(text);
  return {
    id: row.id,
    name: oneLine(row.name),
    kind: row.kind as SessionKind,
    role: row.role,
    state: known.question !== null ? "waiting" : row.state,
    pid: isFar(row) ? null : row.pid,
    keeperPid: isFar(row) ? null : row.keeperPid,
    exitCode: row.exitCode,
    ...known,
    summary: folded(row.summary),
    reason: folded(row.reason),
    agent: folded(row.agent),
    command: folded(row.command),
    cwd: row.cwd,
    board: row.board,
    pool: row.pool,
    host: folded(row.host),
    trouble: folded(row.trouble),
    sandbox: row.sandbox,
    capabilities: capabilitiesOf(row),
    pinned: row.pinned === 1,
    restarts: row.restarts,
    tokens: row.tokens,
    costUsd: row.costUsd,
    startedAt: row.startedAt,
    endedAt: row.endedAt,
  };
}
