import type { ErrorCode } from "./errors.ts";
import type { Push } from "./shapes.ts";

/** Grows when a client and a daemon of different releases could misread each other. */
export const PROTOCOL = 1;

/** What a client of any protocol must be able to do, to get out of a mismatch. */
export const VERSIONLESS_OPS: ReadonlySet<string> = new Set(["ping", "shutdown"]);

/** What to tell a user whose client and daemon speak different protocols. */
export function mismatchMessage(client: unknown, daemon: unknown): string {
  return `This client speaks protocol ${Number(client)} but the running daemon speaks protocol ${Number(daemon)}. ` +
    "Run `roost shutdown --keep-sessions`, then try again";
}

/** A request line with a numeric id. Nothing else about it has been checked. */
export interface Request {
  id: number;
  op?: unknown;
  args?: unknown;
  key?: unknown;
  protocol?: unknown;
}

export type Response =
  | { id: number; ok: true; result: unknown }
  | { id: number; ok: false; code: ErrorCode; error: string };

export type DaemonLine = Response | Push;

const TASK_PREFIX = "task.";

/** The line for a call. The op table's `task.add` travels as the op `task` with the action `add`. */
export function encodeRequest(id: number, name: string, args: object, key?: string): string {
  const request = name.startsWith(TASK_PREFIX)
    ? { id, op: "task", args: { action: name.slice(TASK_PREFIX.length), ...args }, key, protocol: PROTOCOL }
    : { id, op: name, args, key, protocol: PROTOCOL };
  return `${JSON.stringify(request)}\n`;
}

/** The request on a line, or undefined if the line has no numeric id to answer to. */
export function decodeRequest(line: string): Request | undefined {
  try {
    const value = JSON.parse(line);
    return typeof value?.id === "number" ? value : undefined;
  } catch {
    return undefined;
  }
}

/** @param resultJson Already JSON, since the same text is stored under the request's key. */
export function encodeSuccess(id: number, resultJson: string): string {
  return `{"id":${JSON.stringify(id)},"ok":true,"result":${resultJson}}\n`;
}

export function encodeRefusal(id: number, code: ErrorCode, error: string): string {
  return `${JSON.stringify({ id, ok: false, code, error })}\n`;
}

export function encodePush(push: Push): string {
  return `${JSON.stringify(push)}\n`;
}
