/** Schemas of what keepers report about a task's work. */
import * as z from "zod";
import type { Sighting, Verdict } from "../gate.ts";
import { CHANGED_FILES_MAX } from "../limits.ts";
import type { PullNews } from "../pull.ts";
import { COMMENTS_MAX } from "../review.ts";
import * as field from "./fields.ts";

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const candidate = z.strictObject({ onto: commit, commit, basis: commit.optional() });
const opened = z.strictObject({
  number: field.id,
  url: z.url().max(2048),
  head: commit,
  tip: commit.nullable(),
  basis: commit,
  isEnqueued: z.boolean().optional(),
});
const pass = z.string().max(128).nullable();
const { text } = field;
const redBase = z.strictObject({ commit, error: text }).optional();
const change = z.strictObject({ fork: commit, tip: commit, message: text });
const review = z.strictObject({
  commit,
  by: field.name,
  outcome: z.enum(["approved", "rejected", "undecided"]),
  reason: text,
  comments: z.array(field.lineComment).max(COMMENTS_MAX),
});

export const changedFiles = z.array(z.string().max(4096)).max(CHANGED_FILES_MAX);

export const collectedSchema = z.strictObject({
  change,
  isEmpty: z.boolean(),
  concern: text.nullable(),
  files: changedFiles,
  saved: text.optional(),
});

export const verdictSchema: z.ZodType<Verdict, Verdict> = z.discriminatedUnion("kind", [
  collectedSchema.extend({ kind: z.literal("collected") }),
  z.strictObject({ kind: z.literal("passed"), pass, review: review.optional() }),
  z.strictObject({ kind: z.literal("rejected"), text, redBase, failedBefore: field.flag }),
  z.strictObject({ kind: z.enum(["obstructed", "unready"]), text }),
  z.strictObject({ kind: z.enum(["conflict", "clash"]), text, onto: commit, redBase }),
  z.strictObject({ kind: z.literal("land"), candidate, pass }),
  z.strictObject({ kind: z.literal("overtaken") }),
  z.strictObject({ kind: z.literal("published"), opened, text }),
  z.strictObject({ kind: z.literal("landed"), candidate: candidate.nullable(), text }),
]);

export const pullNewsSchema: z.ZodType<PullNews, PullNews> = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("merged"), commit, onto: commit, isPartial: z.boolean().optional() }),
  z.strictObject({ kind: z.enum(["closed", "stuck"]), text }),
  z.strictObject({ kind: z.literal("hindered"), obstacle: text.optional() }),
  z.strictObject({ kind: z.literal("moved"), branch: text }),
  z.strictObject({
    kind: z.literal("feedback"),
    ids: z.array(z.string().max(200)).max(10_000),
    summary: text,
    note: text,
  }),
  z.strictObject({ kind: z.literal("pushed"), taken: z.strictObject({ change, basis: commit }).nullable() }),
  z.strictObject({ kind: z.enum(["reopened", "behind", "ready"]) }),
]);

export const changeSchema = change.nullable();

export const sightingSchema: z.ZodType<Sighting, Sighting> = z.strictObject({
  change: changeSchema,
  diff: z.strictObject({ stat: z.string(), patch: z.string(), truncated: z.boolean() }).nullable(),
  news: z.array(z.string()).optional(),
});
