import { currentEnvironment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { RoostError } from "../../protocol/errors.ts";
import { LOCAL } from "../../protocol/hosts.ts";
import type { Launch } from "../../protocol/launch.ts";
import type { SandboxChoice } from "../../protocol/shapes.ts";
import { excerpt } from "../../protocol/text.ts";
import { TOOL_KINDS } from "../../protocol/tool_kinds.ts";
import { type Flag, type FlagValues, parseList, toggle, usageError, word } from "../text/flags.ts";

/** What the user asked for, on a command line or in a form. */
export interface Asked<Values> {
  flags: Values;
  /** The command to run, if it is no agent. */
  commandLine: string[];
  home: Home;
  /** Where to run it, if not here. */
  cwd?: string;
  /** Tells the user something that is no error. */
  remark(text: string): void;
}

/** The flags of every command that starts sessions. */
export const LAUNCH_FLAGS = {
  agent: word("NAME", "Run this coding agent instead of a command"),
  model: word("MODEL", "The agent's model"),
  allow: {
    value: "KIND,KIND",
    help: `Grant the agent's permission prompts of these kinds: ${TOOL_KINDS.join(", ")}`,
    choices: TOOL_KINDS,
    parse: (typed, earlier = []) => [...earlier, ...parseList(typed).map(parseKind)],
  } as Flag<string[]>,
  "sandbox": toggle(
    "Let it write only in its folder, and hide your credentials; the default for an agent in a checkout",
  ),
  "no-sandbox": toggle("Run it with all your rights"),
};

function parseKind(typed: string): string {
  const kind = TOOL_KINDS.find((kind) => kind === typed.toLowerCase());
  if (!kind) throw usageError(`"${excerpt(typed, 40)}" is no kind of tool call. Use ${TOOL_KINDS.join(", ")}`);
  return kind;
}

/** Whether a pool with these flags has workers on this machine, and whether it has any on another. */
export const runsHere = ({ host }: { host?: string[] }): boolean => host?.includes(LOCAL) ?? true;
export const runsElsewhere = ({ host }: { host?: string[] }): boolean => host?.some((name) => name !== LOCAL) ?? false;

/**
 * Says why no sandbox can start at this place, if none can.
 *
 * @throws {RoostError} If one can start, and would show a login of the user's to its agent.
 */
export async function vetSandbox(place: Pick<Launch, "cwd" | "env">): Promise<string | undefined> {
  const fault = (await import("../../platform/sandbox_tool.ts")).sandboxFault(place.env);
  if (!fault) await (await import("../../git/exposed_login.ts")).requireNoExposedLogin(place);
  return fault;
}

async function sandboxFrom(
  flags: FlagValues<typeof LAUNCH_FLAGS> & { host?: string[] },
  place: Pick<Launch, "cwd" | "env">,
): Promise<SandboxChoice | undefined> {
  if (flags.sandbox && flags["no-sandbox"]) throw usageError("Give either --sandbox or --no-sandbox, not both");
  if (!flags.sandbox) return flags["no-sandbox"] ? "off" : undefined;
  const fault = await vetSandbox(place);
  if (fault && !runsHere(flags)) return "unavailable";
  if (fault) throw new RoostError("unsupported", `No sandbox can start here: ${fault}`);
  return "on";
}

/**
 * What the user asked to run, here and with this environment.
 *
 * @param prompt The positional that goes with `--agent`, for commands that have one.
 */
export async function launchFrom(
  context: Asked<FlagValues<typeof LAUNCH_FLAGS> & { budget?: number; host?: string[] }>,
  prompt?: string,
): Promise<Launch> {
  const { flags: { agent: name, model, allow, budget }, commandLine } = context;
  const here = { cwd: context.cwd ?? process.cwd(), env: currentEnvironment() };
  const place = { ...here, sandbox: await sandboxFrom(context.flags, here) };
  if (name !== undefined) {
    if (commandLine.length > 0) throw usageError("Give either --agent or a command after --, not both");
    const agent = { name, model, prompt, options: allow && { allow } };
    const { findAgent, knownAgent } = await import("../../client/agents/find_agent.ts");
    const { reportsCost } = runsHere(context.flags)
      ? findAgent(context.home, agent, place)
      : knownAgent(context.home, name);
    if (budget && !reportsCost) throw usageError((await import("../../client/agents/presets.ts")).noCostMessage(name));
    return { ...place, agent };
  }
  if (commandLine.length === 0 || prompt !== undefined) {
    throw usageError("Say what to run: a command after --, or an agent with --agent NAME");
  }
  if (model !== undefined || allow) throw usageError(`--${allow ? "allow" : "model"} goes with --agent`);
  return { ...place, command: commandLine };
}
