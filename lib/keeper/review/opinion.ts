import type { Review } from "../../protocol/review.ts";

/** A review, before it is tied to its commit and its reviewer. */
export type Opinion = Pick<Review, "outcome" | "reason" | "comments">;

export function undecided(reason: string): Opinion {
  return { outcome: "undecided", reason, comments: [] };
}
