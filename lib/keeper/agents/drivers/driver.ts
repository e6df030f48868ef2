/** What the keeper needs of a coding agent, whichever protocol it speaks. */
import type { Readable, Writable } from "node:stream";
import type { Adjustment } from "../../../client/agents/own_settings.ts";
import type { Agent } from "../../../client/agents/presets.ts";
import type { Environment } from "../../../platform/environment.ts";

export interface DriverOptions {
  agent: Agent;
  cwd: string;
  env: Environment;
  model?: string;
  /** The conversation to go on with, as `open` once named it. Without it, a fresh one starts. */
  resume?: string;
  /** A private folder that lasts as long as the conversation. */
  folder: string;
  /** The names of roost's tools, and the variables that their server needs. */
  tools: { names: string[]; env: Environment };
  /** Replaces the agent's system prompt, and leaves it no tools but roost's. */
  restrictedTo?: string;
  /** A turn is to end, rather than wait long for the provider. */
  yieldsAtLimit?: boolean;
  /** Set if it runs inside roost's sandbox, or in a pod. */
  sandbox?: object;
  /** What the conversation may spend, for an agent that can stop itself. */
  budgetUsd?: number;
  /** The totals that earlier processes told of the resumed conversation's cost, the newest first. */
  totalsUsd?: number[];
}

export type TurnEnd =
  | { cause: "finished" }
  | { cause: "error"; error: string }
  /** The agent has no valid login or key, so every other turn would fail too. */
  | { cause: "unauthorized"; error: string }
  /** The account has no credit left, and will have none until the user pays. */
  | { cause: "unpaid"; error: string }
  /** The provider's rate or usage limit, or its outage, which will pass. */
  | { cause: "limited"; error: string; retryAfterMs?: number };

export const YES_OR_NO = ["yes", "no"];

export interface UserPrompt {
  /** A permission is answered with one of its choices; a question with anything. */
  kind: "question" | "permission";
  text: string;
  choices: string[];
}

/** What was spent since the last of these. */
export interface Spending {
  tokens?: number;
  costUsd?: number;
  /** The model that spent it, from an agent that names one. */
  model?: string;
  /** The cost of the whole conversation, from an agent that tells it so. */
  totalUsd?: number;
}

export interface AgentEvents {
  turnStarted(): void;
  /** The agent will do nothing more until it is sent something. */
  turnEnded(end: TurnEnd): void;
  /** The next piece of what the agent says. `message` tells one message from the next, if the agent does. */
  said(text: string, message?: string): void;
  toolStarted(title: string): void;
  /** `tool` is the name of one of roost's tools only if the agent says that it called that very tool. */
  toolEnded(output: string, failed: boolean, tool: string | undefined): void;
  /** Something for the transcript that is not the agent's own words. */
  noted(text: string): void;
  spent(spending: Spending): void;
  /** The user's answer, or undefined once `signal` says that the agent waits no longer. */
  ask(prompt: UserPrompt, signal: AbortSignal): Promise<string | undefined>;
}

export interface AgentPipes {
  stdin: Writable;
  stdout: Readable;
}

export interface Opened {
  /** Names the conversation for `resume`. */
  conversation: string;
  /** Whether the agent still has the conversation that it was to go on with. */
  isResumed: boolean;
  /** The model that the agent says it uses. */
  model?: string;
  /** False when it is already known that this conversation's cost will not be told. */
  reportsCost: boolean;
}

/** One conversation with one process. The keeper starts that process and ends it; the driver only talks to it. */
export interface AgentDriver {
  /** What to add to the agent's command and environment. */
  prepare(): Promise<Adjustment>;
  /** Rejects if the agent refuses. May never settle if its process ends. */
  open(pipes: AgentPipes): Promise<Opened>;
  /**
   * Wakes an idle agent, steers a busy one, or waits for the end of a turn that cannot be steered. Calls may overlap,
   * and keep their order. Resolves once the agent has the text, so never if its process ends first.
   */
  deliver(text: string): Promise<void>;
  /** Winds up before the process is ended. Resolves once all that was spent has been told. Only `spent` follows it. */
  interrupt(): Promise<void>;
}
