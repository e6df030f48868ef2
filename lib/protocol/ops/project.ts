import * as z from "zod";
import { PROJECT_FILE_MAX, PROTECTED_MAX } from "../project.ts";
import { HUB } from "../roles.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

const terms = z.strictObject({
  verify: field.someText.optional(),
  setup: field.someText.optional(),
  verifyTimeoutMs: field.durationMs.positive().optional(),
  attempts: field.id.optional(),
  isConfined: field.flag,
  protect: field.list(field.title, PROTECTED_MAX).default([]),
  env: field.launch.env.describe("For a check that no pool has given an environment"),
  umask: field.count.max(0o777).optional(),
});

/** The part of a trusted project file that holds for every task of the board, with or without a pool. */
export type ProjectTerms = z.output<typeof terms>;

export const projectOps = {
  project: op({
    summary: "Read the text of roost.toml as the user last trusted it",
    args: z.strictObject({ board: field.path }),
    result: returns<{ text: string | null }>("{text}, null if none is trusted"),
    callers: HUB,
    changes: false,
  }),
  "project-trust": op({
    summary: "Trust a text of roost.toml in the place of the last, or none",
    args: z.strictObject({
      board: field.path,
      file: z.strictObject({ text: z.string().max(PROJECT_FILE_MAX), terms }).nullable(),
    }),
    result: returns<{ pools: number[] }>("{pools}: the board's live pools, which keep their own settings"),
    callers: HUB,
    changes: true,
  }),
};
