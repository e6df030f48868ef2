/** Takes up what the user has committed by hand, in a task's checkout or on its branch in their own repository. */
import { RoostError } from "../protocol/errors.ts";
import type { Change, Checkout } from "../protocol/gate.ts";
import { saveNotes } from "./checkout_notes.ts";
import type { Workshop } from "./checkout_ops.ts";
import { latestFork } from "./collect.ts";
import { leaveOutByproducts } from "./leave_out_byproducts.ts";
import type { Lender } from "./lender.ts";
import { namesOf } from "./raw_path.ts";
import { isAncestor, isRemoteTracking, refOf, tipOf } from "./repository.ts";
import { git, tryGit } from "./run_git.ts";
import { takeObjects } from "./take_objects.ts";
import { isIntact, type TaskCheckout } from "./task_checkout.ts";
import { readTaskRefs, recordChange, usersTipOf } from "./task_refs.ts";

/**
 * The task's change with the user's commits, which are then in their repository.
 *
 * @throws {RoostError} `conflict` if the checkout and the branch have both moved, and neither has the other's commits.
 * Also, once, if the commits hold a file that both setup and the user have changed.
 */
export function reviseIn(workshop: Workshop, names: Checkout, change: Change): Promise<Change> {
  return isIntact(names.path) ? workshop.call("revise", change) : revise(workshop.lender, names, change);
}

/** Like {@link reviseIn}, in this process. Without `checkout`, only the branch is looked at. */
export async function revise(
  lender: Lender,
  names: Checkout,
  change: Change,
  checkout?: TaskCheckout,
): Promise<Change> {
  const { branch, base, path } = names;
  const repository = lender.place;
  const [refs, ownTip] = await Promise.all([
    readTaskRefs(repository, branch),
    checkout && tipOf(checkout.place, branch),
  ]);
  const usersTip = usersTipOf(refs);
  // The refs are ahead of `change` if an earlier revision did not reach the daemon.
  const recorded = { ...change, fork: refs.fork ?? change.fork, tip: refs.tip ?? change.tip };
  const handTip = ownTip !== checkout?.notes.published ? ownTip : undefined;
  if (handTip) await takeObjects(lender, path, recorded.fork, handTip);
  const isUsersLater = usersTip && (!handTip || await isAncestor(repository, handTip, usersTip));
  if (usersTip && handTip && !isUsersLater && !await isAncestor(repository, usersTip, handTip)) {
    throw new RoostError(
      "conflict",
      `${branch} has new commits both in your repository and in ${path}. Merge one into the other`,
    );
  }
  const tip = isUsersLater ? usersTip : handTip;
  if (!tip) return recorded;
  if (isUsersLater && !handTip && refs.shown !== recorded.tip && !await isAncestor(repository, recorded.tip, tip)) {
    throw new RoostError(
      "conflict",
      `Your commits on ${branch} lack the worker's latest, ${
        recorded.tip.slice(0, 10)
      }. Merge that in, or delete the branch`,
    );
  }

  let { fork } = await latestFork(repository, repository, base, { fork: recorded.fork, tip });
  if (!await isAncestor(repository, fork, tip)) fork = await git(repository, ["merge-base", tip, refOf(base)]);
  else if (isRemoteTracking(base)) {
    // A fetch skips commits, so the one that a teammate has merged in need not be in the base's reflog.
    const shared = (await tryGit(repository, ["merge-base", tip, refOf(base)])).stdout.trim();
    if (shared && await isAncestor(repository, fork, shared)) fork = shared;
  }
  if (checkout && ownTip !== tip) await git(checkout.place, ["reset", "--quiet", "--keep", tip]);
  const own = checkout && handTip ? await leaveOutByproducts(checkout, { fork, tip }) : { tip, mixed: [] };
  if (own.tip !== tip) await takeObjects(lender, path, tip, own.tip);
  await recordChange(repository, branch, refs, { fork, tip: own.tip });
  if (checkout) saveNotes(path, checkout.notes, { fork, published: own.tip });
  if (own.mixed.length > 0) {
    throw new RoostError(
      "conflict",
      `Your commits hold what setup wrote, along with your own edits, in ${namesOf(own.mixed)}. If that is to land, ` +
        "run this again",
    );
  }
  return { ...change, fork, tip: own.tip };
}
