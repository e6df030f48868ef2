import type { Session, Task } from "../../protocol/shapes.ts";
import { oneLine, quoted } from "../../protocol/text.ts";
import { AGENT_TOOLS } from "./agent_tools.ts";
import { pageText } from "./task_text.ts";
import { tool, type ToolSet } from "./tool.ts";

const { task_show, task_note, send } = AGENT_TOOLS;

const PROPOSED = 'The policy is "act off", so this is proposed to the user, and the task is as it was';

function phaseText({ task: { id, phase, hold } }: { task: Task }): string {
  return oneLine(`#${id} ${phase}${hold ? `: it waits on ${hold}` : ""}`);
}

function sessionIs(fate: string): (result: { session: Session }) => string {
  return ({ session }) => oneLine(`${session.name} is being ${fate}`);
}

/** All that the concierge's model can do. It has no shell and no files, and it claims no task. */
export const CONCIERGE_TOOLS = {
  tell: tool({ op: "concierge-tell", args: ["text"], show: () => "It is in the inbox" }),
  suggest: tool({ op: "concierge-suggest", args: ["question", "text"], show: () => "Suggested" }),
  answer: tool({
    op: "concierge-answer",
    args: ["question", "text"],
    show: ({ question }) => oneLine(`Answered: ${question.answer}`),
  }),
  transcript: tool({
    op: "concierge-read",
    args: ["session"],
    show: ({ text }) => text.trim() ? quoted(text) : "It has written nothing",
  }),
  send,
  stop: tool({ op: "concierge-stop", args: ["session"], show: sessionIs("stopped") }),
  restart: tool({ op: "concierge-restart", args: ["session"], show: sessionIs("restarted") }),
  task_list: tool({
    op: "task.list",
    args: ["state", "label", "cursor", "board"],
    defaults: { limit: 30, brief: true },
    show: pageText,
  }),
  task_show,
  task_add: tool({
    op: "task.add",
    args: ["title", "detail", "after", "priority", "labels", "board"],
    show: phaseText,
  }),
  task_note,
  task_assign: tool({ op: "task.assign", args: ["id", "session"], show: ({ task }) => `#${task.id} is offered` }),
  task_release: tool({
    op: "task.release",
    args: ["id", "reason"],
    show: ({ task, proposed }) => proposed ? PROPOSED : `#${task.id} is released`,
  }),
  task_drop: tool({
    op: "task.drop",
    args: ["id", "reason"],
    show: (result) => result.proposed ? PROPOSED : phaseText(result),
  }),
  order_add: tool({
    op: "concierge-order",
    description: "Keep a standing order of your own; with `when` it wakes you",
    args: ["text", "when"],
    defaults: { action: "add" },
    show: ({ order }) => `Kept as order ${order!.id}`,
  }),
  order_rm: tool({
    op: "concierge-order",
    description: "Remove a standing order of your own",
    args: ["id"],
    defaults: { action: "rm" },
    show: () => "Removed",
  }),
} satisfies ToolSet;
