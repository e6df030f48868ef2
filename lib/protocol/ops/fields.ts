import { Buffer } from "node:buffer";
import * as z from "zod";
import { FOREVER_MS } from "../duration.ts";
import {
  CRITERIA_MAX,
  IDS_MAX,
  LABELS_MAX,
  NAME_MAX,
  PAGE_MAX_ITEMS,
  TEXT_MAX,
  TITLE_MAX,
  TOUCHES_MAX,
} from "../limits.ts";
import { SANDBOX_CHOICES } from "../shapes.ts";
import { oneLine } from "../text.ts";

/** Marks a failed check as the refusal `limit` rather than `bad_request`. */
function pastLimit(error: string): { error: string; params: { code: "limit" }; abort: true } {
  return { error, params: { code: "limit" }, abort: true };
}

function fitsChars(text: string, max: number): boolean {
  return text.length <= max || (text.length <= 2 * max && [...text].length <= max);
}

/** Text that is folded to one line on the way in. Every title, label and name must use it. */
export function line(maxChars: number): z.ZodString {
  return z.string()
    .overwrite((value) => oneLine(value.toWellFormed()))
    .refine((value) => fitsChars(value, maxChars), pastLimit(`is longer than the limit of ${maxChars} characters`))
    .min(1, "is empty");
}

/** A bounded array. The length is checked first, so a huge one is refused before its items are looked at. */
export function list<Item extends z.ZodType>(
  item: Item,
  max: number,
): z.ZodType<z.output<Item>[], readonly z.input<Item>[]> {
  const bounded = z.unknown().refine(
    (value) => !Array.isArray(value) || value.length <= max,
    pastLimit(`has more than the limit of ${max} items`),
  );
  // A plain pipe would describe its input as "anything" to the agents' tools and the protocol reference.
  return z.preprocess((value, context) => {
    const checked = bounded.safeParse(value);
    for (const issue of checked.error?.issues ?? []) context.addIssue({ ...issue, continue: false });
    return value;
  }, z.array(item)) as z.ZodType<z.output<Item>[], readonly z.input<Item>[]>;
}

/** Text that keeps its lines. NUL goes, since SQLite's text ends there under Deno. */
export const text: z.ZodString = z.string()
  .refine(
    (value) => value.length * 3 <= TEXT_MAX || Buffer.byteLength(value) <= TEXT_MAX,
    pastLimit(`is longer than the limit of ${TEXT_MAX / 1024} KiB`),
  )
  .overwrite((value) => value.replaceAll("\0", "").toWellFormed());

export const someText: z.ZodString = text.regex(/\S/, "is empty");
export const title: z.ZodString = line(TITLE_MAX);
export const name: z.ZodString = line(NAME_MAX);
export const id: z.ZodInt = z.int().positive();
export const count: z.ZodInt = z.int().nonnegative();
export const ids = list(id, IDS_MAX);
export const labels = list(name, LABELS_MAX);
/** The fields of `TaskTerms`. An empty value clears one. */
export const taskTerms = {
  touches: list(name, TOUCHES_MAX).optional().describe("Globs of the files that it will change"),
  accept: list(title, CRITERIA_MAX).optional().describe("Acceptance criteria, one line each"),
  agent: z.union([z.literal(""), name]).optional().describe("Only a worker with this agent takes it"),
  model: z.union([z.literal(""), name]).optional().describe("The model that its agent is to use"),
  issue: z.string().max(500).regex(/^(https?:\/\/[\w.:-]+\/[\w.-]+\/[\w.-]+\/issues\/\d+)?$/, "is not an issue's URL")
    .optional()
    .describe("The GitHub issue that its pull request closes"),
};
export const lineComment = z.strictObject({
  file: line(4096),
  line: id.describe("In the file as the change leaves it"),
  text: someText,
});
export const priority: z.ZodInt = z.int().min(0, "must be from 0 to 4").max(4, "must be from 0 to 4");
export const durationMs: z.ZodNumber = z.number().nonnegative().max(FOREVER_MS);
export const path: z.ZodString = z.string().max(4096).regex(/^\/[^\0]*$/, "must be an absolute path");

export const flag: z.ZodOptional<z.ZodBoolean> = z.boolean().optional();
export const waitMs = durationMs.optional().describe("How long to wait, in milliseconds");
export const session: z.ZodString = name.describe("A session's id or name");
export const board = z.union([z.literal(""), path]).optional().describe("Any folder of the repository");
/** Larger values are allowed and give a full page. */
export const pageLimit = id.optional().describe(`At most this many; a page holds up to ${PAGE_MAX_ITEMS}`);

const argument = z.string().regex(/^[^\0]*$/, "holds a NUL character");

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

export const agentLaunch = z.strictObject({
  name,
  model: name.optional(),
  fallbacks: list(z.strictObject({ name, model: name.optional() }), 16).optional(),
  prompt: text.optional(),
  options: z.record(z.string(), z.unknown()).refine((value) => isShallow(value, 8), "is nested too deeply").optional(),
});

/** The fields of a `Launch`. */
export const launch = {
  command: list(argument, 65_536).optional(),
  agent: agentLaunch.optional(),
  sandbox: z.enum(SANDBOX_CHOICES).optional().describe("`on` confines it. `unavailable` says that none could start"),
  cwd: path.optional(),
  env: z.record(argument, argument).optional(),
};
export const spareEnvironment = launch.env.describe("Used only if its own is gone, as after a restore");

export const branch: z.ZodString = z.string().max(1024).regex(/^[^\0- ~^:?*[\\\x7f]+$/, "is not a branch's name");
