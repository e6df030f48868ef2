import type { FeedEvent, Why } from "./feed_events.ts";

export const TASK_STATES = ["open", "claimed", "review", "done", "failed", "dropped"] as const;
export type TaskState = typeof TASK_STATES[number];

/** A task's state with `open` told apart, in the order that lists show them. */
export const PHASES = ["claimed", "review", "ready", "blocked", "failed", "done", "dropped"] as const;
export type Phase = typeof PHASES[number];
export type PhaseCounts = Record<Phase, number>;

export const PRIORITIES = [0, 1, 2, 3, 4] as const;
export const DEFAULT_PRIORITY = 2;

/** The `hold` of a task that the concierge or a planner has proposed. */
export const APPROVAL_HOLD = "the user's approval";

/** What only some tasks have. A field that is not set is left out. */
export interface TaskTerms {
  /** Globs of the files that the task is expected to change. */
  touches?: string[];
  /** The acceptance criteria: what must be true once it is done. */
  accept?: string[];
  /** Only a worker with this agent takes it. */
  agent?: string;
  /** The model that the agent is to use for it. */
  model?: string;
  /** The URL of the GitHub issue that its pull request closes. */
  issue?: string;
}

/** Times are milliseconds since the Unix epoch, here and in every other shape. */
export interface Task extends TaskTerms {
  id: number;
  title: string;
  detail: string;
  state: TaskState;
  phase: Phase;
  after: number[];
  blockedBy: number[];
  priority: number;
  labels: string[];
  holder: string | null;
  assigned: string | null;
  attempts: number;
  result: string | null;
  /** Why the last attempt failed or was given up. */
  reason: string | null;
  /** What an open task waits for besides its prerequisites. */
  hold: string | null;
  /** Set while the user has taken it over. */
  taken?: true;
  leaseUntil: number | null;
  /** The repository's folder, or "" for the default board. */
  board: string;
  /** Grows with every change to the task. */
  rev: number;
  createdAt: number;
  updatedAt: number;
}

export interface TaskLink {
  id: number;
  title: string;
  phase: Phase;
}

/** Another running attempt that is changing some of the same files, with the first few of those. */
export interface Overlap {
  task: number;
  files: string[];
}

export interface HistoryEntry {
  at: number;
  why: Why<"task">;
  who: string;
  text: string | null;
}

export const SESSION_STATES = ["working", "idle", "waiting", "done", "failed", "stopped"] as const;
export type SessionState = typeof SESSION_STATES[number];
export type SessionKind = "command" | "agent" | "worker" | "peer";

/** `unavailable`: it should have had a sandbox, and none can start on this machine. */
export const SANDBOX_CHOICES = ["on", "off", "unavailable"] as const;
export type SandboxChoice = typeof SANDBOX_CHOICES[number];

export interface Session {
  id: string;
  name: string;
  kind: SessionKind;
  role: "concierge" | null;
  state: SessionState;
  /** The child's, or the peer's own. A worker's is its keeper's. */
  pid: number | null;
  keeperPid: number | null;
  exitCode: number | null;
  /** The oldest open question. */
  question: string | null;
  summary: string | null;
  /** Why the session ended, or is about to restart. */
  reason: string | null;
  agent: string | null;
  /** What it runs, for display. */
  command: string | null;
  cwd: string | null;
  board: string;
  /** The task that it claimed last and still holds. */
  task: number | null;
  /** When it claimed that task. */
  taskSince: number | null;
  /** When it last wrote any output, while it is live. */
  outputAt: number | null;
  pool: number | null;
  /** Null on the daemon's own machine. Elsewhere, it shows no pid. */
  host: string | null;
  /** What keeps its host out of reach just now. */
  trouble: string | null;
  /** Null where nothing was asked and there is none by default. */
  sandbox: SandboxChoice | null;
  capabilities: string[];
  /** Messages that have not reached it yet. */
  queued: number;
  pinned: boolean;
  restarts: number;
  tokens: number;
  costUsd: number;
  startedAt: number;
  endedAt: number | null;
}

export function hasEnded(session: { state: SessionState }): boolean {
  return session.state === "done" || session.state === "failed" || session.state === "stopped";
}

export type FeedEntry = FeedEvent & FeedFacts;

/** What a feed entry has besides its `kind` and its `why`. */
export interface FeedFacts {
  seq: number;
  at: number;
  who: string;
  task?: number;
  session?: string;
  board?: string;
  /** The task's title, or the name of whatever else the entry is about. */
  subject?: string;
  /** One line more: a cause, a summary or the start of a note. */
  text?: string;
}

export interface Delivery {
  id: number;
  kind: "message" | "reply" | "answer" | "handover" | "notice" | "digest" | "note" | "edit";
  /** The sender's name, as the daemon knows it. */
  from: string;
  fromSession: string | null;
  /** Whether it carries the user's authority. */
  fromUser: boolean;
  text: string;
  task: number | null;
  at: number;
}

export interface MessageStatus {
  id: number;
  to: string;
  state: "queued" | "delivered";
  /** When it is sent to a task: why that may be done before anybody reads it. */
  caveat?: string;
}

export interface Question {
  id: number;
  kind: "question" | "permission";
  session: string;
  task: number | null;
  text: string;
  choices: string[];
  /** The concierge's proposal. */
  suggestion: string | null;
  /** Null while the question is open. */
  answer: string | null;
  answeredBy: string | null;
  at: number;
}

export interface InboxItem {
  kind: "question" | "permission" | "review" | "approval" | "plan" | "failed" | "notice";
  /** The question's, the task's, the plan's or the notice's id. */
  id: number;
  at: number;
  /** The session's name, the task's title or the notice's author. */
  subject: string;
  text: string;
  session: string | null;
  task: number | null;
  /** Set for a question from another machine. */
  host?: string;
  /** The pool that a notice is about. */
  pool: number | null;
  /** The repository's folder, or "" if it is of none. */
  board: string;
  choices: string[];
  suggestion: string | null;
}

export interface Pool {
  id: number;
  board: string;
  label: string | null;
  /** `finished`: nothing more could run. `stopped`: by the user. `halted`: by itself, for `reason`. */
  state: "running" | "finished" | "stopped" | "halted";
  /** Why it takes no task just now. */
  paused: string | null;
  /** Whether it takes no task until `pool-resume`. */
  awaitsResume: boolean;
  reason: string | null;
  watch: boolean;
  /** Its agent and model, or its command, for display. */
  runs: string;
  /** The agents that it runs. None for a command. */
  agents: string[];
  /** How many workers it is to have, on each of its hosts. */
  size: number;
  /** Empty if all its workers run on the daemon's own machine. */
  hosts: string[];
  budgetUsd: number | null;
  done: number;
  failed: number;
  costUsd: number;
  startedAt: number;
  endedAt: number | null;
}

/** Lines that the daemon sends unasked. */
export type Push =
  | { event: "feed"; entry: FeedEntry }
  /** The entries up to `cursor` are no longer kept; the feed goes on from there. */
  | { event: "gap"; cursor: number }
  | { event: "delivery"; delivery: Delivery }
  /** The daemon is about to close this connection. */
  | { event: "closing"; code: "limit"; error: string };
