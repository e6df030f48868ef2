/**
 * A draft is unfinished work as one commit in the user's repository: the checkout's files, on top of its HEAD. By it a
 * task moves from one machine to another. It never lands, since whoever takes it up has it uncommitted again.
 */
import { freshNotes, saveNotes } from "./checkout_notes.ts";
import { openConflicts } from "./collect.ts";
import { doubtsAbout, workLeftOut } from "./loose_ends.ts";
import { git, type GitPlace } from "./run_git.ts";
import { type Snapshot, withSnapshot } from "./snapshot.ts";
import { findSubmoduleProblem } from "./submodules.ts";
import { takeObjects } from "./take_objects.ts";
import { readHead, strayRefsOf, type TaskCheckout } from "./task_checkout.ts";
import { readTaskRefs, type TaskRefs, writeTaskRefs } from "./task_refs.ts";
import {
  commitsBetween,
  diffTrees,
  isSubmodule,
  readCommits,
  scratchCommit,
  setEntries,
  treeOf,
  unmergedOf,
} from "./trees.ts";

/** With one date, the same work gives the same commit, which then need not be sent again. */
const DRAFT_DATE = "2000-01-01T00:00:00Z";

/**
 * Records what the checkout holds beyond the task's last change, and gives a commit that has its files. Null if no
 * commit can say what state it is in, as during setup or a rebase, or with a conflict open.
 *
 * @param isInUse A worker may be running there.
 */
export async function saveDraft(stored: TaskCheckout, isInUse: boolean): Promise<string | null> {
  const checkout = { ...stored, isInUse };
  const { path, place, lender, notes, branch } = checkout;
  if (notes.beforeSetup || notes.move || (await unmergedOf(place)).size > 0) return null;
  const [found, refs] = await Promise.all([readHead(checkout), readTaskRefs(lender.place, branch)]);
  if ("problem" in found) return null;
  const [{ head }, { fork }] = [found, notes];
  const commits = await commitsBetween(place, fork, head);
  const { tree, doubts } = await withSnapshot(checkout, commits, (snapshot) => portable(checkout, snapshot));
  const isRecorded = head === (refs.tip ?? fork) && tree === await treeOf(place, head);
  const draft = isRecorded ? null : await scratchCommit(place, tree, head, DRAFT_DATE);
  doubts.push(...await workLeftOut(checkout, await strayRefsOf(checkout), draft ?? head), ...notes.doubts ?? []);
  const listed = [...new Set(doubts)].join("\n");
  const made = { draft, doubts: listed ? await scratchCommit(place, fork, fork, DRAFT_DATE, listed) : null };
  const changed = Object.entries(made).filter(([name, id]) => id !== (refs[name as keyof TaskRefs] ?? null));
  for (const [, id] of changed) if (id) await takeObjects(lender, path, fork, id);
  if (changed.length > 0) await writeTaskRefs(lender.place, branch, refs, { ...made, draftFork: draft && fork });
  return draft ?? head;
}

/** The snapshot's tree as another machine can have it, and the reasons for a review that would not show there. */
async function portable(checkout: TaskCheckout, snapshot: Snapshot): Promise<{ tree: string; doubts: string[] }> {
  const { place, notes } = checkout;
  const changes = await diffTrees(place, notes.fork, snapshot.tree);
  const { untouched } = await openConflicts(place, notes, snapshot);
  const doubts = await doubtsAbout(checkout, snapshot, changes, untouched);
  const problem = await findSubmoduleProblem(place, changes);
  if (!problem) return { tree: snapshot.tree, doubts };
  // A tree only names the commit of a repository inside it, and would pass for having its files.
  const links = changes.filter(({ after }) => isSubmodule(after));
  await setEntries(snapshot.staged, links.map(({ path, before }) => [path, before]));
  const tree = await git(snapshot.staged, ["write-tree"]);
  return { tree, doubts: [...doubts, `Some work stayed behind. ${problem}`] };
}

/** Makes a new checkout what the checkout that its task came from was. `last` is the change that it has without a draft. */
export async function takeUpWork(
  place: GitPlace,
  refs: TaskRefs,
  last: { fork: string; tip: string },
  madeAs: string | undefined,
): Promise<void> {
  const doubts = refs.doubts && (await readCommits(place, [refs.doubts], 1))[0]!.message.trim().split("\n");
  if (refs.draft) await git(place, ["update-ref", "-m", "roost: go on from the draft", "HEAD", "HEAD^"]);
  const notes = refs.draft ? freshNotes(refs.draftFork!) : { ...freshNotes(last.fork), published: last.tip };
  saveNotes(place.cwd, notes, { madeAs, ...doubts && { doubts } });
}
