import type { Task } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { detailsText, pageText, taskText } from "./task_text.ts";
import { tool, TOOL_WAIT_MAX_MS, type ToolSet } from "./tool.ts";

const phaseOf = ({ task }: { task: Task }): string => `#${task.id} ${task.phase}`;

/** What an agent can do on the board and in the fleet. */
export const AGENT_TOOLS = {
  task_list: tool({
    op: "task.list",
    args: ["state", "label", "limit", "cursor"],
    defaults: { limit: 30, brief: true },
    show: pageText,
  }),
  task_show: tool({ op: "task.show", args: ["id"], show: detailsText }),
  task_add: tool({
    op: "task.add",
    args: ["title", "detail", "after", "priority", "labels", "touches"],
    show: phaseOf,
  }),
  task_claim: tool({ op: "task.claim", args: ["id"], show: ({ task }) => taskText(task) }),
  task_next: tool({
    op: "task.next",
    args: ["label", "waitMs"],
    show: ({ task }) => task ? taskText(task) : "No task is ready",
  }),
  task_done: tool({
    op: "task.done",
    args: ["id", "result", "message", "noChange"],
    show: ({ task }) => task.phase === "done" ? phaseOf({ task }) : `#${task.id} submitted for checking. End your turn`,
  }),
  task_fail: tool({ op: "task.fail", args: ["id", "reason"], show: phaseOf }),
  task_release: tool({ op: "task.release", args: ["id", "reason"], show: phaseOf }),
  task_note: tool({ op: "task.note", args: ["id", "text"], show: () => "Noted" }),
  send: tool({ op: "send", args: ["session", "text"], show: ({ message }) => `Message ${message.state}` }),
  peers: tool({
    op: "peers",
    args: [],
    show: ({ peers }) =>
      peers.map(({ name, state, task, summary, messages, you }) => {
        const facts = [state, task && `on #${task}`, you && "you", !you && !messages && "takes no messages"];
        return oneLine(`${name} (${facts.filter(Boolean).join(", ")}) ${you ? "" : summary ?? ""}`);
      }).join("\n"),
  }),
  ask: tool({
    op: "ask",
    description: "Ask the user a question",
    args: ["question", "choices", "waitMs"],
    defaults: { waitMs: TOOL_WAIT_MAX_MS },
    show: ({ question: { answer, answeredBy } }, { takesMessages }) =>
      answer !== null
        ? `${oneLine(answeredBy ?? "user")} answered: ${answer}`
        : takesMessages
        ? "No answer yet. It will arrive as a message: end your turn if you cannot go on without it"
        : "No answer yet. The question stays open: ask the same again to wait on",
  }),
} satisfies ToolSet;
