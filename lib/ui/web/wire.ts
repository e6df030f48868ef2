/** What the page and `roost web` say to each other over their WebSocket, one JSON value in each message. */
import type { ErrorCode } from "../../protocol/errors.ts";
import type { OpName } from "../../protocol/ops/mod.ts";
import type { ProposedPlan } from "../../protocol/planning.ts";
import type { Pool, Task } from "../../protocol/shapes.ts";
import type { VerbName } from "../../protocol/task_verbs.ts";
import type { News } from "../app/live/news.ts";
import type { FlagField, PoolFormValues } from "../app/pool_fields.ts";

/** The subprotocol. The page offers its secret as a second one, since a browser can set no other header there. */
export const SUBPROTOCOL = "roost";
export const SOCKET_PATH = "/api/socket";
/** Tells a page why its socket was refused, which a browser keeps to itself. */
export const CHECK_PATH = "/api/check";

/** The daemon's ops that the page may call as they are. */
export const PAGE_OPS = [
  "overview",
  "boards",
  "inbox",
  "reply",
  "dismiss",
  "send",
  "log",
  "timeline",
  "costs",
  "merge-queue",
  "concierge-status",
  "ps",
  "session",
  "stop",
  "rm",
  "pools",
  "pool-pause",
  "pool-stop",
  "task.add",
  "task.edit",
  "task.list",
  "task.show",
  "task.diff",
  "task.merge",
  "task.back",
  "task.take",
  "task.submit",
  "task.approve",
  "task.reopen",
  "task.release",
  "task.drop",
  "task.note",
  "plans",
  "plan",
  "plan-approve",
  "plan-drop",
] as const satisfies OpName[];

export interface PoolForm {
  choices: string[];
  model: string;
  result: PoolFormValues["result"];
  fields: Record<FlagField, string>;
  hasProject: boolean;
  remark: string | null;
  /** Set while the project file awaits the user's trust. */
  distrust: { reason: string; lines: string[]; text: string } | null;
}

export type PoolChanges = { pool: Pool; workers?: string; budget?: string };

/** What `roost web` does for the page, since it takes the user's environment or files. */
export interface Flows {
  /** Waits for what a verb has set going, and tells how it ended. */
  "verb-end"(args: { name: VerbName; task: Task }): { sentence: string; output?: string; news?: string[] };
  "pool-form"(args: { board: string }): PoolForm;
  /** Trusts the project file if it still has the text that was shown. */
  "trust"(args: { board: string; text: string }): object;
  "start-pool"(args: { board: string; values: PoolFormValues }): { id: number; remarks: string[] };
  "set-pool"(args: PoolChanges): { pool: Pool };
  "resume-pool"(args: PoolChanges): { pool: Pool };
  /** The usual planner is the first of the agents. */
  "plan-form"(args: { board: string }): { agents: string[]; usualModel?: string; remark?: string };
  "start-plan"(
    args: { board: string; wish: { goal: string; agent: string; model?: string } },
  ): { id: number; remarks: string[] };
  "change-plan"(args: { plan: number; text: string }): object;
  "plan-text"(args: { plan: ProposedPlan }): string;
  /** Makes the Markdown the plan, if that is still at the version that was shown. */
  "save-plan"(args: { plan: ProposedPlan; text: string }): object;
  "respawn"(args: { session: string }): object;
}

export type FlowArgs<Name extends keyof Flows> = Parameters<Flows[Name]>[0];

export interface PageRequest {
  id: number;
  name: string;
  args: object;
  /** The same whenever the request is sent again, so that the daemon makes the change once. */
  key: string;
}

export type ServerMessage =
  | { id: number; result: unknown }
  | { id: number; code: ErrorCode; error: string }
  | { event: "welcome"; token: string; board: string }
  /** What has changed. Null stands for too much to tell. An empty list only shows that the link is alive. */
  | { event: "news"; entries: News[] | null }
  | { event: "daemon"; isUp: boolean };

export const HEARTBEAT_MS = 15_000;
