import type { KeeperContext } from "../keeper/keeper_context.ts";
import { commandRunner } from "./command_runner.ts";
import type { Runner } from "./runner.ts";

/** The runner for what the pool was started with. */
export function createRunner(context: KeeperContext): Promise<Runner> {
  return Promise.resolve(commandRunner(context));
}
