import * as z from "zod";
import { COMMENTS_MAX } from "../review.ts";
import type { Task } from "../shapes.ts";
import { type ArgValues, type VerbArg, type VerbArgs, type VerbName, VERBS } from "../task_verbs.ts";
import * as field from "./fields.ts";
import { type Op, returns } from "./op.ts";

export interface VerbResult {
  task: Task;
  /** From `done` with `next`: the task that was claimed, or null if none is ready. */
  next?: Task | null;
  /** The concierge may not act, so the user has been asked to, and the task is as it was. */
  proposed?: true;
  /** The URL of a pull request that the task has ended without. */
  leftPull?: string;
}

const SCHEMAS: { [Kind in keyof ArgValues]: z.ZodType<ArgValues[Kind]> } = {
  name: field.name,
  text: field.text,
  flag: z.boolean(),
  duration: field.durationMs.positive("must be longer than 0"),
  commit: z.string().toLowerCase().regex(/^[0-9a-f]{7,64}$/, "is not a commit's id, or its first 7 or more digits"),
  comments: z.array(field.lineComment).max(COMMENTS_MAX),
  folder: field.path,
};

function schemaOf({ kind, positional, help }: VerbArg): z.ZodType {
  if (!positional) return SCHEMAS[kind].optional().describe(help);
  return kind === "text" ? field.someText : SCHEMAS[kind];
}

type OpArgs<Name extends VerbName> = VerbArgs<Name> & { id: number; board?: string };
type ShapeOf<Args> = {
  [Name in keyof Args]-?: undefined extends Args[Name] ? z.ZodOptional<z.ZodType<Args[Name], Args[Name]>>
    : z.ZodType<Args[Name], Args[Name]>;
};
type VerbOps = {
  [Name in VerbName as `task.${Name}`]: Op<z.ZodObject<ShapeOf<OpArgs<Name>>>, VerbResult>;
};

/** One action of the op `task` for each verb. */
export const taskVerbOps = Object.fromEntries(VERBS.map(([name, { summary, callers, args }]) => {
  const shape = Object.fromEntries(Object.entries(args).map(([name, arg]) => [name, schemaOf(arg)]));
  const op: Op = {
    summary,
    args: z.strictObject({ id: field.id, ...shape, board: field.board }),
    result: returns(args.next ? "{task}, or {task, next}" : "{task}"),
    callers,
    changes: true,
  };
  return [`task.${name}`, op];
})) as unknown as VerbOps;
