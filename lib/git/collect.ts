/** Turns what a holder left in a checkout into the task's change, and hands that to the user's repository. */
import { renameSync, rmSync } from "node:fs";
import { exists } from "../platform/home.ts";
import type { Change, Collected } from "../protocol/gate.ts";
import type { Appraisal } from "./appraise.ts";
import { addKnownCommits } from "./borrowed_repository.ts";
import { undoInterruptedSetup } from "./byproducts.ts";
import { finishCatchUp } from "./catch_up.ts";
import { firstFiles } from "./changed_files.ts";
import { type CheckoutNotes, type Conflict, saveNotes } from "./checkout_notes.ts";
import { type Account, isRoostsCommit, messagesFor } from "./commit_message.ts";
import { commitStaged, needsGitCommit } from "./commit_staged.ts";
import { describeNoChange, ignoredWorkOf } from "./ignored_work.ts";
import { concernAbout, doubtsAbout, isStash, restagedByHook, usersRefsIn, workLeftOut } from "./loose_ends.ts";
import { hidesMore } from "./own_history.ts";
import { namesOf } from "./raw_path.ts";
import { asCommitter, recentTipsOf } from "./repository.ts";
import { findRevivedProblem } from "./revived_commits.ts";
import { git, type GitPlace } from "./run_git.ts";
import { screen } from "./screen.ts";
import { type Snapshot, withSnapshot } from "./snapshot.ts";
import { findSubmoduleProblem } from "./submodules.ts";
import { takeObjects } from "./take_objects.ts";
import { clearDeadLocks, rejoinBranch, strayRefsOf, type TaskCheckout } from "./task_checkout.ts";
import { readTaskRefs, recordChange } from "./task_refs.ts";
import { type Commit, commitsBetween, type Difference, diffTrees, entriesOf, unmergedOf } from "./trees.ts";

export interface CollectTerms extends Account {
  noChange: boolean;
  /** When the holder began, for telling what it did from what was there. */
  since: number;
  /** The checkout is to be given back if the change goes to the queue. */
  givesBack?: boolean;
}

export interface HandedIn {
  collected: Collected;
  /** Set if it came at no cost. */
  appraisal?: Appraisal;
}

/** Either the change is in the user's repository, or `problem` tells the worker what to put right. Nothing is discarded. */
export async function collect(checkout: TaskCheckout, terms: CollectTerms): Promise<HandedIn | { problem: string }> {
  const { path, place, lender, notes, branch } = checkout;
  await clearDeadLocks(checkout);
  await undoInterruptedSetup(checkout);
  await finishCatchUp(checkout);
  const head = await rejoinBranch(checkout);
  if (typeof head !== "string") return head;
  const history = await ownHistory(checkout, head);
  if ("problem" in history) return history;
  const { fork } = notes;

  const inspecting = withSnapshot(checkout, history.commits, async (snapshot) => {
    const changes = await diffTrees(place, fork, snapshot.tree);
    const found = await inspect(checkout, snapshot, changes);
    if ("problem" in found) return found;
    saveNotes(path, notes, { untracked: snapshot.untracked.map(({ path }) => path), conflicts: found.conflicts });
    renameSync(snapshot.staged.index, `${path}/.git/index`);
    return { ...found, changes, tree: snapshot.tree };
  });
  // A worker that has not committed will need these, so they are read while its files are.
  const early = history.commits.length === 0
    ? Promise.all([messagesFor(place, terms), asCommitter(place)]).catch(() => undefined)
    : undefined;
  const [inspected, stray] = await Promise.all([inspecting, strayRefsOf(checkout)]);
  if ("problem" in inspected) return inspected;
  const { tree, concerns } = inspected;
  let { changes } = inspected;

  const kept = history.isAmended ? [] : await commitsToKeep(place, history.commits, changes);
  let tip = kept[0]?.id ?? fork;
  const needsCommit = changes.length > 0 &&
    (tree !== kept[0]?.tree || (tip === head && exists(`${path}/.git/MERGE_HEAD`)));
  const [messages, committer] = needsCommit && await early || await Promise.all([
    kept.length === 1 && !needsCommit ? [kept[0]!.message] : messagesFor(place, terms),
    needsCommit ? asCommitter(place) : undefined,
  ]);
  let message = messages[0]!;
  if (tip !== head) {
    addKnownCommits(path, [head]);
    rmSync(`${path}/.git/MERGE_HEAD`, { force: true });
    await git(place, ["update-ref", "-m", "roost: fold the commits into one", "HEAD", tip]);
  }
  let movingHead: Promise<unknown> | undefined;
  if (committer && !needsGitCommit(committer)) {
    const parent = tip;
    tip = await git(committer, ["commit-tree", "-p", parent, tree], { input: message });
    movingHead = git(committer, ["update-ref", "-m", `commit: ${message.split("\n")[0]}`, "HEAD", tip, parent]);
  } else if (committer) {
    const committed = await commitStaged(checkout, committer, messages);
    if ("problem" in committed) return committed;
    const [commit] = await commitsBetween(place, tip, "HEAD");
    [tip, message] = [commit!.id, commit!.message];
    if (committed.concern) concerns.push(committed.concern);
    if (commit!.tree !== tree) {
      changes = await diffTrees(place, fork, tip);
      concerns.push(
        ...(await screen(place, changes)).concerns,
        ...concernAbout(
          "A hook kept the commit from holding the worker's version of",
          await restagedByHook(checkout, tree, tip),
        ),
      );
    }
  }

  // Unless a hook has run, the checkout is as it was just seen, and needs no second look before it is given back.
  const isSpent = terms.givesBack && !committer?.hasHooks && notes.untracked.length + stray.length === 0;
  const recording = Promise.all([
    tip !== fork && takeObjects(lender, path, fork, tip),
    movingHead,
    readTaskRefs(lender.place, branch),
  ]).then(([, , refs]) => recordChange(lender.place, branch, refs, { fork, tip }));
  // A failed look must not end the hand-in while its refs are being written. The checkout is then appraised by itself.
  const [hasAllCommits, ignored] = await Promise.all([
    recording,
    isSpent ? ignoredWorkOf(checkout).catch(() => undefined) : undefined,
  ]);
  if (!hasAllCommits) {
    concerns.push(`You committed to ${branch} while it was being worked on, and those commits are not in this change`);
  }
  saveNotes(path, notes, { published: tip });

  const isEmpty = changes.length === 0;
  concerns.push(
    ...await workLeftOut(checkout, isEmpty && !terms.noChange ? stray.filter(isStash) : stray, tip),
    ...concernAbout("It brings in commits of yours that are not its own, from", usersRefsIn(checkout, history.commits)),
  );
  const earlier = (notes.doubts ?? []).filter((doubt) => !concerns.includes(doubt));
  concerns.push(...earlier.map((doubt) => `From an earlier checkout: ${doubt}`));
  if (isEmpty && !terms.noChange) concerns.unshift(await describeNoChange(checkout, terms, stray));
  if (!isEmpty && terms.noChange) {
    concerns.unshift(
      `The worker said that no change is needed, but changed ${namesOf(changes.map(({ path }) => path))}`,
    );
  }
  const files = firstFiles(changes.map(({ path }) => path));
  const concern = [...new Set(concerns)].join("\n") || null;
  return { collected: { change: { fork, tip, message }, isEmpty, concern, files }, appraisal: ignored && { ignored } };
}

/**
 * The checkout's commits since its fork. If the worker has taken in a later commit of the base, that becomes the fork.
 * `isAmended`: the worker amended the fork itself, so its commits hold the base's last change as well as its own.
 */
export async function ownHistory(
  checkout: TaskCheckout,
  head: string,
): Promise<{ commits: Commit[]; isAmended: boolean } | { problem: string }> {
  const { path, place, lender, notes, base } = checkout;
  if (head === notes.fork) return { commits: [], isAmended: false };
  const { fork, commits } = await latestFork(place, lender.place, base, { fork: notes.fork, tip: head });
  if (fork !== notes.fork) {
    const problem = await findRevivedProblem(checkout, fork, commits);
    if (problem) return { problem };
    saveNotes(path, notes, { fork });
  }
  if (head === fork || commits.some(({ parents }) => parents.includes(fork))) return { commits, isAmended: false };
  const replaced = await commitsBetween(place, head, fork);
  const twinOf = ({ parents, author }: Commit): string => JSON.stringify([parents, author]);
  if (replaced.length === 1 && commits.some((commit) => twinOf(commit) === twinOf(replaced[0]!))) {
    return { commits, isAmended: true };
  }
  return {
    problem: `The branch no longer has ${fork.slice(0, 10)}, the commit of ${base} that the task stands on, so its ` +
      `change would undo others' work. Put your work on top of it, such as with: git rebase ${fork.slice(0, 10)}`,
  };
}

/** The newest commit of the base, now or lately, that `tip` has beyond `fork`; else `fork`. With the commits since. */
export async function latestFork(
  place: GitPlace,
  repository: GitPlace,
  base: string,
  { fork, tip }: Pick<Change, "fork" | "tip">,
): Promise<{ fork: string; commits: Commit[] }> {
  const [commits, baseTips] = await Promise.all([commitsBetween(place, fork, tip), recentTipsOf(repository, base)]);
  const ofBase = new Set(baseTips);
  const later = commits.find(({ id }) => ofBase.has(id));
  return later ? { fork: later.id, commits: await commitsBetween(place, later.id, tip) } : { fork, commits };
}

/** Why the snapshot cannot be handed in; or else why the user should look at it, and the conflicts that stay in doubt. */
async function inspect(
  checkout: TaskCheckout,
  snapshot: Snapshot,
  changes: Difference[],
): Promise<{ concerns: string[]; conflicts: Conflict[] } | { problem: string }> {
  const { place, notes } = checkout;
  const submoduleProblem = await findSubmoduleProblem(place, changes);
  if (submoduleProblem) return { problem: submoduleProblem };
  const { marked, concerns } = await screen(place, changes);
  if (marked.length > 0) {
    return { problem: `Conflict markers remain in ${namesOf(marked)}. Resolve each, keeping both sides' work` };
  }
  const { untouched, unmerged } = await openConflicts(place, notes, snapshot);
  if (unmerged.length > 0) {
    return {
      problem: `The conflict in ${
        namesOf(unmerged.map(({ path }) => path))
      } is untouched. git could write no markers ` +
        "there, so each file holds only one side. Combine the two, or `git add` a file to keep it as it is",
    };
  }
  concerns.push(...await doubtsAbout(checkout, snapshot, changes, untouched));
  return { concerns, conflicts: untouched };
}

/** The conflicts whose files are still as roost left them, and those of them that nobody has marked as resolved. */
export async function openConflicts(
  place: GitPlace,
  { conflicts }: CheckoutNotes,
  { staged }: Snapshot,
): Promise<{ untouched: Conflict[]; unmerged: Conflict[] }> {
  if (conflicts.length === 0) return { untouched: [], unmerged: [] };
  const [entries, inIndex] = await Promise.all([entriesOf(staged), unmergedOf(place)]);
  const untouched = conflicts.filter(({ path, entry }) => (entries.get(path) ?? null) === entry);
  return { untouched, unmerged: untouched.filter(({ path }) => inIndex.has(path)) };
}

/**
 * The commits that stay as they are, the newest first. roost's own last commit is made again, so that the hooks see the
 * whole change. None stays if they would bring more than the change into the history.
 */
async function commitsToKeep(place: GitPlace, commits: Commit[], changes: Difference[]): Promise<Commit[]> {
  const kept = commits[0] && isRoostsCommit(commits[0]) ? commits.slice(1) : commits;
  if (kept.length === 0 || changes.length === 0) return [];
  return await hidesMore(place, kept, changes) ? [] : kept;
}
