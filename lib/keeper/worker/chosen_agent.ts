import { StartError } from "../../platform/child.ts";
import { type AttemptEnd, choicesOf, type Job } from "../../protocol/launch.ts";
import { NAME_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import type { KeeperContext } from "../context/keeper_context.ts";

/** Runs an attempt as if the worker had been started with the agent and the model that its job names. */
export async function withChosenAgent(
  context: KeeperContext,
  { task, agent: chosen }: Job,
  run: (context: KeeperContext) => Promise<AttemptEnd>,
): Promise<AttemptEnd> {
  const { client, launch } = context;
  const agent = { ...launch.agent!, ...chosen && { name: chosen.name, model: chosen.model } };
  const onModel = (model: string): void =>
    void client.call("work-model", { task, model: excerpt(model, NAME_MAX) }).catch(() => {});
  try {
    return await run({ ...context, launch: { ...launch, agent }, onModel });
  } catch (error) {
    // An agent that refuses one task's model can still work the others, so the pool must not stop.
    const isTasksModel = agent.model !== choicesOf(launch.agent!).find(({ name }) => name === agent.name)?.model;
    if (!(error instanceof StartError && isTasksModel && error.message.includes(agent.model!))) throw error;
    return { outcome: "failed", text: error.message };
  }
}
