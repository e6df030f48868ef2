/** An agent's own sandbox, where the agent runs inside roost's. */
import { StartError } from "../../platform/child.ts";
import type { Environment } from "../../platform/environment.ts";
import { canNestSandboxes } from "../../platform/sandbox_tool.ts";
import type { Agent } from "./presets.ts";

const CODEX_UNCONFINED = "agent-full-access";
/** The modes of Codex's adapter that write in the checkout without asking, as roost's sandbox alone allows too. */
const CODEX_WRITING_MODES = ["workspace-write", "agent", CODEX_UNCONFINED];
const TERMINAL_OPTIONS = new Map([
  ["claude", ["--settings", '{"sandbox":{"enabled":false}}']],
  ["codex", ["--sandbox", "danger-full-access"]],
]);

/**
 * The variables that switch off an agent's own sandbox where it could not start inside roost's. Claude Code is told
 * through ACP instead.
 *
 * @param env The agent's environment, with its own settings applied.
 * @throws {StartError} If the agent would then do what its settings forbid.
 */
export function withoutOwnSandbox({ name, allow = [], mode }: Agent, env: Environment): Environment {
  // On Linux, Gemini CLI's sandbox is a container, whose engine cannot be reached from inside.
  if (name === "gemini") return { GEMINI_SANDBOX: "false" };
  if (name !== "codex" || canNestSandboxes(env)) return {};
  const mayLeaveSandbox = allow.includes("execute") || allow.includes("all");
  const isOff = mode === undefined
    ? mayLeaveSandbox || CODEX_WRITING_MODES.includes(env.INITIAL_AGENT_MODE ?? "")
    : mode === CODEX_UNCONFINED;
  if (isOff) return { INITIAL_AGENT_MODE: CODEX_UNCONFINED };
  const fix = mode === undefined
    ? "Trust this folder in Codex, or give --allow execute"
    : `Take its "mode" out of roost's config.json`;
  throw new StartError(
    "Codex's own sandbox cannot start inside roost's on this system, and its settings allow less than roost's would. " +
      `${fix}, to use roost's alone; or give --no-sandbox, to use Codex's alone`,
  );
}

/** The options that do the same for an agent's own terminal, where it is the user who decides what the agent does. */
export function optionsWithoutOwnSandbox({ name, terminal }: Agent, env: Environment): string[] {
  const options = TERMINAL_OPTIONS.get(name);
  return options && !terminal && !canNestSandboxes(env) ? options : [];
}
