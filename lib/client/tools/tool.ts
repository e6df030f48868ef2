import * as z from "zod";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { type ArgsOf, type OpName, OPS, type ResultOf } from "../../protocol/ops/mod.ts";

/** Agents cut a silent tool call after as little as 60 s. */
export const TOOL_WAIT_MAX_MS = 50_000;

export interface ToolContext {
  call<Name extends OpName>(op: Name, args: ArgsOf<Name>, signal?: AbortSignal): Promise<ResultOf<Name>>;
  /** Whether answers and messages are pushed into this agent's conversation. */
  takesMessages: boolean;
}

interface ToolDeclaration<Name extends OpName> {
  op: Name;
  /** The op's own summary by default. */
  description?: string;
  /** The op's arguments that the model may give. */
  args: (keyof ArgsOf<Name> & string)[];
  /** Arguments to use where the model gave none. */
  defaults?: Partial<ArgsOf<Name>>;
  /** The result as the model reads it. Users pay for every word. */
  show(result: ResultOf<Name>, context: ToolContext): string;
}

export interface ToolResult {
  text: string;
  isError: boolean;
}

export interface Tool {
  description: string;
  /** Whether it only reads. */
  readOnly: boolean;
  /** JSON Schema. */
  parameters(): Record<string, unknown>;
  /** Never throws: a refusal is a result, so that the model can act on it. */
  run(args: Record<string, unknown>, context: ToolContext, signal?: AbortSignal): Promise<ToolResult>;
}

/** Tools by their names. */
export type ToolSet = Record<string, Tool>;

/** Checks that only the daemon needs, and that would cost tokens in every request. */
const UNSAID = ["$schema", "additionalProperties", "exclusiveMinimum", "maximum", "minimum", "minLength", "pattern"];

export function parametersOf(schema: z.ZodType): Record<string, unknown> {
  const whole = z.toJSONSchema(schema, { io: "input" });
  return JSON.parse(JSON.stringify(whole, (key, value) => UNSAID.includes(key) ? undefined : value));
}

/** A tool that calls one op. Its arguments' names, types and descriptions come from the op table. */
export function tool<Name extends OpName>({ op, description, args, defaults, show }: ToolDeclaration<Name>): Tool {
  const shape: Record<string, z.ZodType> = OPS[op].args.shape;
  return {
    description: description ?? OPS[op].summary,
    readOnly: !OPS[op].changes,
    parameters: () => parametersOf(z.object(Object.fromEntries(args.map((name) => [name, shape[name]!])))),
    async run(given, context, signal) {
      try {
        // Some models spell an argument that they leave out as null.
        const entries = Object.entries(given).filter(([, value]) => value !== null);
        const unknown = entries.find(([name]) => !(args as string[]).includes(name));
        if (unknown) {
          throw new RoostError("bad_request", `No argument "${unknown[0]}"; it takes ${args.join(", ") || "none"}`);
        }
        const all: Record<string, unknown> = { ...defaults, ...Object.fromEntries(entries) };
        if (typeof all.waitMs === "number") all.waitMs = Math.min(all.waitMs, TOOL_WAIT_MAX_MS);
        return { text: show(await context.call(op, all as ArgsOf<Name>, signal), context), isError: false };
      } catch (error) {
        return { text: `${error instanceof RoostError ? error.code : "internal"}: ${messageOf(error)}`, isError: true };
      }
    },
  };
}
