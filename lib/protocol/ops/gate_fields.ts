/** Schemas of what keepers report about a task's work. */
import * as z from "zod";
import type { Sighting, Verdict } from "../gate.ts";
import * as field from "./fields.ts";

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const candidate = z.strictObject({ onto: commit, commit });
const pass = z.string().max(128).nullable();
const { text } = field;
const change = z.strictObject({ fork: commit, tip: commit, message: text });

export const collectedSchema = z.strictObject({ change, isEmpty: z.boolean(), concern: text.nullable() });

export const verdictSchema: z.ZodType<Verdict, Verdict> = z.discriminatedUnion("kind", [
  collectedSchema.extend({ kind: z.literal("collected") }),
  z.strictObject({ kind: z.literal("passed"), pass }),
  z.strictObject({ kind: z.enum(["rejected", "obstructed"]), text }),
  z.strictObject({ kind: z.enum(["conflict", "clash"]), text, onto: commit }),
  z.strictObject({ kind: z.literal("land"), candidate, pass }),
  z.strictObject({ kind: z.literal("overtaken") }),
  z.strictObject({ kind: z.literal("landed"), candidate: candidate.nullable(), text }),
]);

export const changeSchema = change.nullable();

export const sightingSchema: z.ZodType<Sighting, Sighting> = z.strictObject({
  change: changeSchema,
  diff: z.strictObject({ stat: z.string(), patch: z.string(), truncated: z.boolean() }).nullable(),
});
