import * as z from "zod";
import { orNothing } from "../../platform/processes.ts";
import * as field from "../../protocol/ops/fields.ts";
import { COMMENTS_MAX, type Review } from "../../protocol/review.ts";
import { parametersOf, type ToolSet } from "./tool.ts";

/** Agents cut a tool's result from about 50 KB on, and the verdict must come back whole. */
const VERDICT_MAX_BYTES = 32_000;

const verdict = z.object({
  approve: z.boolean(),
  reason: field.someText.describe("Why, and for a rejection what must change"),
  comments: z.array(field.lineComment).max(COMMENTS_MAX).nullish(),
}).refine((whole) => new TextEncoder().encode(JSON.stringify(whole)).length <= VERDICT_MAX_BYTES, "It is too long");

/**
 * The tool stores nothing, since whatever it could write, a command that the reviewer runs could write too. It gives the
 * verdict back as its result, which the agent itself reports to its keeper. Not every agent reports a call's arguments.
 */
export const REVIEWER_TOOLS: ToolSet = {
  review_verdict: {
    description: "Approve the change, or send it back to its author",
    readOnly: false,
    parameters: () => parametersOf(verdict),
    run(args) {
      const { data, error } = verdict.safeParse(args);
      if (error) return Promise.resolve({ text: z.prettifyError(error), isError: true });
      return Promise.resolve({ text: `Recorded: ${JSON.stringify(data)}\nEnd your turn`, isError: false });
    },
  },
};

/** The verdict in a result of `review_verdict`, unless the call was refused. */
export function verdictIn(result: string): Pick<Review, "outcome" | "reason" | "comments"> | undefined {
  const [given] = orNothing(() => [verdict.parse(JSON.parse(/Recorded: (\{[^\n]*\})/.exec(result)?.[1] ?? ""))]);
  if (!given) return undefined;
  return { outcome: given.approve ? "approved" : "rejected", reason: given.reason, comments: given.comments ?? [] };
}
