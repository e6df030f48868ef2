import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { requireProgram } from "../../client/agents/find_agent.ts";
import { piFolder } from "../../client/agents/own_settings.ts";
import { piExtension } from "../../client/agents/pi_extension.ts";
import { agentNamed } from "../../client/agents/presets.ts";
import { readConfig } from "../../platform/config.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { selfCommand } from "../../platform/self.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";

const REGISTER_PATIENCE_MS = 60_000;

export type SetUp = { agent: string; changed: boolean } & ({ file: string } | { command: string[] });

/** Gives roost's tools to an agent that the user starts themselves. Repeating it is harmless. */
export function setUp(home: Home, name: string): SetUp {
  const agent = agentNamed(name, readConfig(home).agents);
  const env = { ...currentEnvironment(), ...agent.env };
  if (agent.driver === "pi") {
    requireProgram(agent.command[0]!, agent.install, process.cwd(), env);
    const folder = `${piFolder(env)}/extensions`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/roost.js`, piExtension({ managed: false }));
    return { agent: name, changed: true, file: `${folder}/roost.js` };
  }
  if (!agent.setup) {
    const advice = `Add a stdio MCP server that runs \`${selfCommand("mcp").join(" ")}\` to its settings`;
    throw new RoostError("unsupported", `roost knows no command that adds an MCP server to ${name}. ${advice}`);
  }
  const command = [
    ...agent.setup.command.map((word) => word.replace("{home}", () => home.folder)),
    ...selfCommand("mcp"),
  ];
  requireProgram(command[0]!, agent.setup.install ?? agent.install, process.cwd(), env);
  const { status, stdout, stderr, error } = spawnSync(command[0]!, command.slice(1), {
    env,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
    timeout: REGISTER_PATIENCE_MS,
  });
  const output = error ? messageOf(error) : `${stdout}${stderr}`.trim();
  if (status !== 0 && !/already exists/.test(output)) {
    throw new RoostError("internal", `\`${command.join(" ")}\` failed: ${output}`);
  }
  return { agent: name, changed: status === 0, command };
}
