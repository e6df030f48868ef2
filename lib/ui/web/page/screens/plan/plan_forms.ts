import type { ProposedPlan } from "../../../../../protocol/planning.ts";
import { link, model } from "../../model/model.ts";
import { go, to } from "../../model/route.ts";
import { openForm } from "../../parts/dialog.tsx";

export async function openPlanForm(): Promise<void> {
  const { board } = model;
  const { agents, usualModel, remark } = await link.flow("plan-form", { board });
  openForm({
    title: "Plan a goal",
    intro: remark ?? "An agent reads the repository and proposes tasks. None is worked until you approve.",
    verb: "Plan",
    fields: [
      { name: "goal", label: "Goal", rows: 4, isRequired: true },
      { name: "agent", label: "Planner", choices: agents, isShort: true },
      {
        name: "model",
        label: "Model",
        hint: usualModel ? `Empty for ${usualModel}, with ${agents[0]}` : "Empty for the agent's default",
        isShort: true,
      },
    ],
    async submit({ goal, agent, model }) {
      const wish = { goal, agent, model: model || (agent === agents[0] ? usualModel : undefined) };
      const { id, remarks } = await link.flow("start-plan", { board, wish });
      go(to(`plan/${id}`));
      return remarks.join(". ") || undefined;
    },
  });
}

export async function openPlanEditor(plan: ProposedPlan): Promise<void> {
  const markdown = await link.flow("plan-text", { plan });
  openForm({
    title: "Edit the plan",
    intro:
      "Each `## ` heading is a task. Under it, `after` lists the ids that it waits on, and each `accept` is one criterion.",
    verb: "Save",
    // The header is for an editor that has nothing else to say which plan this is.
    fields: [{
      name: "text",
      label: "The plan as Markdown",
      value: markdown.slice(markdown.indexOf("-->") + 3).trimStart(),
      rows: 12,
      isCode: true,
    }],
    submit: ({ text }) => link.flow("save-plan", { plan, text }).then(() => "The plan is saved"),
  });
}

export function askToDrop({ id }: ProposedPlan): void {
  openForm({
    title: "Drop this plan?",
    intro: "Its proposed tasks are dropped, and its planner stops.",
    verb: "Drop",
    look: "danger",
    submit: () => link.call("plan-drop", { plan: id }).then(() => `Plan ${id} is dropped`),
  });
}
