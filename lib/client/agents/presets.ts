import { RoostError } from "../../protocol/errors.ts";
import type { PRESET_NAMES } from "../../protocol/launch.ts";

/** How to run one coding agent. */
export interface Preset {
  driver: "pi" | "acp";
  command: string[];
  env?: Record<string, string>;
  /** What to tell a user who does not have the program. */
  install?: string;
  /** The command that registers an MCP server with it, up to the server's own words. `{home}` is roost's home. */
  setup?: { command: string[]; install?: string };
  /** Whether its own tools can be switched off. */
  restrictable?: boolean;
  /** The option that picks a model. Without one, it is picked through the protocol. */
  modelFlag?: string;
  /** Whether it tells what it spends, which a budget needs. */
  reportsCost?: boolean;
  /** It tells that during a turn, so its workers can draw on a budget together instead of each having a share. */
  reportsCostMidTurn?: boolean;
  /** A prompt that makes it tell its cost in the middle of a turn, and that never reaches its model. */
  costProbe?: string;
  /** A second prompt joins the running turn. Other agents cancel or refuse it. */
  steersByPrompt?: boolean;
  /** It runs opencode's HTTP server, which tells more of a provider's refusals than ACP does. */
  hasOpencodeServer?: boolean;
  /** It strikes a cancelled turn from its history, prompt and all, so it is ended without being told to cancel. */
  forgetsCancelledTurn?: boolean;
  /** It has listed its tools by the time that a conversation is open, so their absence shows before any token is spent. */
  listsToolsAtStart?: boolean;
  /** The usual reason why roost's tools are missing. `{folder}` is the one whose settings the agent is given. */
  toolsAdvice?: string;
  /** The command that opens the conversation `{id}` in its own terminal. Only the user sets this. */
  terminal?: string[];
  /** The ACP session mode to switch to. Only the user sets this. */
  mode?: string;
  /** The kinds of tool call that roost grants without asking. Only the user sets this. */
  allow?: string[];
}

export type Agent = Preset & { name: string };

export const PRESETS: Record<string, Preset> = {
  pi: {
    driver: "pi",
    command: ["pi"],
    install: "npm install -g @earendil-works/pi-coding-agent",
    modelFlag: "--model",
    restrictable: true,
    reportsCost: true,
    reportsCostMidTurn: true,
    listsToolsAtStart: true,
  },
  claude: {
    driver: "acp",
    command: ["claude-agent-acp"],
    install: "npm install -g @agentclientprotocol/claude-agent-acp",
    setup: {
      command: ["claude", "mcp", "add", "--scope", "user", "roost", "--"],
      install: "npm install -g @anthropic-ai/claude-code",
    },
    restrictable: true,
    reportsCost: true,
  },
  codex: {
    driver: "acp",
    command: ["codex-acp"],
    install: "npm install -g @agentclientprotocol/codex-acp",
    // Codex passes next to none of its environment on to an MCP server.
    setup: {
      command: ["codex", "mcp", "add", "roost", "--env", "ROOST_HOME={home}", "--"],
      install: "npm install -g @openai/codex",
    },
  },
  gemini: {
    driver: "acp",
    command: ["gemini", "--acp"],
    install: "npm install -g @google/gemini-cli",
    setup: { command: ["gemini", "mcp", "add", "--scope", "user", "roost"] },
    modelFlag: "--model",
    listsToolsAtStart: true,
    forgetsCancelledTurn: true,
    toolsAdvice:
      "Gemini CLI drops MCP servers in a folder that it does not trust. Run gemini once in {folder} and trust it",
  },
  opencode: {
    driver: "acp",
    command: ["opencode", "acp"],
    install: "npm install -g opencode-ai",
    setup: { command: ["opencode", "mcp", "add", "roost", "--"] },
    reportsCost: true,
    reportsCostMidTurn: true,
    // It answers a slash command that it does not know with nothing but its usage.
    costProbe: "/roost-cost",
    steersByPrompt: true,
    hasOpencodeServer: true,
  },
} satisfies Record<typeof PRESET_NAMES[number], Preset>;

/**
 * A preset with the user's changes, or an ACP agent of the user's own.
 *
 * @throws {RoostError} `bad_request` for an unknown name, or for an agent that has no command.
 */
export function agentNamed(name: string, configured: Record<string, Partial<Preset>>): Agent {
  const [preset, own] = [PRESETS, configured].map((table) => Object.hasOwn(table, name) ? table[name] : undefined);
  if (!preset && !own) {
    const known = Object.keys({ ...PRESETS, ...configured }).join(", ");
    throw new RoostError("bad_request", `No agent is named "${name}". Use one of ${known}, or add it to config.json`);
  }
  const { command, ...rest } = { ...preset, ...own };
  if (!command) throw new RoostError("bad_request", `The agent "${name}" needs a "command" in config.json`);
  return { driver: "acp", ...rest, command, name };
}

export function noCostMessage(agent: string): string {
  return `${agent} reports no cost for its model, so a budget cannot be kept. Leave out --budget, and bound a pool's work ` +
    "with --timeout and --attempts";
}
