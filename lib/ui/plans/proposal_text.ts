/** A planner's plan, for a terminal. */
import { changeCommand, type PlanningState, type ProposedPlan } from "../../protocol/planning.ts";
import { counted, oneLine } from "../../protocol/text.ts";
import { bold, dim, yellow } from "../text/style.ts";
import { indented } from "../text/text.ts";
import { treeLines } from "./graph_text.ts";

const STANDINGS: Record<PlanningState, string> = {
  planning: "is being written",
  asking: "waits for your answer",
  proposed: "awaits your approval",
  stalled: "has no tasks",
  approved: "is approved",
  dropped: "is dropped",
};

export function planHeadline({ id, state, title }: ProposedPlan): string {
  return `Plan ${id} ${STANDINGS[state]}: ${oneLine(title)}`;
}

function taskBlock({ id, title, detail, accept, touches }: ProposedPlan["tasks"][number]): string {
  return [
    `${dim(`#${id}`)} ${bold(oneLine(title))}`,
    detail && indented(detail),
    ...accept.map((criterion) => `  ${dim("accept:")} ${oneLine(criterion)}`),
    touches.length > 0 && `  ${dim("touches:")} ${oneLine(touches.join(", "))}`,
  ].filter(Boolean).join("\n");
}

/** The tasks are drawn as they will stand once they are approved. */
async function graphOf({ tasks, state }: ProposedPlan): Promise<string> {
  const lines = await treeLines(tasks.map(({ id, title, phase, afterIds: after }) => (
    { id, title, after, holder: null, phase: state === "approved" || after.length > 0 ? phase : "ready" }
  )));
  const key = `${counted(tasks.length, "task")}, each above those that it waits on`;
  return [...lines.slice(0, -2), dim(key)].join("\n");
}

/**
 * All of the plan. What the user is to decide on stands at the end of a terminal's output, and at the top of a pane.
 *
 * @param graphAt Whether the graph comes before the tasks' details or after them.
 */
export async function planText(plan: ProposedPlan, graphAt: "top" | "end"): Promise<string> {
  const { summary, tasks, question, remark, session } = plan;
  const graph = tasks.length > 0 && await graphOf(plan);
  const details = tasks.map(taskBlock);
  const news = [
    question && `${yellow("The planner asks:")}\n${indented(question.text)}`,
    remark !== null &&
    `${yellow(`The planner proposed nothing${graph ? " new" : ""}:`)} ${oneLine(remark)}\n` +
      dim(`\`roost logs ${session}\` shows all that it said`),
  ];
  const opening = [bold(planHeadline(plan)), summary && indented(summary, "")];
  const parts = graphAt === "top" ? [opening, news, graph, details] : [opening, details, graph, news];
  return parts.flat().filter(Boolean).join("\n\n");
}

/** The commands that take the plan further. */
export function planCommands(plan: ProposedPlan): string {
  const [{ id, state }, change] = [plan, changeCommand(plan)];
  const drop = [`drop ${id}`, "gives it up"];
  const steps = {
    planning: [[`resume ${id}`, "waits for it"], drop],
    asking: [[change, "answers"], drop],
    proposed: [
      [`approve ${id}`, "lets workers take its tasks"],
      [`edit ${id}`, "opens it in your editor"],
      [change, "asks the planner for changes"],
      drop,
    ],
    stalled: [[change, "tells the planner to go on"], drop],
    approved: [],
    dropped: [],
  }[state];
  const width = Math.max(...steps.map(([words]) => words!.length));
  return steps.map(([words, effect]) => `  roost plan ${words!.padEnd(width)}  ${dim(effect!)}`).join("\n");
}

/** What to say once the user has decided. */
export function planOutcome(plan: ProposedPlan): string {
  const advice = plan.state === "approved"
    ? `\n\`roost work\` starts on its ${counted(plan.tasks.length, "task")}`
    : "";
  return planHeadline(plan) + advice;
}
