import type { AgentLaunch } from "../../protocol/launch.ts";
import { SYSTEM_PROMPT } from "./concierge_prompt.ts";
import type { AgentOptions } from "./find_agent.ts";

/** The agent as the concierge: with its prompt and its tools, and none of the agent's own. */
export function asConcierge({ name, model }: AgentLaunch): AgentLaunch {
  return { name, model, options: { toolSet: "concierge", systemPrompt: SYSTEM_PROMPT } satisfies AgentOptions };
}
