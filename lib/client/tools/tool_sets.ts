import { RoostError } from "../../protocol/errors.ts";
import { AGENT_TOOLS } from "./agent_tools.ts";
import { CONCIERGE_TOOLS } from "./concierge_tools.ts";
import { PLANNER_TOOLS } from "./planner_tools.ts";
import { REVIEWER_TOOLS } from "./reviewer_tools.ts";
import type { ToolSet } from "./tool.ts";

// A pool hands its workers their tasks, and counts each attempt, so they claim none by themselves.
const { task_claim: _claim, task_next: _next, ...WORKER_TOOLS } = AGENT_TOOLS;

/** A set only decides what a model is shown. What a session may do is decided by the daemon. */
const TOOL_SETS: Record<string, ToolSet> = {
  agent: AGENT_TOOLS,
  worker: WORKER_TOOLS,
  reviewer: REVIEWER_TOOLS,
  planner: PLANNER_TOOLS,
  concierge: CONCIERGE_TOOLS,
};

export function toolSetNamed(name = "agent"): ToolSet {
  if (Object.hasOwn(TOOL_SETS, name)) return TOOL_SETS[name]!;
  throw new RoostError(
    "bad_request",
    `No tool set is named "${name}". Use one of ${Object.keys(TOOL_SETS).join(", ")}`,
  );
}
