import { protectedAmong } from "../../git/protected_paths.ts";
import { namesOf } from "../../git/raw_path.ts";
import type { GitPlace } from "../../git/run_git.ts";
import { diffTrees } from "../../git/trees.ts";
import type { Change } from "../../protocol/gate.ts";
import { type Opinion, undecided } from "./opinion.ts";

/** Where agents find a project's plugins, hooks and tool servers. Some agents read the files of others. */
const AGENT_SETTINGS = [".pi", ".claude", ".codex", ".gemini", ".opencode", "opencode.json*", ".mcp.json"];

/** Keeps an agent from judging a change that could run code inside it, and so approve itself. */
export async function recusalOfAgent(repository: GitPlace, { fork, tip }: Change): Promise<Opinion | undefined> {
  const paths = await protectedAmong(await diffTrees(repository, fork, tip), AGENT_SETTINGS);
  if (paths.length > 0) return undecided(`the change could steer it through an agent's settings: ${namesOf(paths)}`);
}
