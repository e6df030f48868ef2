import { usersOfFolder } from "../platform/folder_user.ts";
import { exists } from "../platform/home.ts";
import type { Work } from "../protocol/gate.ts";
import { type Appraisal, isAccountedFor, isInBase } from "./appraise.ts";
import type { Workshop } from "./checkout_ops.ts";
import { deleteCheckout } from "./clean_checkout.ts";
import { saveIgnoredWork } from "./ignored_work.ts";
import type { Lender } from "./lender.ts";
import { openCheckout } from "./open_checkout.ts";
import { tipOf } from "./repository.ts";
import type { GitPlace } from "./run_git.ts";
import { makeSpare } from "./spares.ts";
import { isIntact } from "./task_checkout.ts";
import { deleteTaskRefs, readTaskRefs } from "./task_refs.ts";

export interface RemovalTerms {
  /** The folder of checkouts that may be reused, and the paths that may stay in them. */
  spares: string;
  cache: string[];
  /** Where the ignored files that the worker wrote are saved. */
  savedFolder: string;
}

export interface Removal {
  /** Why nothing was removed. */
  kept?: string;
  /** What was saved from the checkout, in a sentence. */
  saved?: string;
}

/** Runs `use` with a workshop, whose processes have all ended by the time that this resolves. */
export type InWorkshop = <Result>(use: (workshop: Workshop) => Promise<Result>) => Promise<Result>;

/** Removes a finished task's checkout and refs, or removes nothing and gives the reason. It can be repeated. */
export async function removeTask(
  repository: GitPlace,
  work: Work,
  terms: RemovalTerms,
  inWorkshop: InWorkshop,
): Promise<Removal> {
  const { path, branch, base } = work.checkout;
  const refs = await readTaskRefs(repository, branch);
  if (refs.draft && !exists(path)) {
    // Work that a host left is judged, and kept for the user, as that of a checkout here would be.
    await inWorkshop((workshop) => openCheckout(workshop, work, refs, terms));
    return await removeTask(repository, work, terms, inWorkshop);
  }
  // Until a change is handed in, the branch is at a commit of the base, even if the user has removed that since.
  const isUnused = refs.tip === undefined && refs.branch === refs.shown;
  const isSettled = !refs.branch || isUnused || isAccountedFor(work, refs.fork, refs.branch) ||
    await isInBase(repository, await tipOf(repository, base), refs.fork, refs.branch);
  if (!isSettled) return { kept: `${branch} has commits that are not in ${base}` };
  if (refs.checkedOutIn) return { kept: `${branch} is checked out in ${refs.checkedOutIn}` };

  let removal: Removal = {};
  if (isIntact(path)) {
    const [lender, appraisal] = await inWorkshop(async (workshop) =>
      [workshop.lender, await workshop.call("appraiseLanded", work)] as const
    );
    removal = await giveBack(lender, path, appraisal, terms);
  } else if (exists(path)) return { kept: "it is damaged, so roost cannot tell what it holds" };
  if (removal.kept) return removal;
  await deleteCheckout(`${path}.new`);
  await deleteTaskRefs(repository, branch, refs);
  return removal;
}

/** Gives up the checkout at `path`, unless it has other work or somebody is in it. */
export async function giveBack(
  lender: Lender,
  path: string,
  appraisal: Appraisal,
  { spares, cache, savedFolder }: RemovalTerms,
): Promise<Removal> {
  const [user] = await usersOfFolder(path);
  if (user) return { kept: `process ${user.pid} is working in it` };
  if ("kept" in appraisal) return appraisal;
  const saved = saveIgnoredWork(path, appraisal.ignored, savedFolder);
  await makeSpare(spares, lender, path, cache);
  return { saved };
}
