/** What a clerk does for tasks that are not at the gate. */
import { Buffer } from "node:buffer";
import { convertWorktree, removeTrialWorktree } from "../../git/convert_worktree.ts";
import { readDiff, readDiffSince } from "../../git/read_diff.ts";
import { type Removal, removeTask } from "../../git/remove_checkout.ts";
import { reviseIn } from "../../git/revise.ts";
import { isIntact } from "../../git/task_checkout.ts";
import { readTaskRefs } from "../../git/task_refs.ts";
import type { Home } from "../../platform/home.ts";
import { endTree } from "../../platform/process_tree.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Chore, Diff, Errand, Sighting } from "../../protocol/gate.ts";
import { LINE_MAX_REQUEST } from "../../protocol/limits.ts";
import { removalTerms, type Site } from "../checks/site.ts";
import { inWorkshopOf } from "../workshop/premises.ts";
import type { Desk } from "./desk.ts";
import { askForDraft } from "./far_checker.ts";
import { openForUser } from "./open_for_user.ts";

/** Bytes of a patch as JSON, which leaves room for the rest of its request. */
const ENCODED_PATCH_MAX = LINE_MAX_REQUEST - 512 * 1024;

export async function runChore(desk: Desk, chore: Chore, site: Site, board: number): Promise<void> {
  const { task, title, gate } = chore;
  const { home } = desk.context;
  const work = chore.work!;
  if (chore.kind === "tidy") {
    const terms = removalTerms(home, gate, task, work.checkout);
    const removal = await removeTask(site, work, terms, inWorkshopOf(home, site, gate, work.checkout)).catch((
      error,
    ): Removal => ({
      kept: messageOf(error),
    }));
    site.signal.throwIfAborted();
    await desk.report("gate-tidied", { task, kept: removal.kept ?? null, saved: removal.saved });
    return;
  }
  // A daemon of format 1 ran checks itself, and left them running if it was killed.
  await endTree({ roots: [], mark: `ROOST_TASK_QUEUE=${home.folder}` });
  const converted = await removeTrialWorktree(site, work.checkout.base, `${home.checkouts}/merge-queue-${board}`)
    .then(() => convertWorktree(site, work.checkout, { task, title, summary: "", message: null }, gate.setup))
    .then((change) => ({ change }), (error) => ({ change: null, failure: messageOf(error) }));
  site.signal.throwIfAborted();
  await desk.report("gate-converted", { task, ...converted });
}

export async function runErrand(desk: Desk, errand: Errand, site: Site): Promise<void> {
  const answer = await look(desk.context.home, errand, site).then(
    (sighting) => ({ sighting }),
    (error) => ({ failure: messageOf(error) }),
  );
  await desk.report("gate-errand", { id: errand.id, ...answer });
}

async function look(home: Home, errand: Errand, site: Site): Promise<Sighting> {
  const { work, gate, revises, shows, since, opens } = errand;
  if (opens) return { change: null, diff: null, news: await openForUser(home, errand, site) };
  const { checkout: names } = work!;
  let { change } = work!;
  if (typeof shows === "object" && shows) {
    return { change: null, diff: fitted(await readDiff(site, shows.onto, shows.commit)) };
  }
  // A worker may be given the task at any moment, so nothing here may change its checkout's config.
  const inWorkshop = inWorkshopOf(home, site, gate, names, { isInUse: true });
  if (shows === "checkout" && isIntact(names.path)) {
    return { change: null, diff: fitted(await inWorkshop((workshop) => workshop.call("readLiveDiff"))) };
  }
  if (shows === "checkout") {
    if (errand.farWorker) await askForDraft(home, errand.farWorker);
    const { draft, draftFork } = await readTaskRefs(site, names.branch);
    if (draft) return { change: null, diff: fitted(await readDiff(site, draftFork!, draft)) };
  }
  if (revises && change) change = await inWorkshop((workshop) => reviseIn(workshop, names, change!));
  if (since && change) return { change, diff: fitted(await readDiffSince(site, since, change)) };
  return { change, diff: shows && change && fitted(await readDiff(site, change.fork, change.tip)) };
}

/** A control character takes six bytes in JSON, so a patch that has many is cut shorter. */
function fitted(diff: Diff): Diff {
  if (Buffer.byteLength(JSON.stringify(diff.patch)) <= ENCODED_PATCH_MAX) return diff;
  return fitted({ ...diff, patch: diff.patch.slice(0, diff.patch.length >> 1).toWellFormed(), truncated: true });
}
