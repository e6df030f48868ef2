/** What follows `task take`, in the same way for the command line and the screens. */
import { requireProgram } from "../../client/agents/find_agent.ts";
import { type Agent, agentNamed } from "../../client/agents/presets.ts";
import { terminalCommand } from "../../client/agents/terminal_command.ts";
import type { Client } from "../../client/client.ts";
import { tryGit } from "../../git/run_git.ts";
import { readConfig } from "../../platform/config.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import type { Workplace } from "../../protocol/ops/takeover.ts";
import type { Task } from "../../protocol/shapes.ts";

/** Waits until the user can work on a task that they have taken, or look at one that is in review. */
export async function openTask(client: Client, { id, board }: Pick<Task, "id" | "board">): Promise<Workplace> {
  const env = currentEnvironment();
  const base = board === "" ? undefined : await branchOf(board);
  return await client.call("task.open", { id, base, cwd: process.cwd(), env, umask: process.umask() });
}

/** Undefined if HEAD is detached or has no commit yet. */
async function branchOf(repository: string): Promise<string | undefined> {
  const place = { cwd: repository, env: currentEnvironment() };
  const head = await tryGit(place, ["rev-parse", "--symbolic-full-name", "HEAD"]).catch(() => undefined);
  return head?.ok ? /^refs\/heads\/(.+)/.exec(head.stdout)?.[1] : undefined;
}

/**
 * The agent that has had the task's conversation. Ask before the task is taken, so that no attempt is stopped in vain.
 *
 * @throws {RoostError} If there is no conversation, it is open already, or its agent's terminal cannot be run.
 */
export async function agentToAttach(client: Client, id: number): Promise<Agent> {
  const { home } = client.options;
  const { conversation } = await client.call("task.attach", { id });
  const agent = agentNamed(conversation.agent, readConfig(home).agents);
  const [program] = terminalCommand(agent, conversation, home.conversationFolder(id));
  requireProgram(program!, agent.install, process.cwd(), { ...currentEnvironment(), ...agent.env });
  return agent;
}
