import { ASK_ELSEWHERE, plannerPrompt } from "../../client/agents/planner_prompt.ts";
import { noCostMessage } from "../../client/agents/presets.ts";
import { copyWorkingTree } from "../../git/copy_working_tree.ts";
import { readLender } from "../../git/lender.ts";
import { withoutRepositoryVariables } from "../../git/run_git.ts";
import { removeFolder } from "../../platform/files.ts";
import type { PlannerOptions } from "../../protocol/planning.ts";
import type { Conversation } from "../agents/conversation.ts";
import { runAgent } from "../agents/run_agent.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import { sandboxForReading } from "../sandbox/sandbox.ts";

interface Allowance {
  budgetUsd: number;
  watch(conversation: Conversation): void;
}

/** Runs a planner until it is stopped or, if its plan has a budget, has spent that. */
export async function runPlanner(context: KeeperContext, { file, purse }: PlannerOptions): Promise<RunEnd> {
  if (!purse?.budgetUsd) return await plan(context, file);
  const budgetUsd = purse.budgetUsd - purse.costUsd;
  const spent: RunEnd = { state: "stopped", exitCode: null, reason: `its budget of ${purse.budgetUsd} USD is spent` };
  if (budgetUsd <= 0) return spent;
  const broke = new AbortController();
  const watch = ({ agent, costUsd, tokens, isBusy }: Conversation): void => {
    if (costUsd >= budgetUsd) broke.abort(spent);
    else if (!isBusy && tokens > 0 && costUsd === 0) broke.abort({ ...spent, reason: noCostMessage(agent.name) });
  };
  const stopping = AbortSignal.any([context.stopping, broke.signal]);
  const end = await plan({ ...context, stopping }, file, { budgetUsd, watch });
  return broke.signal.reason ?? end;
}

/** Runs the agent in a sandbox that shows the repository read-only, or else in a copy that is thrown away. */
async function plan(context: KeeperContext, file: string | undefined, allowance?: Allowance): Promise<RunEnd> {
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
      ...allowance,
      cwd,
      toolSet: "planner",
      ask: ({ kind }) => Promise.resolve(kind === "permission" ? "no" : ASK_ELSEWHERE),
    });
  } finally {
    await Promise.all([sandbox?.close(), removeFolder(copy)]);
  }
}
