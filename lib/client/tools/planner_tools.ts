import { counted } from "../../protocol/text.ts";
import { AGENT_TOOLS } from "./agent_tools.ts";
import { tool, type ToolSet } from "./tool.ts";

export const PLANNER_TOOLS: ToolSet = {
  task_list: AGENT_TOOLS.task_list,
  task_show: AGENT_TOOLS.task_show,
  plan_ask: tool({
    op: "planner-ask",
    args: ["questions"],
    show: () => "Asked. End your turn: the answer comes as a message",
  }),
  plan_show: tool({ op: "planner-read", args: [], show: (draft) => JSON.stringify(draft) }),
  plan_propose: tool({
    op: "planner-propose",
    args: ["summary", "tasks"],
    show: ({ proposed }) => `The user now sees ${counted(proposed, "task")}. End your turn`,
  }),
};
