import { RoostError } from "../../protocol/errors.ts";
import type { Bookmark } from "../../protocol/launch.ts";
import type { Agent } from "./presets.ts";

/**
 * For each agent, the word of its command that makes it speak ACP, and the arguments that open a conversation in its own
 * terminal. The adapters of Claude Code and Codex pass theirs on to the very program that had the conversation.
 */
const TERMINALS: Record<string, { without?: string; args: string[] }> = {
  pi: { args: ["--session-dir", "{folder}/pi", "--session-id", "{id}"] },
  claude: { args: ["--cli", "--resume", "{id}"] },
  codex: { args: ["cli", "resume", "{id}"] },
  gemini: { without: "--acp", args: ["--resume", "{id}"] },
  opencode: { without: "acp", args: ["--session", "{id}"] },
};

/**
 * The command that opens the agent's own terminal on a conversation.
 *
 * @param folder Where roost has the agent keep the conversation, if it keeps none itself.
 * @throws {RoostError} `unsupported` if none is known.
 */
export function terminalCommand(agent: Agent, { id, model }: Bookmark, folder: string): string[] {
  const filled = (words: string[]): string[] =>
    words.map((word) => word.replace(/\{(id|folder)\}/g, (_, name) => name === "id" ? id : folder));
  if (agent.terminal) return filled(agent.terminal);
  if (!Object.hasOwn(TERMINALS, agent.name)) {
    const advice = `Give it a "terminal" in config.json, with {id} for the conversation`;
    throw new RoostError("unsupported", `roost does not know how to open ${agent.name}'s own terminal. ${advice}`);
  }
  const { without, args } = TERMINALS[agent.name]!;
  const modelArgs = model && agent.modelFlag ? [agent.modelFlag, model] : [];
  return [...agent.command.filter((word) => word !== without), ...modelArgs, ...filled(args)];
}
