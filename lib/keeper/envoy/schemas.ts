/** A host is trusted with its own work and no more, so all that it sends is checked here. */
import * as z from "zod";
import { TASK_REF_NAMES } from "../../git/task_refs.ts";
import { TEXT_MAX } from "../../protocol/limits.ts";

const id = z.string().regex(/^[0-9a-f]{40,64}$/);
const text = z.string().transform((text) => text.slice(0, TEXT_MAX / 4).toWellFormed());

export const key = z.string().max(256);

export const beat = z.object({
  running: z.array(key),
  ended: z.array(z.object({
    key,
    state: z.enum(["done", "failed", "stopped"]),
    reason: text.nullable(),
    unstartable: z.boolean().optional(),
  })),
});

export const pieces = z.array(
  z.object({ data: z.string(), of: z.object({ task: z.int(), attempt: z.int() }).optional() }),
);

export const knownRefs = z.object({ branch: id.optional() });
export const refChanges = z.partialRecord(z.enum(TASK_REF_NAMES), id.nullable());
export const loanRequest = z.object({
  borrower: key,
  haves: z.array(id).max(1000),
  furnished: key.optional(),
  depth: key,
});
export const packHead = z.object({ run: key, fork: id, tip: id });

export const failure = z.object({
  step: z.enum(["setup", "verify"]),
  error: text,
  text,
  exitCode: z.int().nullable(),
  isAddressInUse: z.boolean(),
  advice: text,
}).nullable();

export { text };
