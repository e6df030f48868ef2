/** `roost task attach` runs this in its own process, on the user's terminal. */
import { mkdtempSync } from "node:fs";
import { optionsWithoutOwnSandbox, withoutOwnSandbox } from "../../client/agents/own_sandbox.ts";
import { ownSettings } from "../../client/agents/own_settings.ts";
import type { Agent } from "../../client/agents/presets.ts";
import { terminalCommand } from "../../client/agents/terminal_command.ts";
import { readLender } from "../../git/lender.ts";
import { withoutRepositoryVariables } from "../../git/run_git.ts";
import { currentEnvironment, type Environment } from "../../platform/environment.ts";
import { readIfPresent, removeFolder } from "../../platform/files.ts";
import { runInForeground } from "../../platform/foreground.ts";
import { type Home, makePrivateFolder } from "../../platform/home.ts";
import type { Attachment } from "../../protocol/ops/takeover.ts";
import { type Sandbox, sandboxForCheckout, sandboxForFolder } from "../sandbox/sandbox.ts";

/**
 * Opens the agent's own terminal on a task's conversation, and resolves to its exit status. An agent that worked in a
 * sandbox stays in one, since it obeys the settings in its checkout, which it may have written itself.
 */
export async function runAgentTerminal(
  home: Home,
  agent: Agent,
  task: number,
  attachment: Attachment,
  onStart: (pid: number) => void,
): Promise<number> {
  const { conversation, conversation: { cwd, isConfined }, checkout } = attachment;
  const folder = home.conversationFolder(task);
  makePrivateFolder(folder);
  const users = { ...withoutRepositoryVariables(currentEnvironment()), ...agent.env };
  const own = ownSettings(agent.name, users, cwd, checkout?.repository ?? cwd);
  const env = { ...users, ...own.env };
  const command = [...terminalCommand(agent, conversation, folder), ...agent.terminal ? [] : own.args ?? []];
  if (!isConfined) return await runInForeground(command, { cwd, env, onStart });

  const scratch = mkdtempSync(`${home.attempts}/${task}-terminal-`);
  let sandbox: Sandbox | undefined;
  try {
    sandbox = (await sandboxOf(home, attachment, { env, scratch })).forAgent(agent, [folder]);
    const inside = sandbox.enclose([...command, ...optionsWithoutOwnSandbox(agent, env)], cwd, {
      ...env,
      ...withoutOwnSandbox({ ...agent, allow: ["all"] }, env),
    });
    return await runInForeground(inside.command, { cwd, env: inside.env, isApart: mayFakeInput(), onStart });
  } finally {
    await sandbox?.close();
    await removeFolder(scratch);
  }
}

async function sandboxOf(
  home: Home,
  { conversation, checkout }: Attachment,
  site: { env: Environment; scratch: string },
): Promise<Sandbox> {
  if (!checkout) return sandboxForFolder(home, site, conversation.cwd);
  const lender = await readLender({ cwd: checkout.repository, env: site.env }, checkout.base);
  return sandboxForCheckout(home, site, lender, checkout.path);
}

/** Whether a program can put input into the terminal that it controls, which the user's shell would then run. */
function mayFakeInput(): boolean {
  return process.platform !== "linux" || readIfPresent("/proc/sys/dev/tty/legacy_tiocsti")?.trim() !== "0";
}
