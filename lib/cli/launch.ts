import process from "node:process";
import { currentEnvironment } from "../platform/environment.ts";
import type { Launch } from "../protocol/launch.ts";
import type { FlagValues } from "./command.ts";
import type { Context } from "./context.ts";
import { usageError, word } from "./flags.ts";

/** The flags of every command that starts sessions. */
export const LAUNCH_FLAGS = {
  agent: word("NAME", "Run this coding agent instead of a command"),
  model: word("MODEL", "The agent's model"),
};

/**
 * What the user asked to run, here and with this environment.
 *
 * @param prompt The positional that goes with `--agent`, for commands that have one.
 */
// deno-lint-ignore require-await
export async function launchFrom(context: Context<FlagValues<typeof LAUNCH_FLAGS>>, prompt?: string): Promise<Launch> {
  const { flags: { agent: name, model }, commandLine } = context;
  const place = { cwd: process.cwd(), env: currentEnvironment() };
  if (name !== undefined) {
    if (commandLine.length > 0) throw usageError("Give either --agent or a command after --, not both");
    return { ...place, agent: { name, model, prompt } };
  }
  if (commandLine.length === 0 || prompt !== undefined) {
    throw usageError("Say what to run: a command after --, or an agent with --agent NAME");
  }
  if (model !== undefined) throw usageError("--model goes with --agent");
  return { ...place, command: commandLine };
}
