import { resolve } from "node:path";
import type { InboxItem } from "../../../protocol/shapes.ts";
import { counted, excerpt } from "../../../protocol/text.ts";
import type { Hub } from "../hub.ts";
import type { Action } from "./action.ts";

/** It reads config.json, whose schema is slow to load. */
const flow = (): Promise<typeof import("../../app/planning/plan_flow.ts")> => import("../../app/planning/plan_flow.ts");

const named = ({ id, subject }: InboxItem): string => `plan ${id} (${excerpt(subject, 50)})`;

export async function openPlanForm(hub: Hub): Promise<void> {
  const { client } = hub.live;
  const { defaultPlanner, planRequestFrom } = await flow();
  const { known, installed } = (await import("../../../client/agents/installed_agents.ts")).agentNames(
    client.options.home,
  );
  let intro = "An agent reads the repository and proposes tasks. None is worked until you approve.";
  const usual = await defaultPlanner(client, (text) => intro = text);
  hub.openForm({
    title: "Plan a goal",
    intro,
    verb: "plan",
    fields: [
      { name: "goal", label: "Goal", isLong: true },
      { name: "file", label: "Or a file", hint: "such as a spec" },
      { name: "agent", label: "Planner", choices: [...new Set([usual.name ?? [], installed, known].flat())] },
      { name: "model", label: "Model", hint: usual.model ? `${usual.model} for ${usual.name}` : "the agent's default" },
    ],
    async submit({ goal, file, agent, model }) {
      const remarks: string[] = [];
      // The path is resolved here, since `-` would otherwise mean stdin, which is the hub's keyboard.
      const source = file ? { goal: goal || undefined, file: resolve(file) } : { goal };
      const wish = { ...source, agent, model: model || (agent === usual.name ? usual.model : undefined) };
      const { plan } = await hub.change(
        "plan-start",
        await planRequestFrom(client, wish, (text) => remarks.push(text)),
      );
      await hub.showSession(plan.session);
      return [`Plan ${plan.id} is being written, and will come to the inbox`, ...remarks].join(". ");
    },
  });
}

export const PLAN_ACTIONS: Action<InboxItem>[] = [
  {
    key: "y",
    label: "approve",
    help: "Approve all its tasks, as they are shown",
    run(item, hub) {
      // The version is read now, so that a plan which changes while the user decides is refused.
      const version = hub.detail.versionShownOf(item.id);
      if (version === undefined) return hub.say("The plan is still loading", "bad");
      hub.confirm(`Approve ${named(item)}?`, "approve", async () => {
        const { plan } = await hub.change("plan-approve", { plan: item.id, version });
        return `Plan ${plan.id} is approved, with ${counted(plan.tasks.length, "task")}`;
      });
    },
  },
  {
    key: "e",
    label: "edit",
    help: "Edit it as Markdown, in $VISUAL or $EDITOR",
    async run({ id }, hub) {
      const { client } = hub.live;
      const { plan } = await client.call("plan", { plan: id });
      const edited = await (await flow()).editPlan(
        client,
        plan,
        (command) => hub.lendTerminal(command, process.cwd(), []),
      );
      return `Plan ${id} is ${edited.version === plan.version ? "unchanged" : "saved"}`;
    },
  },
  {
    key: "b",
    label: "change",
    help: "Ask the planner for changes",
    run: (item, hub) =>
      hub.openForm({
        title: `Change ${named(item)}`,
        verb: "ask",
        fields: [{ name: "text", label: "Changes", isLong: true }],
        async submit({ text }) {
          await hub.change("plan-change", (await flow()).changeRequest(item.id, text));
          return `The planner is told, and plan ${item.id} will come back to the inbox`;
        },
      }),
  },
  {
    key: "x",
    label: "drop",
    help: "Drop its proposed tasks, and stop its planner",
    run: (item, hub) =>
      hub.confirm(
        `Drop ${named(item)}?`,
        "drop",
        () => hub.change("plan-drop", { plan: item.id }).then(() => `Plan ${item.id} is dropped`),
      ),
  },
  {
    key: "o",
    label: "session",
    help: "Go to its planner",
    isMinor: true,
    run: ({ session }, hub) => hub.showSession(session!),
  },
];
