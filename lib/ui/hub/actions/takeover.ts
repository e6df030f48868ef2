/** The keys that lend the terminal to a program in a task's checkout. */
import { selfCommand } from "../../../platform/self.ts";
import type { Workplace } from "../../../protocol/ops/takeover.ts";
import { excerpt } from "../../../protocol/text.ts";
import { agentToAttach, openTask } from "../../app/takeover.ts";
import type { Hub } from "../hub.ts";
import type { Action } from "./action.ts";
import type { TaskRef } from "./tasks.ts";

type Visit = (workplace: Workplace) => Promise<string>;

const isUnfinished = ({ phase }: TaskRef): boolean => phase !== "done" && phase !== "dropped";

/** Takes the task, after asking if it is not the user's yet. */
function takeAndVisit({ id, title, isTaken }: TaskRef, hub: Hub, what: string, visit: Visit): unknown {
  const run = async (): Promise<string> => {
    const { task } = await hub.change("task.take", { id });
    hub.say(`Opening task ${id}…`, "plain");
    return await visit(await openTask(hub.live.client, task));
  };
  return isTaken ? run() : hub.confirm(`Take #${id} ${excerpt(title, 50)} over, and open ${what}?`, "take over", run);
}

/** Work in review is only looked at, and keeps its place. Anywhere else a worker could come, so the task is taken. */
function inCheckout(what: string, command: () => string[]): Action<TaskRef>["run"] {
  return async (ref, hub) => {
    const { client } = hub.live;
    const visit: Visit = async ({ task: { id, taken }, path, news }) => {
      const status = await hub.lendTerminal(command(), path, news);
      // A shell says this of a program that it cannot find, and otherwise passes on the status of its last command.
      if (status === 127 && what === "the editor") throw new Error("The editor was not found. Set VISUAL or EDITOR");
      return taken ? stillYours(id) : `Task ${id} is still in review. What you have committed is part of its change`;
    };
    const details = ref.phase === "review" ? await client.call("task.show", { id: ref.id }) : undefined;
    return details?.checkout ? visit(await openTask(client, details.task)) : takeAndVisit(ref, hub, what, visit);
  };
}

const stillYours = (id: number): string => `Task ${id} is still yours: H submits it, and u releases it`;

export const TAKEOVER_ACTIONS: Action<TaskRef>[] = [
  {
    key: "A",
    label: "attach",
    help: "Take it over, and go on with its agent's conversation in the agent's own terminal",
    isMinor: true,
    applies: (task) => isUnfinished(task) && task.wasAttempted,
    async run(ref, hub) {
      const { name } = await agentToAttach(hub.live.client, ref.id);
      return takeAndVisit(ref, hub, name, async () => {
        const status = await hub.lendTerminal(selfCommand("task", "attach", String(ref.id)), process.cwd(), []);
        if (status === 0) return stillYours(ref.id);
        throw new Error(`${name} ended with exit code ${status}. ${stillYours(ref.id)}`);
      });
    },
  },
  {
    key: "!",
    label: "shell",
    help: "Open a shell in its checkout. Unless it is in review, this takes it over",
    isMinor: true,
    applies: isUnfinished,
    run: inCheckout("a shell", () => [process.env.SHELL || "sh"]),
  },
  {
    key: "E",
    label: "editor",
    help: "Open $VISUAL or $EDITOR on its checkout, likewise",
    isMinor: true,
    applies: isUnfinished,
    // As for git, the variable holds a shell line, such as `code --wait`.
    run: inCheckout("the editor", () => ["sh", "-c", `${process.env.VISUAL || process.env.EDITOR || "vi"} .`]),
  },
];
