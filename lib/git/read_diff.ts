import type { Change, Diff } from "../protocol/gate.ts";
import { gitFailure, type GitPlace, tryGit } from "./run_git.ts";
import { withSnapshot } from "./snapshot.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { commitsBetween, mergeTrees } from "./trees.ts";

/** Bytes of a patch in one answer. */
const PATCH_MAX_BYTES = 2 * 1024 * 1024;
const STAT_MAX_BYTES = 64 * 1024;
/** The user's config must not colour the patch, change its form or hand it to another program. */
const PLAIN = [
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--no-relative",
  "--ignore-submodules=none",
  "--submodule=short",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

/** The difference between two commits or trees. */
export async function readDiff(place: GitPlace, from: string, to: string): Promise<Diff> {
  const read = async (format: string, maxBytes: number): Promise<{ stdout: string; truncated: boolean }> => {
    const args = ["diff", ...PLAIN, "--find-renames", format, from, to, "--"];
    const result = await tryGit(place, args, { maxBytes });
    if (!result.ok) throw gitFailure(place, args, result);
    return result;
  };
  const [stat, patch] = await Promise.all([read("--stat=100", STAT_MAX_BYTES), read("--patch", PATCH_MAX_BYTES)]);
  return { stat: stat.stdout, patch: patch.stdout, truncated: patch.truncated };
}

/** What `change` does that `earlier` did not. What the base has gained between their forks is left out. */
export async function readDiffSince(place: GitPlace, earlier: Change, change: Change): Promise<Diff> {
  const from = earlier.fork === change.fork ? earlier.tip : (await mergeTrees(place, earlier, change.fork)).tree;
  return await readDiff(place, from, change.tip);
}

/** The work in a checkout as it is now, committed or not. It changes nothing, so a worker may be running there. */
export async function readLiveDiff(checkout: TaskCheckout): Promise<Diff> {
  const { place, notes } = checkout;
  // What a running setup has written so far is not yet known for a by-product.
  if (notes.beforeSetup) return readDiff(place, notes.fork, notes.byproducts.length > 0 ? "HEAD" : notes.beforeSetup);
  const commits = await commitsBetween(place, notes.fork, "HEAD");
  return withSnapshot({ ...checkout, isInUse: true }, commits, ({ tree }) => readDiff(place, notes.fork, tree));
}
