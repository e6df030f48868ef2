import { readConfig } from "../../platform/config.ts";
import type { Environment } from "../../platform/environment.ts";
import { findProgram } from "../../platform/find_program.ts";
import type { Home } from "../../platform/home.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { AgentLaunch } from "../../protocol/launch.ts";
import { type Agent, agentNamed } from "./presets.ts";

/** What `AgentLaunch.options` may hold. */
export interface AgentOptions {
  /** Kinds of tool call to grant without asking, besides those in the user's config. */
  allow?: string[];
  /** The name of the tools that it is given. */
  toolSet?: string;
  /** Restricts the agent: this replaces its system prompt, and it has no tools but those of `toolSet`. */
  systemPrompt?: string;
}

/**
 * The agent that a launch names, if it can run as asked.
 *
 * @throws {RoostError} `bad_request` for an unknown name, `not_found` with the install command for a missing program,
 * and `unsupported` for an agent that cannot be restricted.
 */
export function findAgent(home: Home, launch: AgentLaunch, { cwd, env }: { cwd: string; env: Environment }): Agent {
  const agent = knownAgent(home, launch.name);
  const { allow = [], systemPrompt } = (launch.options ?? {}) as AgentOptions;
  if (systemPrompt !== undefined && !agent.restrictable) {
    throw new RoostError("unsupported", `${agent.name}'s own tools cannot be switched off. Use pi or claude`);
  }
  requireProgram(agent.command[0]!, agent.install, cwd, { ...env, ...agent.env });
  return { ...agent, allow: systemPrompt === undefined ? [...agent.allow ?? [], ...allow] : [] };
}

/** The agent by that name, whether or not it is installed here. */
export function knownAgent(home: Home, name: string): Agent {
  return agentNamed(name, readConfig(home).agents);
}

/** @throws {RoostError} `not_found`, unless the program is a path to an executable file or is on the PATH. */
export function requireProgram(program: string, install: string | undefined, cwd: string, env: Environment): void {
  if (findProgram(program, { cwd, env })) return;
  const advice = install ? `Install it with: ${install}` : "Check its command in config.json";
  throw new RoostError("not_found", `The program ${program} was not found. ${advice}`);
}
