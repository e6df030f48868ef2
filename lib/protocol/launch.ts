/** What a keeper is given to run, and what it leaves behind. */
import type { Collected, Gate, LandedChange, Resubmission, Work } from "./gate.ts";
import type { FarTerms } from "./hosts.ts";
import type { SandboxChoice, SessionKind } from "./shapes.ts";

export interface AgentChoice {
  name: string;
  model?: string;
}

export interface AgentLaunch extends AgentChoice {
  /** For a pool: the agents that take over, in this order, while those before them are at their limits. */
  fallbacks?: AgentChoice[];
  prompt?: string;
  /** Whatever else the keeper's drivers need. The daemon only stores it. */
  options?: Record<string, unknown>;
}

/** The agents that roost knows without any settings. */
export const PRESET_NAMES = ["pi", "claude", "codex", "gemini", "opencode"] as const;

/** Reads `NAME[:MODEL]`. */
export function parseAgentChoice(typed: string): AgentChoice {
  const [name = "", ...model] = typed.trim().split(":");
  return { name, model: model.join(":") || undefined };
}

/** The agent and its fallbacks. */
export function choicesOf({ name, model, fallbacks = [] }: AgentLaunch): AgentChoice[] {
  return [{ name, model }, ...fallbacks];
}

export interface Launch {
  cwd: string;
  env: Record<string, string>;
  /** Exactly one of `command` and `agent` is set. */
  command?: string[];
  agent?: AgentLaunch;
  sandbox?: SandboxChoice;
  /** For a pool whose workers do not all run here. */
  far?: FarTerms;
}

/** What a keeper runs. A clerk does a board's checks and merges, and an envoy holds the link to a host. */
export type RunKind = SessionKind | "clerk" | "envoy";

/** Whether it is one of roost's own, which are shown nowhere as sessions and count against no limit. */
export function isService(kind: RunKind): boolean {
  return kind === "clerk" || kind === "envoy";
}

/** How one run of a session ended. The keeper writes it to a file, so that it needs no daemon to finish. */
export interface ExitRecord {
  /** The child's. It can start and end with no daemon there to be told. */
  pid?: number;
  run: number;
  state: "done" | "failed" | "stopped";
  exitCode: number | null;
  reason: string | null;
  /** The program could not be started, so a restart would be in vain. */
  unstartable?: boolean;
}

/** Where to find a conversation that an agent has had about a task. */
export interface Bookmark {
  agent: string;
  /** The agent's own name for it. */
  id: string;
  cwd: string;
  /** Set by the daemon, if that folder is on another machine. */
  host?: string;
  model?: string;
  /** Whether the agent ran in a sandbox. */
  isConfined: boolean;
  /** A hash of each paragraph that the agent was told about its gate. */
  terms: string[];
}

/** One attempt at a task, as a pool's worker receives it. */
export interface Job {
  task: number;
  title: string;
  attempt: number;
  /** The title, detail, notes, prerequisites' results and last failure, as one text. */
  brief: string;
  /** The last entry of the task's history that the brief knows of. */
  lastEntry: number;
  /** The worker's deliveries up to this one were for earlier attempts, or are in the brief. */
  lastDelivery: number;
  /** The conversation to go on with, the totals that its agent has told of its cost, and what has happened to the task since, as Markdown. */
  earlier?: Bookmark & { totalsUsd: number[]; news: string };
  timeoutMs: number | null;
  /** What the attempt may spend, if the pool has a budget: its share if it asked for one, else all that is left. */
  budgetLeftUsd: number | null;
  /** Which of the pool's agents is to run it. */
  agent?: AgentChoice;
  gate: Gate | null;
  /** Null where the attempt runs in the pool's own folder. */
  work: Work | null;
  resubmission?: Resubmission;
  /** What its prerequisites have landed, which its base must have. */
  needs?: LandedChange[];
}

export const ATTEMPT_OUTCOMES = [
  /** `text` is the result. */
  "done",
  /** `text` is the reason. Uses up an attempt. */
  "failed",
  /** The worker finished, but its work could not be committed. Uses up an attempt. */
  "rejected",
  /** Stopped from outside. The task reopens. */
  "interrupted",
  /** No task could work with this command or agent. The task reopens and the pool halts. */
  "unstartable",
  /** Setup fails on the bare base. The task reopens and the pool pauses until it is resumed. */
  "unready",
  /** The provider's limit or outage. The task reopens, and no pool uses the agent for a while. */
  "limited",
] as const;

export interface AttemptEnd {
  outcome: typeof ATTEMPT_OUTCOMES[number];
  text: string;
  /** For `limited`: how long the provider asked to wait. */
  retryAfterMs?: number;
  /** What its sandbox refused it, and how to allow that. */
  advice?: string;
  /** For `failed`: another attempt would end alike, so the task fails at once. */
  isFinal?: boolean;
  /**
   * For `failed`: the task's base is to blame. If the pool has another, the task moves there and no attempt is used. Without
   * `isFinal`, that base is gone.
   */
  mayChangeBase?: boolean;
  /** For `done` in a checkout. */
  collected?: Collected;
}
