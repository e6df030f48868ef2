/** Where a task's work is to land, as pools with different flags take it up. */
import type { Checkout, Landing, PullLanding } from "../../protocol/gate.ts";
import type { GateTerms } from "../../protocol/ops/pools.ts";
import { newPull, type WorkRow } from "./work_row.ts";

/** From the way that asks least of a team to the one that asks most. */
const WAYS: Landing["kind"][] = ["branch", "push", "pull"];

/** Work that has begun stays with its branch, and a forgotten `--pr` or `--push` does not take it off that way. */
export function nextLanding(earlier: Landing | null, terms: GateTerms | undefined, hasBegun: boolean): Landing | null {
  const asked = terms?.worktree && landingOf(terms.worktree, terms.merge);
  const mayReplace = (asked: Landing): boolean =>
    !hasBegun || !earlier ||
    (branchOf(asked) === branchOf(earlier) && WAYS.indexOf(asked.kind) >= WAYS.indexOf(earlier.kind));
  if (asked && mayReplace(asked)) return asked;
  return earlier?.kind === "pull" ? { ...earlier, merges: mergesUnasked(earlier, terms, earlier.merges) } : earlier;
}

/**
 * Whether work lands in this way without the user's word. A pool's `--merge` is leave for its own way to land. For work that
 * is bound for a remote in another way, it only upholds an earlier leave.
 */
export function mergesUnasked({ kind }: Landing, terms: GateTerms | undefined, hadLeave: boolean): boolean {
  if (!terms?.merge) return false;
  return hadLeave || kind === "branch" || kind === (terms.worktree && landingOf(terms.worktree).kind);
}

/** What a row that has a checkout needs in order to land in this way. */
export function columnsFor({ kind, base }: Landing, row: WorkRow): Partial<WorkRow> {
  const checkout: Omit<Checkout, "repository"> = { ...JSON.parse(row.checkout!), base };
  return { checkout: JSON.stringify(checkout), ...kind === "pull" && row.pull === null && newPull(checkout) };
}

export function landingOf(
  { base, upstream, forge }: NonNullable<GateTerms["worktree"]>,
  merges: boolean = false,
): Landing {
  if (!upstream) return { kind: "branch", base };
  return forge ? { kind: "pull", base, upstream, forge, merges } : { kind: "push", base, upstream };
}

/** The landing on another branch of the same remote. The user's branch is taken to be renamed with its upstream. */
export function movedTo(landing: PullLanding, branch: string): PullLanding {
  const { remote, local, branch: earlier } = landing.upstream;
  const upstream = { remote, branch, local: local === earlier ? branch : local };
  return { ...landing, base: `remotes/${remote}/${branch}`, upstream };
}

/** The user's own branch. */
export function branchOf(landing: Landing): string {
  return landing.kind === "branch" ? landing.base : landing.upstream.local;
}
