/** From a request's line to its op and its checked arguments. */
import type * as z from "zod";
import type { Request } from "../../protocol/envelope.ts";
import { RoostError } from "../../protocol/errors.ts";
import { KEY_MAX } from "../../protocol/limits.ts";
import { type OpName, OPS } from "../../protocol/ops/mod.ts";
import type { Op } from "../../protocol/ops/op.ts";
import { excerpt } from "../../protocol/text.ts";
import { mismatchMessage, PROTOCOL, VERSIONLESS_OPS } from "../../protocol/envelope.ts";
import type { Identity } from "./caller.ts";

/** A map, so that `constructor` and `__proto__` are unknown like any other word. */
const OPS_BY_NAME = new Map<unknown, Op>(Object.entries(OPS));

export interface CheckedRequest {
  name: OpName;
  op: Op;
  args: Record<string, unknown>;
  key: string | undefined;
  /** Runs in the place of the handler, once what that was waiting for has come. */
  finish?(): unknown;
}

/** Narrows the identity if the op is one that does, then checks the caller, then the arguments. */
export function checkRequest(request: Request, identity: Identity): CheckedRequest {
  const { name, op, args } = resolve(request, identity);
  if (op.identifies) identity.narrow();
  if (request.protocol !== undefined && request.protocol !== PROTOCOL && !VERSIONLESS_OPS.has(name)) {
    const theirs = typeof request.protocol === "number" ? request.protocol : NaN;
    throw new RoostError("unsupported", mismatchMessage(theirs, PROTOCOL));
  }
  identity.requirePermission(name, op, args);
  const key = request.key ?? undefined;
  if (key !== undefined && (typeof key !== "string" || key.length > 2 * KEY_MAX || [...key].length > KEY_MAX)) {
    throw new RoostError("bad_request", `A key is a string of up to ${KEY_MAX} characters`);
  }
  const parsed = op.args.safeParse(args);
  if (!parsed.success) throw refusalOf(parsed.error.issues, args);
  return { name, op, args: parsed.data, key };
}

function resolve({ op: word, args: given }: Request, identity: Identity): { name: OpName; op: Op; args: unknown } {
  const args = given === undefined ? {} : given;
  if (word !== "task") {
    if (typeof word !== "string") throw new RoostError("bad_request", 'A request needs an "op", which is a string');
    const op = word.includes(".") ? undefined : OPS_BY_NAME.get(word);
    if (!op) throw new RoostError("unsupported", `There is no op "${excerpt(word, 60)}"`);
    return { name: word as OpName, op, args };
  }
  if (identity.role === "stranger") {
    throw new RoostError("unauthorized", 'Send "report" with a session and its token before "task"');
  }
  if (!isObject(args)) throw new RoostError("bad_request", '"args" must be an object');
  const { action, ...rest } = args;
  const name = typeof action === "string" ? `task.${action}` : "";
  const op = OPS_BY_NAME.get(name);
  if (op) return { name: name as OpName, op, args: rest };
  if (name && identity.role !== "hub") {
    throw new RoostError("unsupported", `"task ${excerpt(action as string, 60)}" is not open to a session`);
  }
  const actions = Object.keys(OPS).filter((known) => known.startsWith("task.")).map((known) => known.slice(5));
  throw new RoostError("bad_request", `The op "task" needs an "action": ${actions.join(", ")}`);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function refusalOf(issues: z.core.$ZodIssue[], args: unknown): RoostError {
  if (!isObject(args)) return new RoostError("bad_request", '"args" must be an object');
  const issue = issues[0]!;
  if (issue.code === "unrecognized_keys") {
    return new RoostError(
      "bad_request",
      `There is no argument "${excerpt([...issue.path, issue.keys[0]].join("."), 60)}"`,
    );
  }
  const field = excerpt(issue.path.join("."), 60);
  const isMissing = issue.path.length === 1 && args[field] === undefined;
  const isLimit = issue.code === "custom" && issue.params?.code === "limit";
  const fault = isMissing ? " is missing" : /^[a-z]/.test(issue.message) ? ` ${issue.message}` : `: ${issue.message}`;
  return new RoostError(isLimit ? "limit" : "bad_request", `"${field}"${fault}`);
}
