import { parse, type ParseError } from "jsonc-parser";
import type { Environment } from "../../platform/environment.ts";

/** The variables that switch off what an agent cannot do when it is driven through ACP. */
export function unattendedEnvironment(agent: string, env: Environment): Environment {
  switch (agent) {
    case "claude":
      // It would end its turn while the command runs, and roost would take that for the end of its work.
      return { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" };
    case "codex":
      return {
        // Its adapter would drop roost's tools for the server of the same name that `roost setup codex` registers.
        DISABLE_MCP_CONFIG_FILTERING: "true",
        // A login shell may reset the PATH, which holds the session's `roost`, and which the user's own login has set.
        CODEX_CONFIG: withSetting(env.CODEX_CONFIG, "allow_login_shell", false),
      };
    case "opencode":
      // Neither a subagent's permission prompts nor its cost reach ACP. The first setting hides the tool that starts
      // one, and the second holds even where a rule of the user's allows that tool again.
      return {
        OPENCODE_PERMISSION: withSetting(env.OPENCODE_PERMISSION, "task", "deny"),
        OPENCODE_CONFIG_CONTENT: withSetting(env.OPENCODE_CONFIG_CONTENT, "subagent_depth", 0),
      };
    default:
      return {};
  }
}

/** A JSON object with one more key, put last since the last rule wins. What is no such object is left for the agent to refuse. */
function withSetting(json: string | undefined, key: string, value: unknown): string {
  const errors: ParseError[] = [];
  const settings = parse(json || "{}", errors, { allowTrailingComma: true });
  if (errors.length > 0 || typeof settings !== "object") return json!;
  const { [key]: _replaced, ...others } = settings ?? {};
  return JSON.stringify({ ...others, [key]: value });
}
