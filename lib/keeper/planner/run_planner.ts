import { ASK_ELSEWHERE, plannerPrompt } from "../../client/agents/planner_prompt.ts";
import { copyWorkingTree } from "../../git/copy_working_tree.ts";
import { readLender } from "../../git/lender.ts";
import { withoutRepositoryVariables } from "../../git/run_git.ts";
import { removeFolder } from "../../platform/files.ts";
import type { PlannerOptions } from "../../protocol/planning.ts";
import { runAgent } from "../agents/run_agent.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import { sandboxForReading } from "../sandbox/sandbox.ts";

/** Runs an agent as a planner: in a sandbox that shows the repository read-only, or else in a copy that is thrown away. */
export async function runPlanner(context: KeeperContext, { file }: PlannerOptions): Promise<RunEnd> {
  const { home, session, launch, stopping } = context;
  const [env, scratch] = [withoutRepositoryVariables(context.env), home.sessionFolder(session)];
  const place = { cwd: launch.cwd, env, signal: stopping };
  const lender = await readLender(place, "HEAD");
  const sandbox = launch.sandbox === "on" ? sandboxForReading(home, { env, scratch }, lender) : undefined;
  // The path is the same in every run, since agents find a conversation again by its folder.
  const copy = `${scratch}/copy`;
  const cwd = sandbox ? launch.cwd : copy;
  const options = { allow: ["read", "search", ...sandbox ? ["execute"] : []] };
  const agent = { ...launch.agent!, prompt: plannerPrompt(launch.agent!.prompt!, file), options };
  try {
    await removeFolder(copy);
    if (!sandbox) await copyWorkingTree(lender, place, copy);
    return await runAgent({ ...context, env: { ...env, PWD: cwd }, launch: { ...launch, agent } }, sandbox, {
      cwd,
      toolSet: "planner",
      ask: ({ kind }) => Promise.resolve(kind === "permission" ? "no" : ASK_ELSEWHERE),
    });
  } finally {
    await Promise.all([sandbox?.close(), removeFolder(copy)]);
  }
}
