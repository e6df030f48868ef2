import { dirname } from "node:path";
import process from "node:process";
import * as z from "zod";
import { readIfPresent, replaceFile } from "../../platform/files.ts";
import { TEXT_MAX } from "../../protocol/limits.ts";
import * as field from "../../protocol/ops/fields.ts";
import { COMMENTS_MAX, type Review, withComments } from "../../protocol/review.ts";
import { parametersOf, type ToolSet } from "./tool.ts";

const WORDS_MAX = TEXT_MAX / 4;

const verdict = z.object({
  approve: z.boolean(),
  reason: field.someText.describe("Why, and for a rejection what must change"),
  comments: z.array(field.lineComment).max(COMMENTS_MAX).nullish(),
}).refine(({ reason, comments }) => withComments(reason, comments ?? []).length <= WORDS_MAX, "It is too long");

/** Several reviews run in one session, so a verdict goes to its conversation's own folder and not to the daemon. */
const verdictFileIn = (folder: string): string => `${folder}/verdict.json`;

export const REVIEWER_TOOLS: ToolSet = {
  review_verdict: {
    description: "Approve the change, or send it back to its author",
    readOnly: false,
    parameters: () => parametersOf(verdict),
    run(args) {
      const { data, error } = verdict.safeParse(args);
      if (error) return Promise.resolve({ text: z.prettifyError(error), isError: true });
      replaceFile(verdictFileIn(dirname(process.env.ROOST_TOOLS_SEEN!)), JSON.stringify(data));
      return Promise.resolve({ text: "Recorded. End your turn", isError: false });
    },
  },
};

/** What the agent whose conversation has `folder` has said with its tool, if anything. */
export function readVerdict(folder: string): Pick<Review, "outcome" | "reason" | "comments"> | undefined {
  const text = readIfPresent(verdictFileIn(folder));
  if (text === undefined) return undefined;
  const { approve, reason, comments } = verdict.parse(JSON.parse(text));
  return { outcome: approve ? "approved" : "rejected", reason, comments: comments ?? [] };
}
