import type { KeeperContext } from "../context/keeper_context.ts";
import { commandRunner } from "./command_runner.ts";
import type { Runner } from "./runner.ts";

/** The runner for what the pool was started with. */
export async function createRunner(context: KeeperContext): Promise<Runner> {
  return context.launch.agent ? (await import("./agent_runner.ts")).agentRunner(context) : commandRunner(context);
}
