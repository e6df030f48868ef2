import * as acp from "@agentclientprotocol/sdk/unstable";
import { BLANK_BUN_VARIABLES } from "../../../platform/bun_variables.ts";
import { canNestSandboxes } from "../../../platform/sandbox_tool.ts";
import { selfCommand } from "../../../platform/self.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { VERSION } from "../../../protocol/version.ts";
import type { DriverOptions } from "./driver.ts";
import { AUTH_REQUIRED } from "./turn_failure.ts";

export interface AcpSession {
  id: string;
  model?: string;
  /** Whether it takes `_session/steering`. */
  steerable: boolean;
}

/** Greets an ACP agent, and opens or resumes a conversation that has roost's tools and the wanted model. */
export async function openAcpSession(
  peer: acp.ClientContext,
  options: DriverOptions,
  note: (text: string) => void,
): Promise<AcpSession> {
  const { agent, cwd, model, resume, tools } = options;
  const { agentCapabilities: can, _meta } = await peer.request("initialize", {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientInfo: { name: "roost", version: VERSION },
    clientCapabilities: { elicitation: { form: {} }, session: { notices: {} } },
  });
  const [command, ...args] = selfCommand("mcp");
  // Some agents pass none of their own environment on to an MCP server.
  const env = Object.entries({ ...tools.env, ...BLANK_BUN_VARIABLES }).map(([name, value]) => ({ name, value }));
  const setting: acp.NewSessionRequest = {
    cwd,
    mcpServers: [{ name: "roost", command, args, env }],
    _meta: claudeSettings(options),
  };

  let opened: acp.NewSessionResponse | undefined;
  if (resume) {
    try {
      const method = can?.sessionCapabilities?.resume ? "session/resume" : "session/load";
      opened = { ...await peer.request(method, { ...setting, sessionId: resume }), sessionId: resume };
    } catch (error) {
      note(`${agent.name} could not resume the conversation, so a new one starts: ${acpErrorText(error)}`);
    }
  }
  opened ??= await peer.request("session/new", setting).catch((error) => {
    const advice = error?.code === AUTH_REQUIRED ? `. Run ${agent.name} yourself once, and log in` : "";
    throw new Error(acpErrorText(error).replace(/\.$/, "") + advice);
  });
  const { sessionId } = opened;
  if (model && !agent.modelFlag) await chooseModel(peer, opened, model);
  if (agent.mode) await peer.request("session/set_mode", { sessionId, modeId: agent.mode });
  const steerable = (_meta?.steering as { supported?: boolean } | undefined)?.supported === true;
  return { id: sessionId, model: model ?? currentModelOf(opened), steerable };
}

function modelOptionOf({ configOptions }: acp.NewSessionResponse): acp.SessionConfigOption | undefined {
  return configOptions?.find(({ category }) => category === "model");
}

/** Gemini CLI tells it in a field that ACP has since dropped. */
function currentModelOf(opened: acp.NewSessionResponse & { models?: { currentModelId?: string } }): string | undefined {
  const model = modelOptionOf(opened)?.currentValue ?? opened.models?.currentModelId;
  return typeof model === "string" ? model : undefined;
}

/** What ACP has no words for, and Claude Code takes in `_meta`. Other agents ignore it. */
function claudeSettings({ budgetUsd, restrictedTo, sandbox, env }: DriverOptions): Record<string, unknown> {
  const restriction = restrictedTo === undefined ? {} : { tools: [], strictMcpConfig: true, settingSources: ["user"] };
  const ownSandbox = sandbox && !canNestSandboxes(env) ? { sandbox: { enabled: false } } : {};
  // It tells its cost only when a turn ends, so it is asked to keep to the budget by itself.
  const options = { maxBudgetUsd: budgetUsd, ...restriction, ...ownSandbox };
  return { systemPrompt: restrictedTo, claudeCode: { options } };
}

async function chooseModel(peer: acp.ClientContext, opened: acp.NewSessionResponse, model: string): Promise<void> {
  const { sessionId } = opened;
  const option = modelOptionOf(opened);
  try {
    if (option) await peer.request("session/set_config_option", { sessionId, configId: option.id, value: model });
    else await peer.request("session/set_model", { sessionId, modelId: model });
  } catch (error) {
    const known = option?.type === "select"
      ? option.options.flatMap((entry) => "options" in entry ? entry.options : [entry]).map(({ value }) => value)
      : [];
    const advice = known.length > 0 ? `It offers ${known.slice(0, 20).join(", ")}` : acpErrorText(error);
    throw new Error(`it does not take the model "${model}". ${advice}`);
  }
}

/** Agents often answer "Internal error" and put the cause in `data`. */
export function acpErrorText(error: unknown): string {
  const { details, message } = ((error as acp.RequestError).data ?? {}) as Record<string, unknown>;
  const causes = [messageOf(error).replace(/^Internal error(: |$)/, ""), details ?? message];
  return [...new Set(causes)].filter((cause) => cause && typeof cause === "string").join(": ") || messageOf(error);
}
