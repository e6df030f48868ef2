import { RoostError } from "../../../protocol/errors.ts";
import type { ProposedPlan } from "../../../protocol/planning.ts";
import { excerpt } from "../../../protocol/text.ts";
import { planCommands, planHeadline, planOutcome } from "../../plans/proposal_text.ts";
import { amount, parseText, toggle, usageError, word } from "../../text/flags.ts";
import { isNear } from "../../text/is_near.ts";
import { renderTable } from "../../text/table.ts";
import { age } from "../../text/text.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

/** They load the schemas and the plan readers, which help and completions do not need. */
const flow = (): Promise<typeof import("../../app/planning/plan_flow.ts")> => import("../../app/planning/plan_flow.ts");
const following = (): Promise<typeof import("../follow_plan.ts")> => import("../follow_plan.ts");

const detach = toggle("Return at once; the plan comes to the inbox");

async function planId({ client, board }: Context<unknown>, typed: string | undefined): Promise<number> {
  if (typed === undefined) return (await flow()).onlyOpenPlan(client, board);
  if (!/^[1-9]\d{0,14}$/.test(typed)) {
    throw usageError(`"${excerpt(typed, 40)}" is no plan's number. \`roost plan list\` has them`);
  }
  return Number(typed);
}

async function namedPlan(context: Context<unknown>): Promise<ProposedPlan> {
  return (await context.client.call("plan", { plan: await planId(context, context.args[0]) })).plan;
}

async function follow(context: Context<{ detach?: boolean }>, plan: ProposedPlan): Promise<number | void> {
  if (!context.flags.detach) return (await following()).followPlan(context, plan);
  await context.print(plan, () => `${planHeadline(plan)}\n${planCommands(plan)}`);
}

/** A slip of the finger must not start an agent, which costs money. */
function refuseMistypedCommand(goal: string): void {
  const meant = commands.find(({ name }) => name !== "plan" && isNear(goal.toLowerCase(), name.slice("plan ".length)));
  if (meant) throw new RoostError("bad_request", `Did you mean \`roost ${meant.name}\`? If that is the goal, say more`);
}

export const commands: Command[] = [
  command({
    name: "plan",
    summary: "Have an agent break a goal into tasks, for you to approve",
    positionals: "[GOAL]",
    flags: {
      file: word("FILE", "Read the goal from this file, such as a spec"),
      agent: word("NAME", "The planner; the default is roost.toml's agent, else the first that is installed"),
      model: word("MODEL", "The agent's model"),
      budget: amount("USD", "Stop the planner when it has spent this much"),
      "no-sandbox": toggle("Run the planner with all your rights, in a copy of the repository"),
      detach,
    },
    details:
      "The planner reads the repository and cannot change it. It may ask one round of questions. No worker takes " +
      "its tasks until you approve them. On a terminal you are asked what to do, and elsewhere the commands are named: " +
      "`roost plan list`, `show`, `resume`, `edit`, `change`, `approve` and `drop`.",
    example: 'roost plan "Let users export their notes as CSV"\nroost plan --file docs/export.md --agent codex',
    async run(context) {
      const { client, flags: { file, agent, model, budget: budgetUsd }, args: [typed] } = context;
      if (typed !== undefined && !/\s/.test(typed)) refuseMistypedCommand(typed);
      const wish = {
        goal: typed && parseText(typed),
        file,
        agent,
        model,
        budgetUsd,
        isUnconfined: context.flags["no-sandbox"],
      };
      const request = await (await flow()).planRequestFrom(client, wish, (text) => context.remark(text));
      return follow(context, (await client.call("plan-start", request)).plan);
    },
  }),
  command({
    name: "plan list",
    summary: "List the plans that are not yet approved or dropped",
    example: "roost plan list",
    async run(context) {
      const { plans } = await context.client.call("plans", { board: context.board });
      await context.print(
        plans,
        () =>
          plans.length === 0 ? 'No plan is open. `roost plan "GOAL"` starts one' : renderTable(plans, [
            { title: "PLAN", text: ({ id }) => String(id) },
            { title: "STATE", text: ({ state }) => state },
            { title: "SESSION", text: ({ session }) => session },
            { title: "SINCE", text: ({ updatedAt }) => age(updatedAt) },
            { title: "GOAL", text: ({ title }) => title, flexible: true },
          ]),
      );
    },
  }),
  command({
    name: "plan show",
    summary: "Show a plan's tasks and its graph",
    positionals: "[PLAN]",
    flags: { markdown: toggle("Print it as `roost plan edit --file` reads it") },
    details: "PLAN may be left out, here and in the other commands, while the repository has one open plan.",
    example: "roost plan show 1",
    async run(context) {
      const plan = await namedPlan(context);
      if (!context.flags.markdown) return (await following()).printPlan(context, plan);
      const { planMarkdown } = await import("../../app/planning/plan_markdown.ts");
      await context.print(plan, () => planMarkdown(plan).trimEnd());
    },
  }),
  command({
    name: "plan resume",
    summary: "Wait for a plan, and go on as `roost plan` does",
    positionals: "[PLAN]",
    example: "roost plan resume",
    run: async (context) => (await following()).followPlan(context, await namedPlan(context)),
  }),
  command({
    name: "plan edit",
    summary: "Edit a plan as Markdown, in $VISUAL or $EDITOR",
    positionals: "[PLAN]",
    flags: { file: word("FILE", "Take the edited plan from this file, or from stdin for -") },
    example: "roost plan edit 1",
    async run(context) {
      const [plan, { file }] = [await namedPlan(context), context.flags];
      const [{ savePlan, readText }, { editHere, printPlan }] = [await flow(), await following()];
      const edited = file === undefined ? editHere(context, plan) : savePlan(context.client, plan, readText(file));
      await printPlan(context, await edited);
    },
  }),
  command({
    name: "plan change",
    summary: "Ask the planner for changes, or answer its questions",
    positionals: "[PLAN] TEXT",
    flags: { budget: amount("USD", "The most that its planner may spend, counting what it has spent"), detach },
    details: "It goes on in the same conversation, and keeps your edits. A TEXT of - is read from stdin.",
    example: 'roost plan change 1 "Split the API task, and leave the docs out"',
    async run(context) {
      const { client, args } = context;
      if (args.length === 1 && /^\d+$/.test(args[0])) {
        throw usageError("TEXT is missing. Usage: roost plan change [PLAN] TEXT");
      }
      const id = await planId(context, args.at(-2));
      const request = (await flow()).changeRequest(id, parseText(args.at(-1)!));
      return follow(context, (await client.call("plan-change", { ...request, budgetUsd: context.flags.budget })).plan);
    },
  }),
  command({
    name: "plan approve",
    summary: "Let workers take a plan's tasks",
    positionals: "[PLAN]",
    details: "`roost task approve ID…` approves only some of them.",
    example: "roost plan approve 1",
    async run(context) {
      const { plan } = await context.client.call("plan-approve", { plan: await planId(context, context.args[0]) });
      await context.print(plan, () => planOutcome(plan));
    },
  }),
  command({
    name: "plan drop",
    summary: "Drop a plan's proposed tasks, and stop its planner",
    positionals: "[PLAN]",
    example: "roost plan drop 1",
    async run(context) {
      const { plan } = await context.client.call("plan-drop", { plan: await planId(context, context.args[0]) });
      const rest = `The rest of plan ${plan.id} is dropped. The tasks that you approved stay`;
      await context.print(plan, () => plan.state === "dropped" ? planOutcome(plan) : rest);
    },
  }),
];
