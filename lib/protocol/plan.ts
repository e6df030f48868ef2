/** What a plan file becomes on its way to the board, whatever its format. */
import { hash } from "node:crypto";
import { type ErrorCode, RoostError } from "./errors.ts";
import type { TaskState, TaskTerms } from "./shapes.ts";

export const PLAN_FORMATS = [
  "markdown",
  "spec-kit",
  "kiro",
  "openspec",
  "headings",
  "backlog",
  "taskmaster",
  "ralph",
  "github",
  "beads",
  "roost",
] as const;
export type PlanFormat = typeof PLAN_FORMATS[number];

/** A file cannot hand out claims, so these are the only states that it can give. */
export const PLAN_STATES = ["open", "done", "failed", "dropped"] as const;
export type PlanState = typeof PLAN_STATES[number];

/** Prerequisites in one plan, all tasks together. */
export const PLAN_LINKS_MAX = 1_000_000;
/** Tasks in one plan. */
export const PLAN_ITEMS_MAX = 120_000;
/** Notes and steps of one plan that are looked for among the tasks that 0.1.0 imported. */
export const PLAN_ASIDES_MAX = 20_000;
/** Bytes in one plan file. The export of a board of 100,000 tasks takes about half of it. */
export const PLAN_BYTES_MAX = 64 * 1024 * 1024;

/** One task of a plan. A field that is left out takes its default, or stays as it is on the board. */
export interface PlanItem extends TaskTerms {
  line: number;
  /** What the item is recognised by when its plan is imported again. */
  name: string;
  /** Tells items of one name apart. */
  place: string;
  title: string;
  detail?: string;
  /** Where the item stands in its plan. It follows the detail on the board, and takes no part in recognising the item. */
  context?: string;
  state?: PlanState;
  priority?: number;
  labels?: string[];
  result?: string | null;
  reason?: string | null;
  /** Prerequisites in the file, as positions among the plan's items. */
  after?: number[];
  /** Prerequisites on the board, by id. They count only beside `after`. */
  afterTasks?: number[];
  /** Prerequisites that an earlier import of the plan may have brought, by name. They count only beside `after`. */
  afterNames?: string[];
  /** Grows as the item changes at its source, so that an older file is known for one. */
  version?: number;
  /** The task that the item was exported from. `version` is then its `rev`. */
  origin?: { id: number; createdAt: number };
  /** Only the user's approval lets an agent read it, as when an issue's author cannot write to the repository. */
  needsApproval?: boolean;
  /** GitHub has just said that the issue is closed. These are the URLs of the merged pull requests that close it. */
  closedBy?: string[];
  /** When the open issue was last reopened. */
  reopenedAt?: number;
  /** The `place` that 0.1.0 gave the item. */
  formerPlace?: string;
  /** The `formerKey` of each step that 0.1.0 made a task of in place of this item. */
  formerSteps?: string[];
}

/** The detail that the item's task has on the board. */
export function wholeDetail({ detail, context }: PlanItem): string | undefined {
  return context ? [detail, context].filter(Boolean).join("\n\n") : detail;
}

/** Something in the file that did not reach the board as written. */
export interface PlanNotice {
  /** Zero for something that the file has no line for. */
  line: number;
  text: string;
}

/** A task that an import adds or changes. */
export interface PlanChange {
  line: number;
  id: number;
  title: string;
  /** The fields that change; null for a new task. */
  fields: string[] | null;
  state: TaskState;
  after: number[];
}

export interface ImportReport {
  added: number;
  /** Those of the new tasks that await approval. */
  proposed: number;
  updated: number;
  unchanged: number;
  /** Items that differ from a task which is newer or in progress, and was left alone. */
  kept: number;
  /** Tasks that 0.1.0 made of what is now only a note, and that are dropped. */
  dropped: number;
  /** The id of the first new task. The others follow it in the order of the file. */
  firstId: number | null;
  /** The first few. */
  changes: PlanChange[];
  /** The first few. */
  notices: PlanNotice[];
  moreNotices: number;
}

/** A refusal that names a line of the plan. */
export function lineError(line: number, message: string, code: ErrorCode = "bad_request"): RoostError {
  return new RoostError(code, `Line ${line}: ${message}`);
}

/** A short stand-in for text that is only ever compared. */
export function fingerprint(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 16);
}
