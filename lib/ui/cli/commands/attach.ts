import { StartError } from "../../../platform/child.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { plainText } from "../../../protocol/text.ts";
import { agentToAttach, openTask } from "../../app/takeover.ts";
import { callVerb, nextSteps } from "../../app/task_verbs.ts";
import { parseId, usageError } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";

export const commands: Command[] = [
  command({
    name: "task attach",
    summary: "Take a task over, and go on with its agent's conversation in the agent's own terminal",
    positionals: "ID",
    details: "The task is still yours when you quit the agent. Then submit it, or release it to the workers, whose " +
      "agent knows what you said. An agent that worked in a sandbox stays in one.",
    example: "roost task attach 7",
    async run(context) {
      const { client, home, programs } = context;
      const id = parseId(context.args[0]);
      const agent = await agentToAttach(client, id);
      if (!process.stdin.isTTY || !process.stdout.isTTY) {
        throw usageError(`\`roost task attach\` needs a terminal. \`roost task take ${id}\` needs none`);
      }
      const { task } = await callVerb(client, "take", { id });
      const { news } = await openTask(client, task);
      for (const paragraph of news) context.remark(plainText(paragraph));
      const attachment = await client.call("task.attach", { id, pids: [process.pid] });
      // The agent may outlive this process, if that is killed.
      const onStart = (pid: number): void =>
        void client.call("task.attach", { id, pids: [process.pid, pid] }).catch(() => {});
      const status = await programs.agentTerminal(home, agent, id, attachment, onStart).catch((error) => {
        throw error instanceof StartError ? new RoostError("unsupported", `${error.message}\n${nextSteps(id)}`) : error;
      });
      // A confined agent may have written git's settings again.
      if (attachment.conversation.isConfined) await openTask(client, task);
      context.remark(`Task ${id} is still yours. ${nextSteps(id)}`);
      return status;
    },
  }),
];
