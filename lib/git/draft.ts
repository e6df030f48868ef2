/**
 * A draft is unfinished work as one commit in the user's repository: the checkout's files, on top of its HEAD. By it a
 * task moves from one machine to another. It never lands, since whoever takes it up has it uncommitted again.
 */
import { freshNotes, saveNotes } from "./checkout_notes.ts";
import { git, type GitPlace } from "./run_git.ts";
import { withSnapshot } from "./snapshot.ts";
import { takeObjects } from "./take_objects.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { NO_DRAFT, readTaskRefs, writeTaskRefs } from "./task_refs.ts";
import { commitsBetween, scratchCommit, unmergedOf } from "./trees.ts";

/** With one date, the same work gives the same commit, which then need not be sent again. */
const DRAFT_DATE = "2000-01-01T00:00:00Z";

/**
 * Records what the checkout holds beyond the task's last change, and gives a commit that has all its files. Null if no
 * commit can say what state it is in, as during setup or with a conflict open.
 *
 * @param isInUse A worker may be running there.
 */
export async function saveDraft(checkout: TaskCheckout, isInUse: boolean): Promise<string | null> {
  const { path, place, lender, notes, branch } = checkout;
  if (notes.beforeSetup || notes.move || (await unmergedOf(place)).size > 0) return null;
  const [ids, refs] = await Promise.all([
    git(place, ["rev-parse", "HEAD", "HEAD^{tree}"]),
    readTaskRefs(lender.place, branch),
  ]);
  const [head = "", committedTree] = ids.split("\n");
  const commits = await commitsBetween(place, notes.fork, head);
  const tree = await withSnapshot({ ...checkout, isInUse }, commits, (snapshot) => Promise.resolve(snapshot.tree));
  if (tree === committedTree && head === (refs.tip ?? notes.fork)) {
    if (refs.draft) await writeTaskRefs(lender.place, branch, refs, NO_DRAFT);
    return head;
  }
  const draft = await scratchCommit(place, tree, head, DRAFT_DATE);
  if (draft === refs.draft) return draft;
  await takeObjects(lender, path, notes.fork, draft);
  await writeTaskRefs(lender.place, branch, refs, { draft, draftFork: notes.fork });
  return draft;
}

/** Makes a new checkout of a draft what the checkout that it came from was. */
export async function takeUpDraft(place: GitPlace, fork: string): Promise<void> {
  await git(place, ["update-ref", "-m", "roost: go on from the draft", "HEAD", "HEAD^"]);
  saveNotes(place.cwd, freshNotes(fork));
}
